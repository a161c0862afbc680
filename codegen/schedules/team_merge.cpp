#include "codegen/schedules/team_merge.hpp"

#include <bit>

#include <llvm/Analysis/VectorUtils.h>

#include "codegen/emit/operations.hpp"

namespace vecc::codegen {
namespace {

using detail::state_slot_bytes;
using detail::warp_threads;

Values shuffled(Kernel& k, Values values, Value mask) {
  for (Value& value : values) value = codegen::shuffled(k, value, mask);
  return values;
}

/// Whether swapping the sides of a merge cannot change a bit of its result.
bool is_symmetric(const ir::Graph& graph, const Folds& folds) {
  using enum ir::Op;
  const std::size_t count = folds.merge.size();
  for (std::size_t i = 0; i < count; ++i) {
    const ir::Node& node = graph[folds.merge[i]];
    const bool commutes = node.op == add || node.op == multiply || node.op == min || node.op == max;
    if (!commutes || !std::ranges::is_permutation(
                         node.operands, std::array{folds.sides[i], folds.sides[count + i]})) {
      return false;
    }
  }
  return true;
}

/// Runs `round(distance, state)` for distances 1, 2, 4, ... below `limit`.
Values doubling(Kernel& k, Value limit, Values state,
                llvm::function_ref<Values(Value, const Values&)> round) {
  if (const auto known = limit.known()) {
    for (int distance = 1; distance < *known; distance *= 2) state = round(k.i32(distance), state);
    return state;
  }
  state.push_back(k.i32(1));
  state = k.loop(state, [&](Values carried, Builder::ContinueIf continue_if) {
    const Value distance = carried.back();
    carried.pop_back();
    continue_if(distance < limit);
    Values next = round(distance, carried);
    next.push_back(distance * 2);
    return next;
  });
  state.pop_back();
  return state;
}

/// Gives each warp the totals of its team's warps, one in each lane, over and over.
Values totals_of_warps(Kernel& k, const Seat& seat, const Values& totals) {
  const Value warps = seat.team / warp_threads;
  const Value spacing = k.block_threads() / warp_threads * state_slot_bytes;
  const auto of_warp = [&](Value warp) {
    return k.machine.shared_memory(k) + (warp * state_slot_bytes);
  };
  k.when(equal(k.thread() % warp_threads, 0),
         [&] { store_state(k, of_warp(k.thread() / warp_threads), spacing, totals); });
  k.barrier();
  Values loaded =
      load_state(k, of_warp((seat.slot * warps) + (k.thread() & (warps - 1))), spacing, totals);
  k.barrier();
  return loaded;
}

/// Whether even a merge whose result is dropped must have its sides in order, or it might not end.
bool may_hang_out_of_order(const Kernel& k) { return k.signature.has_loops; }

/// Unless the result is `for_all`, only the first of each run needs it, and that is always the
/// left.
Values butterfly(const Scope& scope, const Folds& folds, Value size, const Values& totals,
                 bool for_all) {
  Kernel& k = scope.k;
  const bool has_sides = (for_all || may_hang_out_of_order(k)) && !is_symmetric(k.graph, folds);
  return doubling(k, size, totals, [&](Value distance, const Values& mine) {
    const Values theirs = shuffled(k, mine, distance);
    const Value is_left = has_sides ? equal(k.thread() & distance, 0) : k.boolean(true);
    return folds.merged(scope, select(is_left, mine, theirs), select(is_left, theirs, mine));
  });
}

Values merge_rows(const Scope& scope, const Folds& folds, const Seat& seat, Values totals,
                  bool for_all) {
  Kernel& k = scope.k;
  totals = butterfly(scope, folds, smaller(seat.team, warp_threads), totals, for_all);
  return k.update_if(seat.team > warp_threads, totals, [&] {
    return butterfly(scope, folds, seat.team / warp_threads, totals_of_warps(k, seat, totals),
                     for_all);
  });
}

Values joined(const Scanned& scanned) {
  Values both = scanned.before;
  both.insert(both.end(), scanned.total.begin(), scanned.total.end());
  return both;
}

Scanned halves(const Values& both) {
  const auto middle = both.begin() + (std::ssize(both) / 2);
  return {{both.begin(), middle}, {middle, both.end()}};
}

Scanned scan_rows(Kernel& k, const Seat& seat, Merge merge, const Values& identity,
                  const Values& own) {
  const Scanned in_warp = scan_in_warp(k, smaller(seat.team, warp_threads), merge, identity, own);
  return halves(k.update_if(seat.team > warp_threads, joined(in_warp), [&] {
    const Scanned warps = scan_in_warp(k, seat.team / warp_threads, merge, identity,
                                       totals_of_warps(k, seat, in_warp.total));
    const Value to_own_warp =
        k.wrap(k.CreateXor(k.thread() % warp_threads, seat.member / warp_threads));
    return joined({merge(shuffled(k, warps.before, to_own_warp), in_warp.before), warps.total});
  }));
}

/// A state in shared memory for each member of each team of columns.
class MemberStates {
 public:
  MemberStates(Kernel& k, const Seat& seat, const Values& like)
      : k_(k), seat_(seat), like_(like), bytes_(state_slot_bytes * widest(like)) {}

  void save_own(const Values& state) const {
    store_state(k_, address(seat_.member), spacing(), state);
  }
  [[nodiscard]] Values of(Value member) const {
    return load_state(k_, address(member), spacing(), like_);
  }

 private:
  [[nodiscard]] Value spacing() const { return k_.block_threads() * bytes_; }
  [[nodiscard]] Value address(Value member) const {
    return k_.machine.shared_memory(k_) + (((member * seat_.slots) + seat_.slot) * bytes_);
  }

  Kernel& k_;
  const Seat& seat_;
  const Values& like_;
  int bytes_;
};

/// In each round, the upper half of each run of members takes in the last of its lower half.
Scanned scan_columns(Kernel& k, const Seat& seat, Merge merge, const Values& identity,
                     const Values& own) {
  return halves(k.update_if(seat.team > 1, joined({identity, own}), [&] {
    const MemberStates states(k, seat, own);
    states.save_own(own);
    k.barrier();
    doubling(k, seat.team, own, [&](Value distance, const Values& mine) {
      const Values next = k.update_if((seat.member & distance) > 0, mine, [&] {
        const Values both = merge(states.of((seat.member & ~(distance - 1)) - 1), mine);
        states.save_own(both);
        return both;
      });
      k.barrier();
      return next;
    });
    const Scanned scanned{select(seat.member > 0, states.of(larger(seat.member - 1, 0)), identity),
                          states.of(seat.team - 1)};
    k.barrier();
    return joined(scanned);
  }));
}

/// A tree in shared memory. In each round, those who write are not those who are read.
Values merge_columns(const Scope& scope, const Folds& folds, const Seat& seat,
                     const Values& totals) {
  Kernel& k = scope.k;
  return k.update_if(seat.team > 1, totals, [&] {
    const MemberStates states(k, seat, totals);
    states.save_own(totals);
    k.barrier();
    doubling(k, seat.team, totals, [&](Value distance, const Values& mine) {
      const Value partner = seat.member + distance;
      const Value merges = equal(seat.member & ((distance * 2) - 1), 0) & (partner < seat.team);
      const Values next = k.update_if(merges, mine, [&] {
        const Values both = folds.merged(scope, mine, states.of(partner));
        states.save_own(both);
        return both;
      });
      k.barrier();
      return next;
    });
    const Values merged = states.of(k.i32(0));
    k.barrier();
    return merged;
  });
}

}  // namespace

Seat::Seat(Kernel& k) {
  const Value threads = k.block_threads();
  if (threads.known() == 1) {
    team = threads;
  } else {
    team =
        k.variant.team == detail::any_team ? k.word(Word::team).resized(32) : k.i32(k.variant.team);
  }
  if (k.variant.schedule == detail::Schedule::rows || team.known() == 1) {
    const Value log_team =
        team.known() ? k.i32(std::countr_zero(static_cast<unsigned>(*team.known())))
                     : k.wrap(k.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, team, k.getTrue()));
    member = team.known() == 1 ? k.i32(0) : k.thread() & (team - 1);
    slots = threads >> log_team;
    slot = k.thread() >> log_team;
  } else {
    slots = threads / team;
    member = k.thread() / slots;
    slot = k.thread() % slots;
  }
}

Values merge_team(const Scope& scope, const Folds& folds, const Seat& seat, const Values& totals) {
  if (seat.team.known() == 1) return totals;
  if (scope.k.variant.schedule != detail::Schedule::rows)
    return merge_columns(scope, folds, seat, totals);
  return merge_rows(scope, folds, seat, totals, true);
}

Values merge_into_first(const Scope& scope, const Folds& folds, const Seat& seat,
                        const Values& totals) {
  if (seat.team.known() == 1 || scope.k.variant.schedule != detail::Schedule::rows)
    return merge_team(scope, folds, seat, totals);
  return merge_rows(scope, folds, seat, totals, false);
}

Values merge_in_warp(const Scope& scope, const Folds& folds, Value size, const Values& totals) {
  return butterfly(scope, folds, size, totals, true);
}

Scanned scan_team(Kernel& k, const Seat& seat, Merge merge, const Values& identity,
                  const Values& own) {
  return (k.variant.schedule == detail::Schedule::rows ? scan_rows : scan_columns)(k, seat, merge,
                                                                                   identity, own);
}

Scanned scan_in_warp(Kernel& k, Value size, Merge merge, const Values& identity,
                     const Values& own) {
  return halves(doubling(k, size, joined({identity, own}), [&](Value distance, const Values& both) {
    const auto [before, mine] = halves(both);
    const Values theirs = shuffled(k, mine, distance);
    const Value is_left = equal(k.thread() & distance, 0);
    const Values earlier = may_hang_out_of_order(k) ? select(is_left, identity, theirs) : theirs;
    return joined({select(is_left, before, merge(earlier, before)),
                   merge(select(is_left, mine, theirs), select(is_left, theirs, mine))});
  }));
}

Value shuffled(Kernel& k, Value value, Value mask) {
  const auto bits = static_cast<int>(value.type()->getPrimitiveSizeInBits());
  if (bits <= 32) {
    const Value word = k.wrap(k.CreateBitCast(value, k.getIntNTy(bits))).resized(32);
    return k.wrap(
        k.CreateBitCast(k.machine.shuffle_xor(k, word, mask).resized(bits), value.type()));
  }
  const Value words =
      k.wrap(k.CreateBitCast(value, Builder::with_lanes(k.getInt32Ty(), bits / 32)));
  const Value moved = for_each_lane(
      {words}, [&](const Values& word) { return k.machine.shuffle_xor(k, word[0], mask); });
  return k.wrap(k.CreateBitCast(moved, value.type()));
}

Value largest_in_warp(Kernel& k, Value value) {
  return doubling(k, k.i32(warp_threads), {value}, [&](Value distance, const Values& mine) {
    return Values{larger(mine[0], shuffled(k, mine[0], distance))};
  })[0];
}

Values merge_lanes(const Scope& scope, const Folds& folds, Values totals) {
  Kernel& k = scope.k;
  for (int half = widest(totals) / 2; half > 0; half /= 2) {
    const auto side = [&](int first) {
      Values part;
      for (const Value total : totals) {
        part.push_back(half == 1 ? total.lane(first)
                                 : k.wrap(k.CreateShuffleVector(
                                       total, llvm::createSequentialMask(first, half, 0))));
      }
      return part;
    };
    const Values left = side(0);
    totals = folds.merged(scope, left, side(half));
  }
  return totals;
}

void store_state(Kernel& k, Value address, Value spacing, const Values& state, bool is_volatile) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    k.CreateAlignedStore(to_memory(state[i]), address + (spacing * i),
                         llvm::Align(state_slot_bytes), is_volatile);
  }
}

Values load_state(Kernel& k, Value address, Value spacing, const Values& like, bool is_volatile) {
  Values state;
  for (std::size_t i = 0; i < like.size(); ++i) {
    const bool is_bool = like[i].type()->isIntOrIntVectorTy(1);
    llvm::Type* type = is_bool ? like[i].type()->getWithNewBitWidth(8) : like[i].type();
    const Value loaded = k.wrap(k.CreateAlignedLoad(type, address + (spacing * i),
                                                    llvm::Align(state_slot_bytes), is_volatile));
    state.push_back(is_bool ? from_memory(loaded, DType::boolean) : loaded);
  }
  return state;
}

}  // namespace vecc::codegen
