#pragma once

#include <functional>
#include <span>
#include <vector>

#include "frontend/ir/function.hpp"
#include "frontend/ir/running.hpp"

namespace vecc::ir {

/// Completes a function whose extents and stores refer to `draft`: copies the nodes that they use,
/// forms the phases, and fills in what the signature says about the body.
void finish(Function& function, const Graph& draft);

/// Each node that `store` names.
std::vector<NodeId> nodes_of(const Store& store);

/// The folds that would be the element phases of a function with these stores, ascending. It does
/// not look at or inside nodes for which `is_loaded` holds.
std::vector<NodeId> element_folds(const Graph& graph, std::span<const Store> stores,
                                  const RunningAxes& running, const IsLoaded& is_loaded = {});

/// Whether the body of a loop or fold runs a number of times that the dimensions alone decide.
bool runs_through(const Graph& graph, NodeId binder);

/// `extent` as a formula over dimensions. Empty if it is not one.
detail::Extent formula_of(const Graph& graph, NodeId extent);
inline bool is_formula(const Graph& graph, NodeId extent) {
  return !formula_of(graph, extent).terms.empty();
}

}  // namespace vecc::ir
