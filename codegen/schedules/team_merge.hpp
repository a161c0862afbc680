#pragma once

// Merges the totals of a team's members, in their order, and gives every member the same result.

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

/// Every thread of the block must get here.
Values merge_team(const Scope& scope, const Folds& folds, const Seat& seat, const Values& totals);

/// Merges runs of `size` threads, a power of two, within a warp. All of the warp must get here.
Values merge_in_warp(const Scope& scope, const Folds& folds, Value size, const Values& totals);

/// Merges the lanes of one thread's totals, in no particular order.
Values merge_lanes(const Scope& scope, const Folds& folds, Values totals);

/// States in scratch or shared memory: value i is at `address + i * spacing`.
void store_state(Kernel& k, Value address, Value spacing, const Values& state,
                 bool is_volatile = false);
Values load_state(Kernel& k, Value address, Value spacing, const Values& like,
                  bool is_volatile = false);

}  // namespace vecc::codegen
