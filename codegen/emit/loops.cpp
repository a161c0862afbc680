#include "codegen/emit/loops.hpp"

#include <algorithm>

namespace vecc::codegen {
namespace {

/// Rough instructions that unrolling may grow a nest of loops to.
constexpr int unrolled_size = 1024;

void append(std::vector<NodeId>& to, Nodes nodes) {
  to.insert(to.end(), nodes.begin(), nodes.end());
}

/// Gives the values of the next round. It first gives `holds_if` the loop's condition, if any.
using Round = llvm::function_ref<Values(Scope& round, Value index, const Values& carried,
                                        llvm::function_ref<void(Value)> holds_if)>;

/// Runs rounds from `begin` to `end` in steps of `step`. Each lane has its own end and condition,
/// and keeps its values from when it stopped.
Values run_rounds(const Scope& scope, Value begin, Value end, int step, Values initial,
                  Round body) {
  Kernel& k = scope.k;
  const int lanes = widest(initial);
  initial.insert(initial.end(), {begin, scope.active().spread(lanes)});
  Values state = k.loop(initial, [&](Values carried, Builder::ContinueIf continue_if) {
    const Value still_active = carried.back();
    const Value index = carried[carried.size() - 2];
    carried.resize(carried.size() - 2);

    Scope round = scope.inner();
    bool masked = false;
    const auto holds_if = [&](Value condition) {
      if (condition.known().value_or(0) != 0) return;
      if (condition.lanes() == 1) return continue_if(condition);
      round.restrict_to(still_active & condition);
      continue_if(any(round.active()));
      masked = true;
    };
    holds_if(index < end);
    Values next = spread(body(round, index, carried, holds_if), lanes);
    if (masked) next = select(round.active(), next, carried);
    next.insert(next.end(), {index + step, masked ? round.active() : still_active});
    return next;
  });
  state.resize(state.size() - 2);
  return state;
}

/// What emitting a loop or fold starts from.
struct Opening {
  Opening(Scope& scope, NodeId id, NodeId index)
      : extent(scope.value(scope.k.graph[index].operands[0])) {
    const Scope::Surroundings around = scope.surroundings(scope.k.graph[id].operands);
    lanes = around.lanes;
    for (const Value value : scope.values(around.invariants)) {
      if (value.exists()) lanes = std::max(lanes, value.lanes());
    }
    const auto rounds = extent.known();
    unrolls = rounds && *rounds <= ir::max_partial_elements &&
              *rounds * scope.copies * around.size <= unrolled_size;
  }

  Value extent;
  int lanes = 1;
  bool unrolls = false;
};

/// `variables = next` for each index from `begin` to `end`, while `condition`, if given, holds.
Values iterate(const Scope& scope, const Opening& opening, NodeId index, Value begin, Value end,
               Nodes variables, Values state, Nodes next, std::optional<NodeId> condition) {
  if (opening.unrolls && !condition) {
    const std::int64_t rounds = *opening.extent.known();
    for (std::int64_t i = 0; i < rounds; ++i) {
      Scope round = scope.inner();
      round.copies *= static_cast<int>(rounds);
      round.bind(index, {scope.k.i64(i)});
      state = round.apply(variables, state, next);
    }
    return state;
  }
  return run_rounds(scope, begin, end, 1, spread(state, opening.lanes),
                    [&](Scope& round, Value position, const Values& carried, auto holds_if) {
                      round.bind(index, {position});
                      round.bind(variables, carried);
                      if (condition) holds_if(round.value(*condition));
                      return round.values(next);
                    });
}

}  // namespace

Folds::Folds(const ir::Graph& graph, Nodes folds) {
  std::vector<NodeId> right;
  for (const NodeId id : folds) {
    const ir::Fold fold = graph.fold(id);
    ordered |= !fold.commutative;
    append(partial, fold.partial);
    append(start, fold.start);
    append(step, fold.step);
    append(close, fold.close);
    append(identity, fold.identity);
    append(merge, fold.merge);
    append(sides, fold.left);
    append(right, fold.right);
    if (fold.carries_fault) fault_sites.push_back(merge.size() - 2);
  }
  if (fault_sites.size() < folds.size()) fault_sites.clear();
  append(sides, right);
}

std::vector<NodeId> Folds::roots() const {
  std::vector<NodeId> all;
  for (const auto* nodes : {&start, &step, &close, &identity, &merge}) append(all, *nodes);
  return all;
}

Value Folds::still_matters(Kernel& k, const Values& total) const {
  Value matters = k.boolean(fault_sites.empty());
  for (const std::size_t site : fault_sites) matters = matters | equal(total[site], 0);
  return matters;
}

Values Folds::merged(const Scope& scope, const Values& left, const Values& right) const {
  Values both = left;
  both.insert(both.end(), right.begin(), right.end());
  return spread(scope.apply(sides, both, merge), widest(both));
}

Values Folds::closed_into(const Scope& scope, const Values& total, const Values& state) const {
  return merged(scope, total, scope.apply(partial, state, close));
}

Values emit_loop(Scope& scope, NodeId id) {
  const ir::Loop loop = scope.k.graph.loop(id);
  const Opening opening(scope, id, loop.index);
  const ir::Node& condition = scope.k.graph[loop.condition];
  const bool always = condition.op == ir::Op::constant && condition.payload != 0;
  return iterate(scope, opening, loop.index, scope.k.i64(0), opening.extent, loop.variables,
                 scope.values(loop.initial), loop.next,
                 always ? std::nullopt : std::optional(loop.condition));
}

Values emit_fold(Scope& scope, NodeId id) {
  const Folds folds(scope.k.graph, {&id, 1});
  const NodeId index = scope.k.graph.fold(id).index;
  const Opening opening(scope, id, index);
  const Values start = scope.values(folds.start);
  Values identity = scope.values(folds.identity);
  const auto partial = [&](const Scope& within, Value begin, Value end) {
    return iterate(within, opening, index, begin, end, folds.partial, start, folds.step, {});
  };

  const Value zero = scope.k.i64(0);
  if (const auto length = opening.extent.known(); length && *length <= ir::max_partial_elements) {
    if (*length <= 0) return identity;
    return scope.apply(folds.partial, partial(scope, zero, opening.extent), folds.close);
  }
  return run_rounds(scope, zero, opening.extent, ir::max_partial_elements,
                    spread(identity, opening.lanes),
                    [&](Scope& round, Value begin, const Values& total, auto holds_if) {
                      holds_if(folds.still_matters(scope.k, total));
                      const Value end = smaller(begin + ir::max_partial_elements, opening.extent);
                      return folds.closed_into(round, total, partial(round, begin, end));
                    });
}

}  // namespace vecc::codegen
