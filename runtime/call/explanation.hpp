#pragma once

#include <vecc/module.hpp>

#include "runtime/call/function_state.hpp"

namespace vecc::detail {

/// "'x'" for an input, and "result 2" for an output.
std::string describe_operand(const Signature& signature, std::size_t index);

Explanation explain(const Prepared& prepared, Device device);

}  // namespace vecc::detail
