#include <algorithm>
#include <array>
#include <charconv>

#include "frontend/lower/evaluator.hpp"
#include "frontend/lower/extents.hpp"
#include "frontend/lower/operators.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

// A level of nesting in the source is at most a few of these, and each is a few stack frames.
constexpr int max_depth = 4 * max_nesting;

double parse_decimal(Span literal) {
  std::string text(literal);
  std::erase(text, '_');
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    throw Problem(formatted("the constant {} does not fit in f64", quote(literal)));
  }
  return value;
}

bool is_input(const Builder& b, const Tensor& array) {
  const ir::Node& element = b[array.element];
  return element.op == Op::load && !can_fault(array.fault) &&
         std::ranges::all_of(element.operands, [&](NodeId id) { return b[id].op == Op::index; });
}

}  // namespace

void Evaluator::blame(Span span) {
  if (!frame_->item->is_prelude) context_.location = span;
}

Value Evaluator::evaluate(const Expr& expr, Hint hint) {
  Value value = evaluate_any(expr, hint);
  if (value.is_nothing())
    throw Problem("this gives no value", "a block's value is its last expression, with no ';'");
  return value;
}

// Leaves the blame on `expr`.
Value Evaluator::evaluate_any(const Expr& expr, Hint hint) {
  blame(expr.span);
  if (++depth_ > max_depth)
    throw fatal_problem(formatted("nesting is over {} deep after inlining", max_nesting));
  Value value = dispatch(expr, hint);
  --depth_;
  builder_.spend(1 + value.leaves.size() + (value.layout.size() / 8));
  blame(expr.span);
  return value;
}

Value Evaluator::dispatch(const Expr& expr, Hint hint) {
  switch (expr.kind) {
    case Kind::integer:
    case Kind::decimal:
    case Kind::boolean:
      return evaluate_literal(expr);
    case Kind::name:
      return expr.binding.item != nullptr ? constant_value(*expr.binding.item)
                                          : frame_->slots[expr.binding.index];
    case Kind::tuple:
    case Kind::list:
      return evaluate_collection(expr, hint);
    case Kind::comprehension:
      return evaluate_comprehension(expr, hint);
    case Kind::field: {
      const Value tuple = evaluate(expr[0]);
      const std::size_t number = field_number(expr, tuple);
      return tuple.fields()[number];
    }
    case Kind::index:
      return evaluate_index(expr);
    case Kind::call:
      return evaluate_call(expr, hint);
    case Kind::unary: {
      const Tensor operand = tensor_of(evaluate(expr[0]));
      blame(expr.span);
      return Value(map_elements(context_, {&operand, 1}, [&](const std::vector<NodeId>& x) {
        return apply_unary(context_, expr.op, x[0]);
      }));
    }
    case Kind::chain:
      return evaluate_chain(expr);
    case Kind::link:
      return evaluate(expr[0]);
    case Kind::conditional:
      return evaluate_conditional(expr, hint);
    case Kind::block:
      return evaluate_block(expr, hint);
    case Kind::let:
      run_let(expr);
      break;
    case Kind::assign:
      run_assignment(expr);
      break;
    case Kind::discard:
      throw Problem("this value is not used",
                    "remove the ';' to make it the result, or name it with 'let'");
    case Kind::for_loop:
    case Kind::while_loop:
      return run_loop(expr, hint);
    case Kind::break_loop:
    case Kind::return_value:
      run_exit(expr);
      break;
  }
  return {};
}

Value Evaluator::evaluate_literal(const Expr& expr) {
  if (expr.kind == Kind::boolean)
    return Value(expr.span == "true" ? Builder::always : Builder::never);
  const NodeId number = expr.kind == Kind::decimal
                            ? open_float_constant(context_, parse_decimal(expr.span))
                            : open_constant(context_, context_.integers.parse(expr.span));
  builder_.spend(expr.span.size() / 2);
  return Value(number);
}

Value Evaluator::evaluate_collection(const Expr& expr, Hint hint) {
  std::vector<Value> parts;
  parts.reserve(expr.operands.size());
  for (const Expr* part : expr.operands) parts.push_back(evaluate(*part, hint));
  blame(expr.span);
  return expr.kind == Kind::tuple ? Value::tuple(parts) : stack(context_, parts);
}

Value Evaluator::evaluate_comprehension(const Expr& expr, Hint hint) {
  const Range range = evaluate_range(expr);
  return tabulate(context_, {&range.extent, 1}, [&](ir::Nodes indices) {
    bind_counter(expr[0], range, indices[0]);
    return evaluate(expr[3], hint);
  });
}

Value Evaluator::evaluate_index(const Expr& expr) {
  Value array = evaluate(expr[0]);
  std::vector<NodeId> positions = evaluate_positions(expr, array);
  // An input is harmless at any position, but a computed element might run a loop that long.
  if (!std::ranges::all_of(array.leaves,
                           [&](const Tensor& leaf) { return is_input(builder_, leaf); })) {
    for (std::size_t axis = 0; axis < positions.size(); ++axis) {
      NodeId& position = positions[axis];
      const NodeId extent = array.leaves[0].extents[axis];
      if (context_.is_always_within(position, extent)) continue;
      const NodeId is_inside =
          builder_.both(builder_.apply(Op::less_equal, {Builder::zero_i64, position}),
                        builder_.apply(Op::less, {position, extent}));
      position = builder_.select(is_inside, position, Builder::zero_i64);
    }
  }
  return take(context_, std::move(array), positions);
}

std::vector<NodeId> Evaluator::evaluate_positions(const Expr& expr, const Value& array) {
  const std::size_t count = expr.operands.size() - 1;
  blame(expr.span);
  std::vector<NodeId> extents;
  for (const Tensor& leaf : array.leaves) {
    if (leaf.rank() < count) {
      const char* hint = leaf.rank() == 0 ? "an array parameter is declared as 'x: f32[n]'" : "";
      throw Problem(formatted("{} cannot take {}", describe(context_, array),
                              count == 1 ? "an index" : formatted("{} indices", count)),
                    array.is_tuple() ? "a tuple's fields are 't.0', 't.1' and so on" : hint);
    }
    merge_extents(context_, extents, ir::Nodes(leaf.extents).first(count));
  }
  std::vector<NodeId> positions;
  for (std::size_t axis = 0; axis < count; ++axis) {
    context_.count_operation();
    positions.push_back(check_position(context_, evaluate_scalar(expr[axis + 1]), extents[axis]));
  }
  return positions;
}

std::size_t Evaluator::field_number(const Expr& expr, const Value& tuple) {
  blame(expr.span);
  std::size_t number = SIZE_MAX;
  std::from_chars(expr.span.data(), expr.span.data() + expr.span.size(), number);
  if (number >= tuple.fields().size()) {
    throw Problem(formatted("{} has no field {}", describe(context_, tuple), quote(expr.span)));
  }
  return number;
}

Value Evaluator::evaluate_chain(const Expr& expr) {
  Value value = evaluate(expr[0]);
  for (const Expr* link : std::span(expr.operands).subspan(1)) {
    if (link->op != Operator::logical_and && link->op != Operator::logical_or) {
      const Value right = evaluate(*link);
      value = apply_operator(link->op, value, right);
      continue;
    }
    blame(link->span);
    const bool is_and = link->op == Operator::logical_and;
    value = evaluate_where(tensor_of(value), [&](bool holds) {
      if (holds != is_and) return Value(holds ? Builder::always : Builder::never);
      Value right = evaluate((*link)[0]);
      require_bool(context_, tensor_of(right).element);
      return right;
    });
  }
  return value;
}

Value Evaluator::apply_operator(Operator op, const Value& left, const Value& right) {
  return Value(map_elements(
      context_, std::array{tensor_of(left), tensor_of(right)},
      [&](const std::vector<NodeId>& x) { return apply_binary(context_, op, x[0], x[1]); }));
}

Value Evaluator::evaluate_where(const Tensor& condition, const std::function<Value(bool)>& side) {
  require_bool(context_, condition.element);
  context_.count_operation();
  const Span location = context_.location;
  const auto run_side = [&](bool holds) {
    const NodeId test = holds ? condition.element : builder_.negation(condition.element);
    Value value;
    if (condition.rank() == 0) {
      const ir::Fault fault = context_.in_region(test, [&] { value = side(holds); });
      context_.raise(context_.only_if(test, fault));
      return value;
    }
    // The side may build arrays over the condition's own indices, so a variable stands in for it.
    const NodeId stand_in = builder_.fresh_variable(DType::boolean);
    const ir::Fault fault = context_.in_region(stand_in, [&] { value = side(holds); });
    ir::Substitution substitute(builder_, {{stand_in, test}});
    for (Tensor& leaf : value.leaves) {
      const ir::Fault both = context_.first_of(fault, leaf.fault);
      leaf.element = substitute(leaf.element);
      leaf.fault = {substitute(both.site), substitute(both.value)};
    }
    return value;
  };
  Value yes = run_side(true);
  const Value no = run_side(false);
  context_.location = location;
  return choose(context_, condition, std::move(yes), no);
}

Tensor Evaluator::tensor_of(const Value& value) const {
  if (!value.is_tuple()) return value.leaves[0];
  throw Problem("expected a number or an array, found " + describe(context_, value),
                "take a field, as in 't.0'");
}

NodeId Evaluator::evaluate_scalar(const Expr& expr) {
  const Value value = evaluate(expr);
  if (value.is_tuple() || value.leaves[0].rank() > 0) {
    throw Problem(
        "expected one value, found " + describe(context_, value),
        value.is_tuple()
            ? ""
            : "to work on each element, use 'where(c, a, b)' or '[x[at[i]] for i in 0..n]'");
  }
  return value.leaves[0].element;
}

Evaluator::Range Evaluator::evaluate_range(const Expr& expr) {
  const auto evaluate_bound = [&](const Expr& bound) {
    const NodeId value = evaluate_scalar(bound);
    require_integer(type_of(context_, value), "a range's bound");
    return value;
  };
  NodeId first = evaluate_bound(expr[1]);
  const NodeId end = evaluate_bound(expr[2]);
  const Type type{common_type(type_of(context_, first), type_of(context_, end)).dtype};
  first = promote(context_, first, type);
  return {first, extent_between(context_, first, promote(context_, end, type))};
}

void Evaluator::bind_counter(const Expr& name, const Range& range, NodeId index) {
  const NodeId steps = builder_.cast(builder_[range.first].type, index);
  frame_->slots[name.binding.index] = Value(builder_.apply(Op::add, {range.first, steps}));
}

}  // namespace vecc::frontend
