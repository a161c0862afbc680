// A loop carries the variables that its body assigns to. If the body can break, return or fault,
// it also carries hidden ones, which start as "not yet" and end the loop once they change.

#include <algorithm>

#include "frontend/lower/evaluator.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

struct Carried {
  std::vector<NodeId> variables;
  std::vector<NodeId> initial;
  std::vector<NodeId> next;

  // Adds a variable that starts at zero and that the body does not read. Returns its position.
  std::size_t add_hidden(Builder& b, NodeId value) {
    variables.push_back(b.fresh_variable(b[value].type));
    initial.push_back(b.like(value, 0));
    next.push_back(value);
    return next.size() - 1;
  }
};

void override_if(Builder& b, NodeId condition, ir::Nodes overrides, std::vector<NodeId>& values) {
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = b.select(condition, overrides[i], values[i]);
}

NodeId on_entry(Builder& b, const Carried& carried, NodeId condition) {
  std::unordered_map<NodeId, NodeId> replacements;
  for (std::size_t i = 0; i < carried.variables.size(); ++i)
    replacements[carried.variables[i]] = carried.initial[i];
  return ir::Substitution(b, std::move(replacements))(condition);
}

}  // namespace

std::vector<NodeId> Evaluator::carried_cells(const Expr& loop) {
  std::vector<NodeId> cells;
  for (const std::uint32_t slot : loop.assigned) append_cells(context_, frame_->slots[slot], cells);
  builder_.spend(cells.size());
  return cells;
}

void Evaluator::set_carried(const Expr& loop, ir::Nodes cells) {
  for (const std::uint32_t slot : loop.assigned)
    frame_->slots[slot] = take_cells(context_, frame_->slots[slot], cells);
}

void Evaluator::run_loop(const Expr& expr) {
  Builder& b = builder_;
  context_.count_operation();
  const bool counts = expr.kind == Kind::for_loop;
  const Range range =
      counts ? evaluate_range(expr) : Range{Builder::zero_i64, b.integer(INT64_MAX)};
  const NodeId index = b.fresh_index(range.extent);
  if (counts) bind_counter(expr[0], range, index);

  Carried carried{{}, carried_cells(expr), {}};
  carried.variables = b.fresh_variables(carried.initial);
  set_carried(expr, carried.variables);
  Body outer = std::exchange(frame_->body, Body{&expr});

  NodeId test = Builder::always;
  const ir::Fault fault =
      context_.in_region(b.apply(Op::less, {Builder::zero_i64, range.extent}), [&] {
        Flow& flow = context_.flow;
        const NodeId first_new = b.graph().size();
        if (!counts) test = evaluate_condition(expr[0]);
        bool is_plain = !can_fault(flow.fault);
        for (NodeId id = first_new; id < b.graph().size(); ++id)
          is_plain &= !ir::is_binder(b[id].op);
        if (is_plain) {
          flow.entered = b.both(flow.entered, on_entry(b, carried, test));
        } else {
          // A test that can fault or loop belongs in the body, which does not run after an exit.
          leave(b.negation(test), {});
          flow.reached = std::exchange(test, Builder::always);
        }
        const Expr& block = *expr.operands.back();
        if (!evaluate_any(block, {}).is_nothing()) {
          blame(block.operands.back()->span);
          throw Problem("a loop whose body ends in a value is not supported yet",
                        "a comprehension builds an array: '[f(x[i]) for i in 0..n]'");
        }
        carried.next = carried_cells(expr);
      });
  const std::vector<Exit> exits = std::exchange(frame_->body, std::move(outer)).exits;

  NodeId stops = Builder::never;
  NodeId returns = Builder::never;
  std::vector<NodeId> returned;
  bool has_break = false;
  for (const Exit& exit : exits) {
    override_if(b, exit.reached, exit.carried, carried.next);
    stops = b.either(stops, exit.reached);
    has_break |= exit.result.is_nothing();
    if (exit.result.is_nothing()) continue;
    returns = b.either(returns, exit.reached);
    const std::vector<NodeId> cells = to_cells(context_, exit.result);
    if (returned.empty()) returned = cells;
    override_if(b, exit.reached, cells, returned);
  }

  NodeId condition = b.both(context_.running(), test);
  const std::size_t stops_at = exits.empty() ? 0 : carried.add_hidden(b, stops);
  if (!exits.empty()) condition = b.both(condition, b.negation(carried.variables[stops_at]));
  const std::size_t fault_at = carried.next.size();
  if (can_fault(fault)) {
    for (const NodeId part : {fault.site, fault.value}) carried.add_hidden(b, part);
    condition = b.both(condition, b.is_zero(carried.variables[fault_at]));
  }
  const std::size_t returns_at =
      !returned.empty() && has_break ? carried.add_hidden(b, returns) : stops_at;
  for (const NodeId cell : returned) carried.add_hidden(b, cell);

  const std::vector<NodeId> results =
      b.loop({index, condition, carried.variables, carried.initial, carried.next});
  set_carried(expr, results);
  if (can_fault(fault)) context_.raise({results[fault_at], results[fault_at + 1]});
  frame_->has_left = !counts && test == Builder::always && !has_break && !returned.empty();
  if (returned.empty()) return;
  const NodeId reached = context_.flow.reached;
  const NodeId has_returned = frame_->has_left ? Builder::always : results[returns_at];
  leave(b.both(reached, has_returned),
        from_cells(context_, frame_->result_model, ir::Nodes(results).last(returned.size())));
  context_.flow.reached = b.both(reached, b.negation(has_returned));
}

}  // namespace vecc::frontend
