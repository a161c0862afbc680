#include "frontend/ir/cuts.hpp"

#include <algorithm>
#include <set>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/walk.hpp"
#include "runtime/interface/variant.hpp"

namespace vecc::ir {
namespace {

/// Rules out the axes on which some pass reaches beyond its own position.
class CutFinder {
 public:
  CutFinder(const Function& function, bool spreads)
      : function_(function), graph_(function.graph), ruled_out_(function.extents.size()) {
    std::vector<Phase> phases = function.phases;
    if (spreads)
      phases.insert(phases.end(), function.element_phases.begin(), function.element_phases.end());
    for (const Phase& phase : phases) phase_folds_.insert(phase.folds.begin(), phase.folds.end());
    for (const Phase& phase : phases) {
      for (const NodeId fold : phase.folds) follow(graph_[fold].operands, phase.index);
    }
    for (const Store& store : function.stores) {
      std::optional<NodeId> walked;
      for (int axis = 0; axis < std::ssize(store.indices) && !walked; ++axis) {
        if (!spreads || !std::ranges::contains(function.signature.element_axes, axis))
          walked = store.indices[axis];
      }
      follow(nodes_of(store), walked);
      for (const int operand : store.operands) touch(operand, store.indices, walked);
    }
  }

  [[nodiscard]] int axis_of(std::size_t operand) const {
    for (int axis = 0; axis < std::ssize(function_.extents[operand]); ++axis) {
      if (!ruled_out_[operand].contains(axis)) return axis;
    }
    return -1;
  }

 private:
  void follow(Nodes roots, std::optional<NodeId> position) {
    walk(graph_, {roots.begin(), roots.end()}, [&](NodeId id) {
      const Node& node = graph_[id];
      if (node.op == Op::load) touch(node.payload, node.operands, position);
      return !phase_folds_.contains(id);
    });
  }

  void touch(std::size_t operand, Nodes indices, std::optional<NodeId> position) {
    for (int axis = 0; axis < std::ssize(indices); ++axis) {
      if (indices[axis] != position ||
          graph_[indices[axis]].operands[0] != function_.extents[operand][axis])
        ruled_out_[operand].insert(axis);
    }
  }

  const Function& function_;
  const Graph& graph_;
  std::set<NodeId> phase_folds_;
  std::vector<std::set<int>> ruled_out_;
};

}  // namespace

void mark_cut_axes(Function& function) {
  auto& operands = function.signature.operands;
  for (auto& operand : operands) operand.cut_axis = {-1, -1};
  if (function.phases.empty() && function.stores.size() == 1) return;  // A map has no ranges.
  for (const bool spreads : {false, true}) {
    if (spreads ? function.signature.element_axes.empty() : must_spread(function.signature))
      continue;
    const CutFinder finder(function, spreads);
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands[i].cut_axis[spreads ? 1 : 0] = finder.axis_of(i);
  }
}

}  // namespace vecc::ir
