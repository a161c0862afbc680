// A loop carries the variables that its body assigns to. If the body can break, return or fault,
// it also carries hidden ones, which start as "not yet" and end the loop once they change.
//
// Where the body ends in a value, element i of the array is the same loop, stopped after round i,
// with that value in more hidden variables.

#include <algorithm>

#include "frontend/ir/inner_scans.hpp"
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

/// A loop whose body has been lowered.
struct Rounds {
  NodeId index;
  NodeId condition;
  Carried carried;
  std::optional<std::size_t> fault_at;  // Among the variables.

  /// Raises the fault, and returns the variables at the end.
  std::vector<NodeId> run(Context& context) const {
    std::vector<NodeId> results = ir::make_loop(
        context.builder, {index, condition, carried.variables, carried.initial, carried.next});
    if (fault_at) context.raise({results[*fault_at], results[*fault_at + 1]});
    return results;
  }

  /// The same, with variables of its own, up to and with round `last`.
  [[nodiscard]] Rounds up_to(Builder& b, NodeId last) const {
    Rounds copy = *this;
    copy.index = b.fresh_index(b.apply(Op::add, {last, b.integer(1)}));
    copy.carried.variables = b.fresh_variables(carried.variables);
    std::unordered_map<NodeId, NodeId> replacements{{index, copy.index}};
    for (std::size_t i = 0; i < carried.variables.size(); ++i)
      replacements[carried.variables[i]] = copy.carried.variables[i];
    ir::Substitution substitute(b, std::move(replacements));
    copy.condition = substitute(condition);
    for (NodeId& next : copy.carried.next) next = substitute(next);
    return copy;
  }
};

/// `alike` are tensors of one shape that each round gives. This is their element at `indices`,
/// the first of which is the round.
Value element_of(Context& context, Rounds rounds, std::span<Tensor* const> alike,
                 ir::Nodes indices) {
  Builder& b = context.builder;
  const std::size_t first = rounds.carried.next.size();
  const ir::Fault fault = context.in_region(Builder::always, [&] {
    for (const Tensor* leaf : alike)
      rounds.carried.add_hidden(b, take(context, *leaf, indices.subspan(1)).element);
  });
  if (can_fault(fault)) {
    for (const NodeId part : {fault.site, fault.value}) rounds.carried.add_hidden(b, part);
  }
  const std::vector<NodeId> results = rounds.up_to(b, indices[0]).run(context);
  if (can_fault(fault)) context.raise({results[results.size() - 2], results.back()});
  std::vector<Value> elements;
  for (const NodeId result : ir::Nodes(results).subspan(first, alike.size()))
    elements.emplace_back(result);
  return Value::tuple(elements);
}

Value array_of(Context& context, const Rounds& rounds, Value yielded) {
  const ir::Graph& graph = context.builder.graph();
  std::map<std::vector<NodeId>, std::vector<Tensor*>> by_shape;
  for (Tensor& leaf : yielded.leaves) by_shape[leaf.extents].push_back(&leaf);
  for (const auto& group : by_shape) {
    std::vector<NodeId> extents{graph[rounds.index].operands[0]};
    for (const NodeId extent : group.first) {
      const ir::Nodes used = graph.free_variables(extent);
      if (std::ranges::count(used, rounds.index) > 0 ||
          std::ranges::find_first_of(used, rounds.carried.variables) != used.end())
        throw Problem("the rows of an array must all have the same length");
      extents.push_back(extent);
    }
    Value arrays = tabulate(context, extents, [&](ir::Nodes indices) {
      return element_of(context, rounds, group.second, indices);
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
           std::ranges::count(loop.assigned, expr.binding.index) > 0;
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

  Carried carried{{}, carried_cells(expr), {}};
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
          flow.entered = b.both(flow.entered, on_entry(b, carried, test));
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

  const Rounds rounds{index, condition, carried,
                      can_fault(fault) ? std::optional(fault_at) : std::nullopt};
  if (!yielded.is_nothing()) {
    yielded = array_of(context_, rounds, std::move(yielded));
    // As with any array, reading an element is then what raises a fault.
    if (outer_loop == nullptr && !is_read_after(b, *frame_->item->body, expr)) return yielded;
  }
  const std::vector<NodeId> results = rounds.run(context_);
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
