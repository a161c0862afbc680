#include "frontend/ir/interpreter.hpp"

#include <algorithm>

#include "frontend/ir/walk.hpp"

namespace vecc::ir {
namespace {

// Short, so that even small inputs go through a fold's merge.
constexpr std::int64_t partial_length = 3;

}  // namespace

Interpreter::Interpreter(const Graph& graph, Inputs inputs, std::uint64_t max_steps)
    : graph_(graph), inputs_(std::move(inputs)), max_steps_(max_steps) {}

std::uint64_t Interpreter::tick() {
  if (++time_ > max_steps_) throw OutOfSteps();
  return time_;
}

void Interpreter::bind(NodeId variable, Bits value) { slots_[variable] = {value, tick()}; }

void Interpreter::bind(Nodes variables, std::span<const Bits> values) {
  for (std::size_t i = 0; i < variables.size(); ++i) bind(variables[i], values[i]);
}

bool Interpreter::is_current(NodeId id) const {
  if (graph_[id].op == Op::index || graph_[id].op == Op::variable) return true;
  const auto slot = slots_.find(id);
  return slot != slots_.end() && std::ranges::all_of(graph_.free_variables(id), [&](NodeId used) {
           return slots_.at(used).time < slot->second.time;
         });
}

// A binder's invariant parts come first, so that recursion is only as deep as loops nest.
Nodes Interpreter::prerequisites(NodeId id) {
  if (!is_binder(graph_[id].op)) return graph_[id].operands;
  const auto [entry, is_new] = invariants_.try_emplace(id);
  std::vector<NodeId>& invariants = entry->second;
  if (is_new) {
    walk(graph_, graph_[id].operands, [&](NodeId part) {
      const bool varies =
          !std::ranges::includes(graph_.free_variables(id), graph_.free_variables(part));
      if (!varies) invariants.push_back(part);
      return varies;
    });
  }
  return invariants;
}

Bits Interpreter::evaluate(NodeId root) {
  std::vector<NodeId> pending{root};
  while (!pending.empty()) {
    const NodeId id = pending.back();
    if (is_current(id)) {
      pending.pop_back();
      continue;
    }
    for (const NodeId needed : prerequisites(id)) {
      if (!is_current(needed)) pending.push_back(needed);
    }
    if (pending.back() == id) {
      const Bits value = run(id);
      slots_[id] = {value, tick()};
      pending.pop_back();
    }
  }
  return slots_.at(root).value;
}

std::vector<Bits> Interpreter::evaluate(Nodes roots) {
  std::vector<Bits> values;
  for (const NodeId root : roots) values.push_back(evaluate(root));
  return values;
}

Bits Interpreter::run(NodeId id) {
  const Node& node = graph_[id];
  if (node.op == Op::constant) return node.payload;
  if (node.op == Op::result) return results_.at(node.operands[0])[node.payload];
  if (is_binder(node.op)) {
    // A phase borrows its index from the stores and from other phases.
    const NodeId index = node.operands[0];
    const Bits borrowed = slots_[index].value;
    const auto extent = static_cast<std::int64_t>(evaluate(graph_[index].operands[0]));
    results_[id] =
        node.op == Op::loop ? run_loop(graph_.loop(id), extent) : run_fold(graph_.fold(id), extent);
    bind(index, borrowed);
    return 0;
  }
  std::vector<Bits> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(slots_.at(operand).value);
  if (node.op < Op::cast) return inputs_(node, operands);
  return compute(node.op, node.type, graph_[node.operands[0]].type, operands);
}

std::vector<Bits> Interpreter::run_loop(const Loop& loop, std::int64_t extent) {
  std::vector<Bits> values = evaluate(loop.initial);
  for (std::int64_t position = 0; position < extent; ++position) {
    bind(loop.index, static_cast<Bits>(position));
    bind(loop.variables, values);
    if (evaluate(loop.condition) == 0) break;
    values = evaluate(loop.next);
  }
  return values;
}

std::vector<Bits> Interpreter::advanced(NodeId binder, const std::vector<Bits>& state) {
  if (graph_[binder].op == Op::loop) {
    const Loop loop = graph_.loop(binder);
    bind(loop.variables, state.empty() ? evaluate(loop.initial) : state);
    return evaluate(evaluate(loop.condition) != 0 ? loop.next : loop.variables);
  }
  const Fold fold = graph_.fold(binder);
  bind(fold.partial, evaluate(fold.start));
  bind(fold.partial, evaluate(fold.step));
  bind(fold.right, evaluate(fold.close));
  bind(fold.left, state.empty() ? evaluate(fold.identity) : state);
  return evaluate(fold.merge);
}

void Interpreter::advance_scans(Nodes scans,
                                std::unordered_map<NodeId, std::vector<Bits>>& states) {
  NodeId binder = 0;
  for (const NodeId id : scans) {
    if (is_binder(graph_[id].op)) {
      binder = id;
      states[binder] = advanced(binder, states[binder]);
    } else {
      bind(id, states[binder][graph_[id].payload]);
    }
  }
}

std::vector<Bits> Interpreter::run_fold(const Fold& fold, std::int64_t extent) {
  std::vector<Bits> total = evaluate(fold.identity);
  std::unordered_map<NodeId, std::vector<Bits>> states;
  for (std::int64_t position = 0; position < extent;) {
    bind(fold.partial, evaluate(fold.start));
    do {
      bind(fold.index, static_cast<Bits>(position));
      advance_scans(fold.scans, states);
      bind(fold.partial, evaluate(fold.step));
      ++position;
    } while (position < extent && position % partial_length != 0);
    // Taking the freedom that a commutative fold grants shows up any that should not grant it.
    const bool swaps = fold.commutative && position % 2 == 0;
    bind(swaps ? fold.left : fold.right, evaluate(fold.close));
    bind(swaps ? fold.right : fold.left, total);
    total = evaluate(fold.merge);
  }
  return total;
}

}  // namespace vecc::ir
