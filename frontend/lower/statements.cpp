#include <algorithm>

#include "frontend/lower/evaluator.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {

using ir::Builder;

Value Evaluator::evaluate_block(const Expr& expr, Hint hint) {
  Value value;
  for (const Expr* statement : expr.operands) {
    if (!value.is_nothing()) {
      throw Problem("this value is not used",
                    "name it with 'let', or leave the function with 'return'");
    }
    if (frame_->has_left) break;
    value = evaluate_any(*statement, statement == expr.operands.back() ? hint : Hint());
  }
  return value;
}

NodeId Evaluator::evaluate_condition(const Expr& expr) {
  const NodeId condition = evaluate_scalar(expr);
  require_bool(context_, condition);
  return condition;
}

Value Evaluator::evaluate_conditional(const Expr& expr, Hint hint) {
  struct Side {
    Value value;
    std::vector<Value> assigned;
    NodeId reached_end;
    bool has_exits;
    bool has_left;
  };
  context_.count_operation();
  const NodeId condition = evaluate_condition(expr[0]);
  const NodeId reached = context_.flow.reached;
  // Each side leaves the variables as it found them, and hands back its own.
  const auto run_side = [&](NodeId test, std::size_t operand) {
    Side side{};
    for (const std::uint32_t slot : expr.assigned) {
      side.assigned.push_back(frame_->slots[slot]);
      builder_.spend(side.assigned.back().leaves.size());
    }
    const NodeId reached_start = context_.flow.reached = builder_.both(reached, test);
    if (operand < expr.operands.size()) side.value = evaluate_any(expr[operand], hint);
    for (std::size_t i = 0; i < side.assigned.size(); ++i)
      std::swap(side.assigned[i], frame_->slots[expr.assigned[i]]);
    side.reached_end = context_.flow.reached;
    side.has_exits = side.reached_end != reached_start;
    side.has_left = std::exchange(frame_->has_left, false);
    return side;
  };
  const Side yes = run_side(condition, 1);
  const Side no = run_side(builder_.negation(condition), 2);

  blame(expr.span);
  context_.flow.reached =
      yes.has_exits || no.has_exits ? builder_.either(yes.reached_end, no.reached_end) : reached;
  frame_->has_left = yes.has_left && no.has_left;
  const auto join_sides = [&](const Value& if_yes, const Value& if_no) {
    if (yes.has_left || no.has_left) return yes.has_left ? if_no : if_yes;
    return choose(context_, {condition}, if_yes, if_no);
  };
  for (std::size_t i = 0; i < expr.assigned.size(); ++i) {
    frame_->slots[expr.assigned[i]] = join_sides(yes.assigned[i], no.assigned[i]);
  }
  return join_sides(yes.value, no.value);
}

void Evaluator::run_let(const Expr& expr) {
  const Value model = expr.annotation != nullptr ? model_of(*expr.annotation) : Value();
  Value value = evaluate(expr[1], hint_from(model));
  if (!model.is_nothing()) value = convert_like(context_, std::move(value), model);
  blame(expr.span);
  if (expr.is_mutable) {
    for (Tensor& leaf : value.leaves) {
      const Type type = type_of(context_, leaf.element);
      const bool is_constant = builder_[leaf.element].op == ir::Op::constant || leaf.rank() > 0;
      if (type == open_integer || (type.open && is_constant)) {
        throw Problem(
            "a 'let mut' that starts from a constant needs a type",
            formatted("write one after the name, as in 'let mut x: {}{} = ...'",
                      type == open_integer ? "i32" : "f32", leaf.rank() > 0 ? "[3]" : ""));
      }
      leaf.element = settle(context_, leaf.element);
    }
    value = in_cells(value);
  }
  bind_pattern(expr[0], std::move(value));
}

void Evaluator::bind_pattern(const Expr& pattern, Value value) {
  if (pattern.kind == Kind::name) {
    frame_->slots[pattern.binding.index] = std::move(value);
    return;
  }
  builder_.spend(value.layout.size());
  std::vector<Value> fields = value.fields();
  if (fields.size() != pattern.operands.size()) {
    blame(pattern.span);
    throw Problem(formatted("expected a tuple of {}, found {}", pattern.operands.size(),
                            describe(context_, value)));
  }
  for (std::size_t i = 0; i < fields.size(); ++i) bind_pattern(pattern[i], std::move(fields[i]));
}

// Computing each element now keeps a chain of assignments from nesting their formulas.
Value Evaluator::in_cells(const Value& value) {
  return from_cells(context_, value, to_cells(context_, value));
}

void Evaluator::run_assignment(const Expr& expr) {
  context_.count_operation();
  const Value old = evaluate(expr[0]);
  Value value = evaluate(expr[1], expr.op == Operator::none ? hint_from(old) : Hint());
  if (expr.op != Operator::none) {
    blame(expr.span);
    value = apply_operator(expr.op, old, value);
  }
  assign(expr[0], in_cells(convert_like(context_, std::move(value), old)));
}

void Evaluator::assign(const Expr& target, const Value& value) {
  if (target.kind == Kind::name) {
    frame_->slots[target.binding.index] = value;
  } else if (target.kind == Kind::tuple) {
    const std::vector<Value> fields = value.fields();
    for (std::size_t i = 0; i < fields.size(); ++i) assign(target[i], fields[i]);
  } else if (target.kind == Kind::field) {
    const Value tuple = evaluate(target[0]);
    std::vector<Value> fields = tuple.fields();
    fields[field_number(target, tuple)] = value;
    assign(target[0], Value::tuple(fields));
  } else {
    Value array = evaluate(target[0]);
    const std::vector<NodeId> positions = evaluate_positions(target, array);
    for (std::size_t i = 0; i < array.leaves.size(); ++i) {
      array.leaves[i] = replace(context_, array.leaves[i], positions, value.leaves[i]);
    }
    assign(target[0], array);
  }
}

void Evaluator::leave(NodeId reached, Value result) {
  const Expr* loop = frame_->body.loop;
  std::vector<NodeId> carried;
  if (loop != nullptr) {
    carried = carried_cells(*loop);
    result = in_cells(result);
  }
  frame_->body.exits.push_back({reached, std::move(carried), std::move(result)});
}

void Evaluator::run_exit(const Expr& expr) {
  Value result;
  if (expr.kind == Kind::return_value)
    result = convert_result(expr[0], evaluate(expr[0], hint_from(frame_->result_model)));
  leave(context_.flow.reached, std::move(result));
  context_.flow.reached = Builder::never;
  frame_->has_left = true;
}

}  // namespace vecc::frontend
