#pragma once

// What a kernel that reduces leaves in scratch for the one that writes the array results. Each
// value is a plain array over the items, so the two kernels need not group them alike.

#include "codegen/schedules/saved_states.hpp"

namespace vecc::codegen {

/// Saves the values after the states of the parts. `outer` has the totals of every phase.
void hand_over(const Scope& outer, const TeamPlace& place);

/// Binds them in `scope`. The kernel's scratch starts where they do.
void take_over(Scope& scope, const TeamPlace& place);

}  // namespace vecc::codegen
