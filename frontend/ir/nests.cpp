#include "frontend/ir/nests.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/linear.hpp"
#include "frontend/ir/walk.hpp"

namespace vecc::ir {
namespace {

/// A body that runs once for each value of its indices.
struct Level {
  std::size_t outer = 0;
  std::vector<NodeId> bound;    // Here alone, with variables.
  std::vector<NodeId> indices;  // Here and further out.
};

struct Visit {
  NodeId id;
  std::size_t level;
  bool certain;
};

}  // namespace

void visit_nests(Builder& builder, std::span<const Store> stores, Nodes spread,
                 const RunningAxes& running,
                 const std::function<std::optional<Nodes>(const Nest&)>& visit) {
  const Graph& graph = builder.graph();
  std::set<NodeId> spread_indices;
  for (const NodeId fold : spread)
    spread_indices.insert(graph.free_variables(fold).begin(), graph.free_variables(fold).end());
  std::vector<Level> levels{{0, {}, {spread_indices.begin(), spread_indices.end()}}};

  // The certain come first, so a node that is both counts as certain.
  std::deque<Visit> pending;
  const auto add = [&](Nodes ids, std::size_t level, bool certain) {
    for (const NodeId id : ids)
      pending.insert(certain ? pending.end() : pending.begin(), {id, level, certain});
  };
  for (const Store& store : stores) {
    Level level{0, store.indices, store.indices.empty() ? levels[0].indices : store.indices};
    std::erase_if(level.bound, [&](NodeId index) { return spread_indices.contains(index); });
    levels.push_back(std::move(level));
    add(nodes_of(store), levels.size() - 1, true);
  }

  std::set<std::pair<NodeId, std::size_t>> seen;
  while (!pending.empty()) {
    auto [id, level, certain] = pending.back();
    pending.pop_back();
    const auto is_free = [&](NodeId bound) { return graph.uses(id, bound); };
    while (level != 0 && std::ranges::none_of(levels[level].bound, is_free))
      level = levels[level].outer;
    if (!seen.emplace(id, level).second) continue;
    builder.spend(1);

    const Node& node = graph[id];
    const Nodes operands = node.operands;
    if (node.op == Op::select) {
      add(operands.first(1), level, certain);
      add(operands.subspan(1), level, false);
    } else if (!is_binder(node.op)) {
      add(operands, level, certain);
    } else if (const auto instead = visit({id, levels[level].indices, certain})) {
      add(*instead, level, certain);
    } else {
      levels.push_back({level, graph.bound_variables(id), levels[level].indices});
      if (running.contains(id)) {
        // Its own index stands for the one that it ends at.
        std::erase(levels.back().indices, end_of(graph, id));
      }
      levels.back().indices.push_back(operands[0]);
      add(operands, levels.size() - 1, certain && runs_through(graph, id));
    }
  }
}

bool is_while(const Graph& graph, NodeId extent) {
  return integer_constant(graph, extent) == INT64_MAX;
}

bool is_array_axis(const Graph& graph, NodeId variable) {
  const Node& node = graph[variable];
  return node.op == Op::index && !is_while(graph, node.operands[0]) &&
         is_formula(graph, node.operands[0]);
}

std::vector<NodeId> binders_within(Builder& builder, NodeId root) {
  std::vector<NodeId> binders;
  walk(builder.graph(), {root}, [&](NodeId id) {
    builder.spend(1);
    if (id != root && builder.graph().free_variables(id).empty()) return false;
    if (is_binder(builder[id].op)) binders.push_back(id);
    return true;
  });
  return binders;
}

bool may_hang(Builder& builder, NodeId root) {
  const Graph& graph = builder.graph();
  return std::ranges::any_of(binders_within(builder, root), [&](NodeId binder) {
    // A scan is read within its length.
    const auto end = end_of(graph, builder.origin_of(binder).binder);
    if (end && is_array_axis(graph, *end)) return false;
    const NodeId length = graph.length_of(binder);
    return is_while(graph, length) || builder.depends_on_data(length);
  });
}

}  // namespace vecc::ir
