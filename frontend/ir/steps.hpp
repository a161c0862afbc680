#pragma once

#include "frontend/ir/builder.hpp"
#include "frontend/ir/function.hpp"

namespace vecc::ir {

/// Gives steps to an unfinished function whose nodes are in `builder`, if it repeats loops or
/// folds. A function whose steps would pass a limit gets none, and stays right.
void add_steps(Function& function, Builder& builder);

}  // namespace vecc::ir
