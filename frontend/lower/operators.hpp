#pragma once

// Operators and built-in math on scalars. They raise their faults in the context.

#include "frontend/check/builtins.hpp"
#include "frontend/lower/types.hpp"

namespace vecc::frontend {

NodeId apply_unary(Context& context, Operator op, NodeId x);
/// Any binary operator but `and` and `or`.
NodeId apply_binary(Context& context, Operator op, NodeId x, NodeId y);
/// Compares exact values, whatever the types.
NodeId compare(Context& context, Operator op, NodeId x, NodeId y);
/// A builtin that applies to each element.
NodeId apply_math(Context& context, const Builtin& builtin, std::vector<NodeId> arguments);

/// Faults if the integer `divisor` is 0.
void check_divisor(Context& context, NodeId dividend, NodeId divisor);

}  // namespace vecc::frontend
