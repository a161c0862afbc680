// A loop carries the variables that its body assigns to. If the body can break, return or fault,
// it also carries hidden ones, which start as "not yet" and end the loop once they change.
//
// Where the body ends in a value, element i of the array is the same loop, stopped after round i,
// with that value in more hidden variables.

#include <algorithm>

#include "frontend/ir/inner_scans.hpp"
#include "frontend/ir/nests.hpp"
#include "frontend/lower/evaluator.hpp"
#include "frontend/lower/prefixes.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

void override_if(Builder& b, NodeId condition, ir::Nodes overrides, std::vector<NodeId>& values) {
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = b.select(condition, overrides[i], values[i]);
}

/// A loop whose body has been lowered.
struct Lowered {
  ir::Rounds rounds;
  std::optional<std::size_t> fault_at;  // Among the variables.

  /// Raises the fault, and returns the variables at the end.
  std::vector<NodeId> run(Context& context) const {
    std::vector<NodeId> results = ir::make_loop(context.builder, rounds);
    if (fault_at) context.raise({results[*fault_at], results[*fault_at + 1]});
    return results;
  }

  /// Raises the fault, and returns what `values` are in round `last`.
  std::vector<NodeId> in_round(Context& context, NodeId last, ir::Nodes values) const {
    Builder& b = context.builder;
    ir::Rounds keeping = rounds;
    for (const NodeId value : values) keeping.add_hidden(b, value);
    const NodeId index = b.fresh_index(b.apply(Op::add, {last, b.integer(1)}));
    const std::vector<NodeId> results =
        Lowered{keeping.copy(b, index, index), fault_at}.run(context);
    return {results.end() - std::ssize(values), results.end()};
  }
};

/// Whether `values` hold scans along a row that would start again in every round of the loop.
bool scans_its_row(Builder& b, const Lowered& loop, ir::Nodes values, ir::Nodes row_indices) {
  const auto ends_in_row = [&](NodeId binder) {
    const ir::Nodes used = b.graph().free_variables(b.graph().length_of(binder));
    return std::ranges::find_first_of(used, row_indices) != used.end();
  };
  const auto scans = [&](NodeId value) {
    return std::ranges::any_of(ir::binders_within(b, value), ends_in_row);
  };
  // After a fault, the variables are not ones that the program would go on with.
  const auto may_hang = [&](NodeId value) { return ir::may_hang(b, value); };
  return !row_indices.empty() && std::ranges::any_of(values, scans) &&
         !(loop.fault_at && std::ranges::any_of(values, may_hang));
}

/// `alike` are tensors of one shape that each round gives. This is their element at `indices`,
/// the first of which is the round.
Value element_of(Context& context, const Lowered& loop, std::span<Tensor* const> alike,
                 ir::Nodes indices) {
  Builder& b = context.builder;
  std::vector<NodeId> values;
  const ir::Fault fault = context.in_region(Builder::always, [&] {
    for (const Tensor* leaf : alike)
      values.push_back(take(context, *leaf, indices.subspan(1)).element);
  });
  if (can_fault(fault)) values.insert(values.end(), {fault.site, fault.value});
  if (scans_its_row(b, loop, values, indices.subspan(1))) {
    // Each row then starts from the variables that its round starts with.
    const ir::Rounds& rounds = loop.rounds;
    const std::vector<NodeId> start = loop.in_round(context, indices[0], rounds.variables);
    values =
        ir::Substitution(b, rounds.variables, start, {{rounds.index, indices[0]}}).each(values);
  } else {
    values = loop.in_round(context, indices[0], values);
  }
  if (can_fault(fault)) context.raise({values[values.size() - 2], values.back()});
  std::vector<Value> elements;
  for (const NodeId value : ir::Nodes(values).first(alike.size())) elements.emplace_back(value);
  return Value::tuple(elements);
}

Value array_of(Context& context, const Lowered& loop, Value yielded) {
  const ir::Rounds& rounds = loop.rounds;
  const Round round{rounds.index, loop.fault_at ? rounds.next[*loop.fault_at] : no_fault.site};
  std::map<std::vector<NodeId>, std::vector<Tensor*>> by_shape;
  for (Tensor& leaf : yielded.leaves) by_shape[leaf.extents].push_back(&leaf);
  for (const auto& group : by_shape) {
    for (const NodeId extent : group.first) {
      const ir::Nodes used = context.builder.graph().free_variables(extent);
      if (std::ranges::contains(used, rounds.index) ||
          std::ranges::find_first_of(used, rounds.variables) != used.end())
        throw Problem("the rows of an array must all have the same length");
    }
    Value arrays = tabulate_scan(context, round, group.first, [&](ir::Nodes indices) {
      return element_of(context, loop, group.second, indices);
    });
    for (std::size_t i = 0; i < arrays.leaves.size(); ++i)
      *group.second[i] = std::move(arrays.leaves[i]);
  }
  return yielded;
}

/// Whether `expr` names, after the end of the loop, a variable that the loop assigns to.
bool is_read_after(Builder& b, const Expr& expr, const Expr& loop) {
  b.spend(1);
  if (expr.kind == Expr::Kind::name && expr.binding.kind == Binding::Kind::local) {
    const Span body = loop.operands.back()->span;
    return expr.span.data() >= body.data() + body.size() &&
           std::ranges::contains(loop.assigned, expr.binding.index);
  }
  return std::ranges::any_of(expr.operands,
                             [&](const Expr* part) { return is_read_after(b, *part, loop); });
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

Value Evaluator::evaluate_round(const Expr& loop, Hint hint) {
  const Expr& block = *loop.operands.back();
  Value value = evaluate_any(block, hint);
  if (value.is_nothing()) return value;
  blame(block.operands.back()->span);
  if (loop.kind == Kind::while_loop) {
    throw Problem("a 'while' loop cannot give an array, since its length is not known",
                  "use 'for i in 0..n'");
  }
  if (!frame_->body.exits.empty()) {
    throw Problem("a loop that gives an array cannot 'break' or 'return'",
                  "every round must give its element");
  }
  for (Tensor& leaf : value.leaves) {
    const Type type = type_of(context_, leaf.element);
    const bool takes_hint = type.open && hint && (is_float(*hint) || !is_float(type.dtype));
    leaf.element =
        takes_hint ? convert(context_, leaf.element, *hint) : settle(context_, leaf.element);
  }
  return value;
}

Value Evaluator::run_loop(const Expr& expr, Hint hint) {
  Builder& b = builder_;
  context_.count_operation();
  const bool counts = expr.kind == Kind::for_loop;
  const Range range =
      counts ? evaluate_range(expr) : Range{Builder::zero_i64, b.integer(INT64_MAX)};
  const NodeId index = b.fresh_index(range.extent);
  if (counts) bind_counter(expr[0], range, index);

  ir::Rounds carried{.index = index, .initial = carried_cells(expr)};
  carried.variables = b.fresh_variables(carried.initial);
  set_carried(expr, carried.variables);
  const Expr* outer_loop = frame_->body.loop;
  Body outer = std::exchange(frame_->body, Body{&expr});

  NodeId test = Builder::always;
  Value yielded;
  const ir::Fault fault =
      context_.in_region(b.apply(Op::less, {Builder::zero_i64, range.extent}), [&] {
        Flow& flow = context_.flow;
        const NodeId first_new = b.graph().size();
        if (!counts) test = evaluate_condition(expr[0]);
        bool is_plain = !can_fault(flow.fault);
        for (NodeId id = first_new; id < b.graph().size(); ++id)
          is_plain &= !ir::is_binder(b[id].op);
        if (is_plain) {
          flow.entered =
              b.both(flow.entered, ir::Substitution(b, carried.variables, carried.initial)(test));
        } else {
          // A test that can fault or loop belongs in the body, which does not run after an exit.
          leave(b.negation(test), {});
          flow.reached = std::exchange(test, Builder::always);
        }
        yielded = evaluate_round(expr, hint);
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

  NodeId& condition = carried.condition = b.both(context_.running(), test);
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

  const Lowered loop{carried, can_fault(fault) ? std::optional(fault_at) : std::nullopt};
  if (!yielded.is_nothing()) {
    yielded = array_of(context_, loop, std::move(yielded));
    // As with any array, reading an element is then what raises a fault.
    if (outer_loop == nullptr && !is_read_after(b, *frame_->item->body, expr)) return yielded;
  }
  const std::vector<NodeId> results = loop.run(context_);
  set_carried(expr, results);
  frame_->has_left = !counts && test == Builder::always && !has_break && !returned.empty();
  if (returned.empty()) return yielded;
  const NodeId reached = context_.flow.reached;
  const NodeId has_returned = frame_->has_left ? Builder::always : results[returns_at];
  leave(b.both(reached, has_returned),
        from_cells(context_, frame_->result_model, ir::Nodes(results).last(returned.size())));
  context_.flow.reached = b.both(reached, b.negation(has_returned));
  return {};
}

}  // namespace vecc::frontend
