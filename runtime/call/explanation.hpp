#pragma once

#include <vecc/module.hpp>

#include "runtime/call/function_state.hpp"

namespace vecc::detail {

Explanation explain(const Prepared& prepared, Device device);

}  // namespace vecc::detail
