#pragma once

// Element i of a scan, or of a loop's array, is a fold or loop over 0..i + 1. That is right
// wherever it is used. Where i is the index of a store or phase, it need not start again for each
// element.

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "frontend/ir/function.hpp"

namespace vecc::ir {

/// Tells the loops and folds that are read from memory, and so are not looked into.
using IsLoaded = std::function<bool(NodeId)>;

/// i, if `extent` is i + 1 for an index i.
std::optional<NodeId> prefix_end(const Graph& graph, NodeId extent);
/// The same for the extent of a loop or fold.
std::optional<NodeId> end_of(const Graph& graph, NodeId binder);

/// Whether the loop or fold uses `along` only to know where it ends.
bool only_ends_at(const Graph& graph, NodeId binder, const std::set<NodeId>& along);

struct RunningAxis {
  std::size_t store;
  NodeId index;

  /// The store of the scalars stands for the phases.
  [[nodiscard]] bool is_of_phases() const { return store == 0; }
};

/// The loops and folds that can run along with a store or phase, and where.
using RunningAxes = std::map<NodeId, RunningAxis>;
RunningAxes find_running(const Graph& graph, std::span<const Store> stores,
                         const IsLoaded& is_loaded = {});

}  // namespace vecc::ir
