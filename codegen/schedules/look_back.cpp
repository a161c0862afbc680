// The parts form a Fenwick tree. Each tells of one total: in base 16, that of the 16^d parts that
// end with it, where its number ends in d digits f. What comes before a part is then as many of
// those as its digits add up to. The grouping follows from the number alone, so the bits repeat,
// and no total waits for one of its own size, so there is no long chain.
//
// Each half of a value is written in one word with a mark beside it, so nothing needs a fence.

#include "codegen/schedules/look_back.hpp"

namespace vecc::codegen {
namespace {

using detail::word_bytes;
constexpr std::int64_t mark = std::int64_t{1} << 32;

Value running_states(Kernel& k) { return k.address(k.word(Word::scratch) + k.word(Word::running)); }

int bits_of(Value value) { return static_cast<int>(value.type()->getScalarSizeInBits()); }

class LookBack {
 public:
  LookBack(const Scope& scope, const Folds& folds, const TeamPlace& place, int first_value,
           const Values& identity)
      : scope_(scope),
        k_(scope.k),
        folds_(folds),
        place_(place),
        first_value_(first_value),
        identity_(identity),
        // About as many terms as a team has members.
        digit_bits_(k_.machine.is_gpu() && k_.variant.schedule == detail::Schedule::rows ? 8 : 4),
        largest_digit_((1 << digit_bits_) - 1) {}

  [[nodiscard]] Values run(const Values& total) const {
    Kernel& k = k_;
    const Value part = place_.part;
    const Value own_terms =
        k.wrap(k.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, ~part, k.getTrue())) / digit_bits_ *
        largest_digit_;
    const Value all_terms =
        k.loop({k.i32(0), part}, [&](const Values& so_far, Builder::ContinueIf continue_if) {
          continue_if(so_far[1] > 0);
          return Values{so_far[0] + (so_far[1] & largest_digit_), so_far[1] >> digit_bits_};
        })[0];
    k.keep_next_loop_rolled();
    return k.for_range(k.i32(0), k.i32(2), k.i32(1), identity_,
                       [&](Value turn, const Values& later) {
                         const Value tells = equal(turn, 0);
                         const Value first = select(tells, k.i32(0), own_terms);
                         const Value end = select(tells, own_terms, all_terms);
                         const Values before = k.update_if(first < end, later, [&] {
                           return folds_.merged(scope_, total_of_terms(first, end), later);
                         });
                         k.when(tells & place_.live & equal(place_.seat.member, 0),
                                [&] { tell(folds_.merged(scope_, before, total)); });
                         return before;
                       });
  }

 private:
  /// Terms count back from the nearest.
  [[nodiscard]] Value teller_of(Value term) const {
    const Values found =
        k_.loop({term, k_.i32(0)}, [&](const Values& at, Builder::ContinueIf continue_if) {
          const Value digit = (place_.part >> at[1]) & largest_digit_;
          continue_if(digit <= at[0]);
          return Values{at[0] - digit, at[1] + digit_bits_};
        });
    return (((place_.part >> found[1]) - found[0]) << found[1]) - 1;
  }

  [[nodiscard]] Values total_of_terms(Value first, Value end) const {
    const Seat& seat = place_.seat;
    const Value each = divide_up(end - first, seat.team);
    const Value begin = each * seat.member;
    const Values own =
        k_.for_range(begin, smaller(begin + each, end - first), k_.i32(1), identity_,
                     [&](Value done, const Values& so_far) {
                       return folds_.merged(scope_, so_far, await(teller_of(end - 1 - done)));
                     });
    return merge_team(scope_, folds_, seat, own);
  }

  /// Where a part's words start, and how far apart they are.
  [[nodiscard]] std::pair<Value, Value> words_of(Value part) const {
    const int words = detail::told_value_bytes / word_bytes * place_.item_lanes;
    const Value spacing = k_.word(Word::groups) * word_bytes;
    const Value value =
        ((place_.first_part + part).resized(64) * k_.signature.running.size()) + first_value_;
    return {running_states(k_) + ((value * words * spacing) + (place_.group * word_bytes) +
                                  detail::tile_counter_bytes),
            spacing};
  }

  void tell(const Values& state) const {
    Values words;
    for (const Value value : state) {
      for (int lane = 0; lane < place_.item_lanes; ++lane) {
        const Value bits =
            k_.wrap(k_.CreateBitCast(value.lane(lane), k_.getIntNTy(bits_of(value)))).resized(64);
        for (int low = 0; low < bits_of(value); low += 32)
          words.push_back(((bits >> low) & (mark - 1)) | mark);
      }
    }
    const auto [address, spacing] = words_of(place_.part);
    store_state(k_, address, spacing, words, true);
  }

  [[nodiscard]] Values await(Value part) const {
    Values words;
    for (const Value value : identity_)
      words.insert(words.end(), std::size_t{bits_of(value) > 32 ? 2U : 1U} * place_.item_lanes,
                   k_.i64(0));
    const std::pair<Value, Value> where = words_of(part);
    words = k_.loop(words, [&](const Values& seen, Builder::ContinueIf continue_if) {
      Value marks = k_.i64(mark);
      for (const Value word : seen) marks = marks & word;
      continue_if(equal(marks, 0));
      return load_state(k_, where.first, where.second, seen, true);
    });
    Values state;
    auto word = words.begin();
    for (const Value like : identity_) {
      state.push_back(for_each_lane({like}, [&](const Values& lane) {
        Value bits = *word++ & (mark - 1);
        if (bits_of(like) > 32) bits = bits | (*word++ << 32);
        return k_.wrap(k_.CreateBitCast(bits.resized(bits_of(like)), lane[0].type()));
      }));
    }
    return state;
  }

  const Scope& scope_;
  Kernel& k_;
  const Folds& folds_;
  const TeamPlace& place_;
  int first_value_;
  const Values& identity_;
  int digit_bits_;
  int largest_digit_;
};

}  // namespace

Value next_tile_in_order(Kernel& k) {
  k.machine.await_predecessor(k);
  return k.from_first_thread([&] { return k.fetch_add(running_states(k), k.i64(1)); });
}

Values look_back(const Scope& scope, const Folds& folds, const TeamPlace& place, int first_value,
                 const Values& identity, const Values& total) {
  return LookBack(scope, folds, place, first_value, identity).run(total);
}

}  // namespace vecc::codegen
