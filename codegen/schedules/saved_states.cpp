#include "codegen/schedules/saved_states.hpp"

#include <algorithm>

namespace vecc::codegen {

SavedStates::SavedStates(const Scope& scope, const Folds& folds, const TeamPlace& place,
                         int first_value, Values identity)
    : scope_(scope),
      k_(scope.k),
      folds_(folds),
      place_(place),
      first_value_(first_value),
      identity_(std::move(identity)) {}

// Scratch holds, for each state value, each part's state of each group.
std::pair<Value, Value> SavedStates::address_and_spacing(Value part) const {
  const int bytes = detail::state_slot_bytes * place_.item_lanes;
  const Value groups = k_.word(Word::groups);
  const Value spacing = groups * (place_.parts + 1) * bytes;
  return {k_.address(k_.word(Word::scratch)) + (spacing * first_value_) +
              (((groups * part) + place_.group) * bytes),
          spacing};
}

void SavedStates::save(Value part, const Values& state) const {
  k_.when(place_.live & equal(place_.seat.member, 0), [&] {
    const auto [address, spacing] = address_and_spacing(part);
    store_state(k_, address, spacing, state, true);
  });
}

Values SavedStates::load(Value part) const {
  const auto [address, spacing] = address_and_spacing(part);
  return load_state(k_, address, spacing, identity_, true);
}

Value SavedStates::take_ticket() const {
  Kernel& k = k_;
  k.barrier();
  const Value is_last = k.update_if(equal(k.thread(), 0), {k.boolean(false)}, [&] {
    k.machine.fence(k, false);
    const Value counter =
        k.address(k.word(Word::tickets)) + (place_.item_block * sizeof(std::uint32_t));
    const Value ticket = k.wrap(k.CreateAtomicRMW(llvm::AtomicRMWInst::Add, counter, k.i32(1),
                                                  llvm::Align(4), llvm::AtomicOrdering::Monotonic));
    const Value last = equal(ticket + 1, place_.parts);
    // The barrier extends both fences to the rest of the block.
    k.when(last, [&] {
      k.machine.fence(k, false);
      k.CreateAlignedStore(k.i32(0), counter, llvm::Align(4), true);
    });
    return Values{last};
  })[0];
  return k.machine.barrier(k, is_last);
}

Values SavedStates::merge_parts() const {
  const Seat& seat = place_.seat;
  const Value each = divide_up(place_.parts, seat.team);
  const Value begin = folds_.ordered ? each * seat.member : seat.member;
  const Value end = folds_.ordered ? smaller(begin + each, place_.parts) : place_.parts;
  const Value step = folds_.ordered ? k_.i32(1) : seat.team;
  const int in_flight =
      std::clamp(8 / (static_cast<int>(identity_.size()) * place_.item_lanes), 1, 4);
  const Values totals =
      k_.for_range(begin, end, step * in_flight, identity_, [&](Value first, Values total) {
        std::vector<Values> saved;
        saved.reserve(in_flight);
        for (int i = 0; i < in_flight; ++i)
          saved.push_back(load(smaller(first + (step * i), end - 1)));
        for (int i = 0; i < in_flight; ++i) {
          total =
              folds_.merged(scope_, total, select(first + (step * i) < end, saved[i], identity_));
        }
        return total;
      });
  return merge_team(scope_, folds_, seat, totals);
}

Values SavedStates::merge_in_cluster(const Values& own) const {
  save(place_.part, own);
  k_.machine.cluster_barrier(k_);
  return merge_in_warp(scope_, folds_, place_.parts, load(k_.thread() & (place_.parts - 1)));
}

}  // namespace vecc::codegen
