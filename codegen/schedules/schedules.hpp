#pragma once

// A schedule shares a function's work among threads. Each strides over its tiles, so that any
// grid is correct.

#include "codegen/emit/kernel.hpp"

namespace vecc::codegen {

void emit_map(Kernel& k);
void emit_transposed(Kernel& k);
void emit_team(Kernel& k);

}  // namespace vecc::codegen
