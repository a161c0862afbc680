#include "frontend/ir/copier.hpp"

#include <utility>

namespace vecc::ir {

Copier::Copier(Graph& graph, const Graph& draft, const RunningAxes& axes, Nodes roots)
    : graph_(graph), draft_(draft), copies_(draft.size()) {
  std::map<NodeId, NodeId> shared_index;
  for (const auto& [binder, axis] : axes) shared_index[draft[binder].operands[0]] = axis.index;

  std::vector<bool> used(draft.size());
  std::map<NodeId, std::set<NodeId>> results;
  for (const NodeId root : roots) used[root] = true;
  for (NodeId id = draft.size(); id-- > 0;) {
    if (!used[id] || shared_index.contains(id)) continue;
    const Node& node = draft[id];
    for (const NodeId operand : node.operands) used[operand] = true;
    if (node.op != Op::result || !axes.contains(node.operands[0])) continue;
    results[node.operands[0]].insert(id);
    used[id] = false;
  }
  for (NodeId id = 0; id < draft.size(); ++id) {
    if (!used[id]) continue;
    const auto shared = shared_index.find(id);
    copies_[id] = shared == shared_index.end() ? copy(id) : copies_[shared->second];
    if (axes.contains(id)) add_running(copies_[id], results[id]);
  }
}

NodeId Copier::copy(NodeId id) {
  Node node = draft_[id];
  for (NodeId& operand : node.operands) operand = copies_[operand];
  if (draft_.is_closed_fold(id)) add_scans(node, scans_under(node.operands));
  return graph_.append(std::move(node));
}

void Copier::add_running(NodeId binder, const std::set<NodeId>& results) {
  Running& running = running_[binder] = {binder, {}};
  for (const NodeId result : results) {
    const Node& node = draft_[result];
    copies_[result] = graph_.append({Op::variable, node.type, false, node.payload, {}});
    running.results.push_back(copies_[result]);
    binder_of_[copies_[result]] = binder;
  }
}

std::vector<NodeId> Copier::scans_under(std::vector<NodeId> operands) const {
  std::set<NodeId> binders;
  for (std::size_t i = 0; i < operands.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    for (const NodeId variable : graph_.free_variables(operands[i])) {
      const auto found = binder_of_.find(variable);
      if (found != binder_of_.end() && binders.insert(found->second).second)
        operands.push_back(found->second);
    }
  }
  std::vector<NodeId> scans;
  for (const NodeId binder : binders) {
    scans.push_back(binder);
    scans.insert(scans.end(), running_.at(binder).results.begin(),
                 running_.at(binder).results.end());
  }
  return scans;
}

}  // namespace vecc::ir
