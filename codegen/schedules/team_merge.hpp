#pragma once

// Merges the totals of a team's members, in their order.

#include "codegen/emit/loops.hpp"

namespace vecc::codegen {

/// A thread's place in its block. In the rows schedule a team is a run of threads, whose size is a
/// power of two. In the columns schedule, threads side by side belong to different teams.
struct Seat {
  explicit Seat(Kernel& k);

  Value team;    ///< Members in a team.
  Value member;  ///< This thread's number in its team.
  Value slots;   ///< Teams in the block.
  Value slot;    ///< The number of this thread's team.
};

/// Every member gets the result. Every thread of the block must get here.
Values merge_team(const Scope& scope, const Folds& folds, const Seat& seat, const Values& totals);
/// Quicker, but only the first member gets the result.
Values merge_into_first(const Scope& scope, const Folds& folds, const Seat& seat,
                        const Values& totals);

/// Merges runs of `size` threads, a power of two, within a warp. All of the warp must get here.
Values merge_in_warp(const Scope& scope, const Folds& folds, Value size, const Values& totals);

/// What the members before this one add up to, and what all do.
struct Scanned {
  Values before;
  Values total;
};
using Merge = llvm::function_ref<Values(const Values& left, const Values& right)>;

/// Every thread of the block must get here, or of the warp if teams are no larger.
Scanned scan_team(Kernel& k, const Seat& seat, Merge merge, const Values& identity,
                  const Values& own);
/// The same for runs of `size` threads, a power of two, within a warp.
Scanned scan_in_warp(Kernel& k, Value size, Merge merge, const Values& identity, const Values& own);

/// The value that the thread has whose number differs from this one's by `mask`, in one warp.
Value shuffled(Kernel& k, Value value, Value mask);
/// The largest of the warp's values.
Value largest_in_warp(Kernel& k, Value value);

/// Merges the lanes of one thread's totals, in no particular order.
Values merge_lanes(const Scope& scope, const Folds& folds, Values totals);

/// States in scratch or shared memory: value i is at `address + i * spacing`.
void store_state(Kernel& k, Value address, Value spacing, const Values& state,
                 bool is_volatile = false);
Values load_state(Kernel& k, Value address, Value spacing, const Values& like,
                  bool is_volatile = false);

}  // namespace vecc::codegen
