#include "frontend/ir/finish.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "frontend/ir/copier.hpp"
#include "frontend/ir/cuts.hpp"
#include "frontend/ir/input_formula.hpp"
#include "frontend/ir/linear.hpp"
#include "frontend/ir/ranges.hpp"
#include "frontend/ir/walk.hpp"

namespace vecc::ir {
namespace {

using detail::Extent;

template <class S, class Visit>
void for_each_root(S& store, const Visit& visit) {
  std::ranges::for_each(store.indices, visit);
  std::ranges::for_each(store.values, visit);
  for (auto& running : store.running) visit(running.binder);
  if (store.fault) {
    visit(store.fault->site);
    visit(store.fault->value);
  }
}

template <class Visit>
void for_each_root(Function& function, const Visit& visit) {
  for (auto& extents : function.extents) std::ranges::for_each(extents, visit);
  for (Store& store : function.stores) for_each_root(store, visit);
}

void summarize_running(Function& function, std::span<const Running> carried) {
  const Graph& graph = function.graph;
  for (const auto& [binder, results] : carried) {
    const bool is_loop = graph[binder].op == Op::loop;
    function.signature.serial |= is_loop;
    for (const NodeId value : is_loop ? graph.loop(binder).variables : graph.fold(binder).left)
      function.signature.running.push_back(graph[value].type);
  }
}

detail::Signature::Phase summarize(const Function& function, const Phase& phase) {
  const Graph& graph = function.graph;
  detail::Signature::Phase summary{formula_of(graph, graph[phase.index].operands[0]), {}};
  summary.scans = !phase.running.empty();
  if (summary.extent.terms.empty())
    summary.given_extent = formula_over_inputs(function, graph[phase.index].operands[0]);
  for (const NodeId id : phase.folds) {
    const Fold fold = graph.fold(id);
    for (const NodeId total : fold.left) summary.state.push_back(graph[total].type);
    summary.ordered |= !fold.commutative;
  }
  return summary;
}

void form_phases(Function& function, const std::map<NodeId, Running>& running) {
  const Graph& graph = function.graph;
  std::vector<int> passes_needed(graph.size());
  std::map<std::pair<int, NodeId>, std::vector<NodeId>> groups;
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) {
      passes_needed[id] = std::max(passes_needed[id], passes_needed[operand]);
    }
    if (graph.is_closed_fold(id) && !running.contains(id))
      groups[{++passes_needed[id], graph.fold(id).index}].push_back(id);
  }
  for (const auto& [key, folds] : groups) {
    Phase& phase = function.phases.emplace_back(key.second, folds);
    std::set<NodeId> scans;
    for (const NodeId fold : folds)
      scans.insert(graph.fold(fold).scans.begin(), graph.fold(fold).scans.end());
    for (const NodeId id : scans) {
      if (running.contains(id)) phase.running.push_back(running.at(id));
    }
    function.signature.phases.push_back(summarize(function, phase));
    summarize_running(function, phase.running);
  }
}

void form_element_phases(Function& function, Nodes folds) {
  const Graph& graph = function.graph;
  const Store& store = function.stores.back();
  for (int axis = 0; axis < std::ssize(store.indices); ++axis) {
    const auto uses_axis = [&](NodeId id) { return graph.uses(id, store.indices[axis]); };
    const bool is_spread = store.running.empty()
                               ? std::ranges::any_of(folds, uses_axis)
                               : graph[store.running[0].binder].operands[0] != store.indices[axis];
    if (is_spread) function.signature.element_axes.push_back(axis);
  }
  for (const NodeId id : folds) {
    function.element_phases.push_back({graph.fold(id).index, {id}});
    function.signature.element_phases.push_back(
        summarize(function, function.element_phases.back()));
  }
}

bool loads_at_shared_indices(const Function& function, const Node& load) {
  const std::vector<NodeId>& extents = function.extents[load.payload];
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const Node& position = function.graph[load.operands[axis]];
    if (position.op != Op::index || position.payload != extents.size() - 1 - axis ||
        position.operands[0] != extents[axis]) {
      return false;
    }
  }
  return true;
}

void mark_gathered_inputs(Function& function) {
  const Graph& graph = function.graph;
  auto& operands = function.signature.operands;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::load && !loads_at_shared_indices(function, graph[id])) {
      operands[graph[id].payload].gathered = true;
    }
  }
  // A store of several axes reads an input of fewer axes more than once.
  for (const Store& store : function.stores) {
    if (store.indices.size() < 2) continue;
    walk(graph, nodes_of(store), [&](NodeId id) {
      if (graph[id].op == Op::load && graph[id].operands != store.indices) {
        operands[graph[id].payload].gathered = true;
      }
      return !graph.free_variables(id).empty();
    });
  }
}

int cost_of(const Node& node) {
  if (node.op >= Op::loop || (node.op < Op::cast && node.op != Op::load)) return 0;
  const int words = size_of(node.type) == 8 ? 2 : 1;
  if (node.op >= Op::cbrt) return node.fast ? 4 * words : 20 * words;
  const bool iterates = node.op == Op::divide || node.op == Op::remainder || node.op >= Op::sqrt;
  return iterates && !node.fast ? 8 * words : 1;
}

bool append_formula(const Graph& graph, NodeId id, Extent& formula, int& fuel) {
  const Node& node = graph[id];
  if (--fuel < 0) return false;
  const auto operand = [&](std::size_t i) {
    return append_formula(graph, node.operands[i], formula, fuel);
  };
  const auto push = [&](Extent::Kind kind, std::int64_t value = 0) {
    formula.terms.push_back({kind, value});
    return true;
  };
  const auto payload = static_cast<std::int64_t>(node.payload);
  if (const auto divisor = constant_divisor(graph, id)) {
    const bool floors =
        node.op == Op::shift_right || RangeProver(graph).proves_at_least(node.operands[0], 0);
    return floors && operand(0) && push(Extent::Kind::constant, *divisor) &&
           push(Extent::Kind::floor_divide);
  }
  switch (node.op) {
    case Op::constant:
      return push(Extent::Kind::constant, payload);
    case Op::dimension:
      return push(Extent::Kind::dimension, payload);
    case Op::add:
      return operand(0) && operand(1) && push(Extent::Kind::add);
    case Op::subtract:
      return operand(0) && operand(1) && push(Extent::Kind::subtract);
    case Op::multiply:
      return operand(0) && operand(1) && push(Extent::Kind::multiply);
    default:
      return false;
  }
}

}  // namespace

std::vector<NodeId> nodes_of(const Store& store) {
  std::vector<NodeId> roots;
  for_each_root(store, [&](NodeId root) { roots.push_back(root); });
  return roots;
}

std::vector<NodeId> element_folds(const Graph& graph, std::span<const Store> stores,
                                  const RunningAxes& running, const IsLoaded& is_loaded) {
  if (stores.size() != 2) return {};
  const Store& store = stores[1];
  const auto is_store_index = [&](NodeId id) {
    return std::ranges::contains(store.indices, id) &&
           (running.empty() || running.begin()->second.index != id);
  };
  std::vector<NodeId> folds;
  walk(graph, nodes_of(store), [&](NodeId id) {
    const Nodes free = graph.free_variables(id);
    if (free.empty() || (is_loaded && is_loaded(id))) return false;
    if (graph[id].op == Op::fold && std::ranges::all_of(free, is_store_index)) folds.push_back(id);
    return true;
  });
  std::ranges::sort(folds);
  return folds;
}

bool runs_through(const Graph& graph, NodeId binder) {
  if (graph[binder].op == Op::loop) {
    const Node& condition = graph[graph.loop(binder).condition];
    if (condition.op != Op::constant || condition.payload == 0) return false;
  }
  return is_formula(graph, graph.length_of(binder));
}

Extent formula_of(const Graph& graph, NodeId extent) {
  Extent formula;
  int fuel = 64;
  return append_formula(graph, extent, formula, fuel) ? formula : Extent{};
}

void finish(Function& function, const Graph& draft) {
  const RunningAxes running = find_running(draft, function.stores);
  std::vector<NodeId> folds = element_folds(draft, function.stores, running);
  std::vector<NodeId> roots;
  for_each_root(function, [&](NodeId root) { roots.push_back(root); });
  const Copier copies(function.graph, draft, running, roots);
  for_each_root(function, [&](NodeId& root) { root = copies[root]; });
  for (NodeId& fold : folds) fold = copies[fold];
  for (const auto& [binder, axis] : running) {
    if (!axis.is_of_phases())
      function.stores[axis.store].running.push_back(copies.running().at(copies[binder]));
  }
  form_phases(function, copies.running());
  form_element_phases(function, folds);
  for (const Store& store : function.stores) summarize_running(function, store.running);
  mark_gathered_inputs(function);
  mark_cut_axes(function);
  const Graph& graph = function.graph;
  detail::Signature& signature = function.signature;
  signature.loops_are_counted = true;
  const bool has_rows = !function.phases.empty() || function.stores.size() > 1;
  for (NodeId id = 0; id < graph.size(); ++id) {
    // Beside a row's elements, what is done once for the row or for a partial does not count.
    const bool per_element = std::ranges::any_of(graph.free_variables(id), [&](NodeId variable) {
      return graph[variable].op == Op::index || !running.empty();
    });
    const int cost = per_element || !has_rows ? cost_of(graph[id]) : 0;
    signature.cost += cost;
    if (graph[id].type == DType::f64 && graph[id].op != Op::load) signature.wide_cost += cost;
    signature.uses_first_dimension |= graph[id].op == Op::dimension && graph[id].payload == 0;
    if (!is_binder(graph[id].op) || copies.running().contains(id)) continue;
    signature.has_loops |= !graph.is_closed_fold(id);
    signature.loops_are_counted &= runs_through(graph, id);
  }
  const auto can_fault = [](const Store& store) { return store.fault.has_value(); };
  if (std::ranges::none_of(function.stores, can_fault)) signature.fault_sites.clear();
}

}  // namespace vecc::ir
