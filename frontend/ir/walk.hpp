#pragma once

#include <unordered_set>
#include <vector>

#include "frontend/ir/graph.hpp"

namespace vecc::ir {

/// Calls `visit` once for each of `roots`, and for the operands of each node that it returns true
/// for.
template <class Visit>
void walk(const Graph& graph, std::vector<NodeId> roots, const Visit& visit) {
  std::unordered_set<NodeId> seen;
  while (!roots.empty()) {
    const NodeId id = roots.back();
    roots.pop_back();
    if (seen.insert(id).second && visit(id)) {
      roots.insert(roots.end(), graph[id].operands.begin(), graph[id].operands.end());
    }
  }
}

}  // namespace vecc::ir
