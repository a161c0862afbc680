#pragma once

#include "frontend/ir/function.hpp"

namespace vecc::ir {

/// Completes a function whose extents and stores refer to `draft`: copies the nodes that they use,
/// forms the phases, and fills in what the signature says about the body.
void finish(Function& function, const Graph& draft);

/// `extent` as a formula over dimensions. Empty if it is not one.
detail::Extent formula_of(const Graph& graph, NodeId extent);

}  // namespace vecc::ir
