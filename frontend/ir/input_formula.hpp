#pragma once

#include "frontend/ir/function.hpp"

namespace vecc::ir {

/// `extent` as a formula over the dimensions and then the inputs, with the conditions that guard
/// it. Empty if it is not one.
detail::Extent formula_over_inputs(const Function& function, NodeId extent);

}  // namespace vecc::ir
