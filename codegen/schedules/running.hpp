#pragma once

// A team's pass along an array result or phase that carries scans or loops.

#include "codegen/schedules/saved_states.hpp"

namespace vecc::codegen {

/// The positions of a row that a launch walks. All are i64, except the conditions.
struct RunningRange {
  Value begin;
  Value end;
  Value skew;     ///< Lanes missing from the first group, which aligns the others.
  Value follows;  ///< An earlier launch left the states at `begin`...
  Value goes_on;  ///< ...and a later one wants those at `end`.
};

/// Computes and writes the team's part of the range. The store's other indices must be bound.
/// `first_value` counts the running values of earlier stores, and this one's are added to it.
/// Every thread of the block must get here.
void store_running(const Scope& scope, const ir::Store& store, const TeamPlace& place,
                   const RunningRange& range, int& first_value);
/// The same for a phase, and gives the totals of the team's part.
Values fold_running(const Scope& scope, const ir::Phase& phase, const TeamPlace& place,
                    const RunningRange& range, int& first_value);

}  // namespace vecc::codegen
