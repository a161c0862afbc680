#pragma once

#include "frontend/ir/function.hpp"

namespace vecc::cases {

/// Throws std::logic_error if `function` breaks a promise that the IR makes to codegen.
void verify(const ir::Function& function);

}  // namespace vecc::cases
