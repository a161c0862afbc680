#pragma once

// A schedule shares a function's work among threads. It cuts the work into tiles, which blocks
// may run in any order and in any number of launches.

#include "codegen/emit/kernel.hpp"

namespace vecc::codegen {

void emit_map(Kernel& k);
void emit_transposed(Kernel& k);
void emit_team(Kernel& k);
void emit_sorting(Kernel& k);

}  // namespace vecc::codegen
