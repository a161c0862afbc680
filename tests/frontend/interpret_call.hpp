#pragma once

#include <vector>

#include "frontend/program.hpp"
#include "tests/frontend/case_file.hpp"

namespace vecc::cases {

/// Runs a call on the IR interpreter, with the last axes as core dimensions and the rest
/// broadcast. Throws Error for a fault.
std::vector<Array> interpret(const frontend::Program& program, const Call& call);

}  // namespace vecc::cases
