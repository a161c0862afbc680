#pragma once

#include <optional>

#include "frontend/ir/builder.hpp"

namespace vecc::ir {

/// A simpler node with exactly the value of `node`, if there is one. May reorder its operands.
std::optional<NodeId> simplify(Builder& builder, Node& node);

}  // namespace vecc::ir
