#include "frontend/ir/running.hpp"

#include <algorithm>
#include <ranges>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/linear.hpp"
#include "frontend/ir/nests.hpp"
#include "frontend/ir/walk.hpp"

namespace vecc::ir {
namespace {

/// For each store, the prefixes that it alone uses, and in none of its phases.
std::vector<std::set<NodeId>> own_prefixes(const Graph& graph, std::span<const Store> stores,
                                           const IsLoaded& is_loaded) {
  std::map<NodeId, int> users;
  const auto find = [&](std::vector<NodeId> roots, std::vector<NodeId>* closed) {
    std::set<NodeId> found;
    walk(graph, std::move(roots), [&](NodeId id) {
      if (is_loaded && is_loaded(id)) return false;
      if (closed != nullptr && graph.free_variables(id).empty()) {
        closed->push_back(id);
        return false;
      }
      if (is_binder(graph[id].op) && end_of(graph, id)) ++users[*found.insert(id).first];
      return true;
    });
    return found;
  };
  std::vector<NodeId> closed;
  std::vector<std::set<NodeId>> prefixes;
  for (const Store& store : stores) prefixes.push_back(find(nodes_of(store), &closed));
  if (!users.empty()) find(std::move(closed), nullptr);
  for (std::set<NodeId>& own : prefixes)
    std::erase_if(own, [&](NodeId id) { return users[id] > 1; });
  return prefixes;
}

/// Whether a scan or loop ends at an index of `along`, and otherwise uses only those of `beside`.
bool runs_along(const Graph& graph, NodeId binder, const std::set<NodeId>& along, Nodes beside) {
  const auto is_bound = [&](NodeId variable) {
    return along.contains(variable) || std::ranges::contains(beside, variable);
  };
  const std::optional<NodeId> end = end_of(graph, binder);
  return end && along.contains(*end) &&
         std::ranges::all_of(graph.free_variables(binder), is_bound) &&
         only_ends_at(graph, binder, along);
}

/// Not loops, since each phase would then have just one thread an item.
RunningAxes scans_along_phases(const Graph& graph, const Store& scalars,
                               const IsLoaded& is_loaded) {
  std::set<NodeId> folds;
  walk(graph, nodes_of(scalars), [&](NodeId id) {
    if (is_loaded && is_loaded(id)) return false;
    if (graph[id].op == Op::fold) folds.insert(id);
    return true;
  });
  RunningAxes running;
  std::map<NodeId, NodeId> axis_of;  // For the index of a phase, or of what runs along it.
  std::set<NodeId> along;
  for (const NodeId fold : folds | std::views::reverse) {
    const NodeId index = graph[fold].operands[0];
    if (graph.is_closed_fold(fold) && is_array_axis(graph, index)) {
      axis_of[index] = index;
    } else if (runs_along(graph, fold, along, {})) {
      running[fold] = {0, axis_of[index] = axis_of[*end_of(graph, fold)]};
    } else {
      continue;
    }
    along.insert(index);
  }
  return running;
}

}  // namespace

std::optional<NodeId> prefix_end(const Graph& graph, NodeId extent) {
  if (graph[extent].op != Op::add) return std::nullopt;
  const Linear form = linear_form(graph, extent);
  if (form.overflowed || form.constant != 1 || form.terms.size() != 1) return std::nullopt;
  const auto [term, factor] = *form.terms.begin();
  return factor == 1 && graph[term].op == Op::index ? std::optional(term) : std::nullopt;
}

std::optional<NodeId> end_of(const Graph& graph, NodeId binder) {
  return prefix_end(graph, graph.length_of(binder));
}

bool only_ends_at(const Graph& graph, NodeId binder, const std::set<NodeId>& along) {
  bool suits = true;
  walk(graph, graph[binder].operands, [&](NodeId id) {
    if (id == graph[binder].operands[0] || graph.free_variables(id).empty()) return false;
    suits &= !along.contains(id);
    return suits;
  });
  return suits;
}

RunningAxes find_running(const Graph& graph, std::span<const Store> stores,
                         const IsLoaded& is_loaded) {
  // The schedules can share out an item's work for the scans of its phases or of its stores.
  if (stores.size() == 1) return scans_along_phases(graph, stores[0], is_loaded);
  RunningAxes running;
  const std::vector<std::set<NodeId>> prefixes = own_prefixes(graph, stores, is_loaded);
  for (std::size_t store = 1; store < stores.size(); ++store) {
    const std::vector<NodeId>& indices = stores[store].indices;
    // The other axes are spread over teams, which takes a function with one array store.
    if (indices.size() > 1 && stores.size() > 2) continue;
    std::optional<NodeId> axis;
    std::set<NodeId> along;  // It, and the indices of what runs along it.
    // From the outside in, as a scan of a scan ends at the outer one's index.
    for (const NodeId binder : prefixes[store] | std::views::reverse) {
      const NodeId end = *end_of(graph, binder);
      if (!axis && std::ranges::contains(indices, end)) along = {end};
      if (!runs_along(graph, binder, along, indices)) continue;
      axis = axis.value_or(end);
      running[binder] = {store, *axis};
      along.insert(graph[binder].operands[0]);
    }
  }
  return running;
}

}  // namespace vecc::ir
