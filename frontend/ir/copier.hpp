#pragma once

#include <map>
#include <set>
#include <vector>

#include "frontend/ir/running.hpp"

namespace vecc::ir {

/// Copies the nodes that `roots` use out of a draft. What is running gets the index of its store or
/// phase in place of its own, and variables in place of its results.
class Copier {
 public:
  Copier(Graph& graph, const Graph& draft, const RunningAxes& axes, Nodes roots);

  [[nodiscard]] NodeId operator[](NodeId id) const { return copies_[id]; }
  /// By the copies of their binders.
  [[nodiscard]] const std::map<NodeId, Running>& running() const { return running_; }

 private:
  NodeId copy(NodeId id);
  void add_running(NodeId binder, const std::set<NodeId>& results);
  /// What a fold with these operands must carry, as Fold::scans lists it.
  [[nodiscard]] std::vector<NodeId> scans_under(std::vector<NodeId> operands) const;

  Graph& graph_;
  const Graph& draft_;
  std::vector<NodeId> copies_;
  std::map<NodeId, Running> running_;
  std::map<NodeId, NodeId> binder_of_;  // For each variable that stands for a result.
};

}  // namespace vecc::ir
