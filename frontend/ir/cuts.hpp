#pragma once

#include "frontend/ir/function.hpp"

namespace vecc::ir {

/// Fills in each operand's `cut_axis`. The function's phases must have been formed.
void mark_cut_axes(Function& function);

}  // namespace vecc::ir
