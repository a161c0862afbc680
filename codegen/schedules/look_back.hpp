#pragma once

// How the parts of a scanned row learn what comes before them, within one launch.

#include "codegen/schedules/saved_states.hpp"

namespace vecc::codegen {

/// The number of a tile, in the order in which blocks ask. So a block only ever waits for one that
/// has started. Every thread of the block must get here.
Value next_tile_in_order(Kernel& k);

/// Tells later parts of this part's `total`, and gives the total of all earlier ones.
/// `first_value` counts the running values before these. Every thread of the block must get here.
Values look_back(const Scope& scope, const Folds& folds, const TeamPlace& place, int first_value,
                 const Values& identity, const Values& total);

}  // namespace vecc::codegen
