#include <algorithm>
#include <limits>

#include "frontend/lower/evaluator.hpp"
#include "frontend/lower/extents.hpp"
#include "frontend/lower/generics.hpp"
#include "frontend/lower/operators.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;

NodeId extreme_of(Builder& b, DType type, double sign) {
  const ir::Bits bits = ir::from_double(type, sign * std::numeric_limits<double>::infinity());
  const bool is_false = type == DType::boolean && sign < 0;
  return b.cast(computing_type(type), b.constant(type, is_false ? 0 : bits));
}

Span result_span(const Expr& body) {
  const bool has_statements = body.kind == Expr::Kind::block && !body.operands.empty();
  return has_statements ? result_span(*body.operands.back()) : body.span;
}

}  // namespace

DType Evaluator::type_named(const Expr& name) const {
  return name.binding.kind == Binding::Kind::type ? name.binding.type
                                                  : frame_->types[name.binding.index];
}

// A value with the layout, types and extents that `type` spells.
Value Evaluator::model_of(const TypeSyntax& type) {
  Value model(type.layout, {});
  for (const TypeSyntax::Leaf& leaf : type.leaves) {
    Tensor& tensor =
        model.leaves.emplace_back(Tensor{builder_.constant(type_named(*leaf.element), 0)});
    for (const Expr* dimension : leaf.dimensions)
      tensor.extents.push_back(to_extent(context_, evaluate_scalar(*dimension)));
  }
  builder_.spend(model.leaves.size());
  return model;
}

Evaluator::Hint Evaluator::hint_from(const Value& model) const {
  if (model.is_nothing()) return {};
  const DType type = builder_[model.leaves[0].element].type;
  const auto has_it = [&](const Tensor& leaf) { return builder_[leaf.element].type == type; };
  return std::ranges::all_of(model.leaves, has_it) ? Hint(type) : Hint();
}

Value Evaluator::evaluate_call(const Expr& expr, Hint hint) {
  const Binding& callee = expr[0].binding;
  const auto map_argument = [&](const Expr& argument, Hint expected, const auto& operation) {
    const Tensor operand = tensor_of(evaluate(argument, expected));
    return Value(map_elements(context_, {&operand, 1}, [&](const std::vector<NodeId>& x) {
      return operation(context_, x[0], type_named(callee.builtin != nullptr ? expr[1] : expr[0]));
    }));
  };
  if (callee.item == nullptr && callee.builtin == nullptr) {
    const DType type = type_named(expr[0]);
    return map_argument(expr[1], is_float(type) ? Hint(type) : Hint(), explicit_cast);
  }
  if (callee.builtin != nullptr) {
    switch (callee.builtin->kind) {
      case Builtin::Kind::where:
        return evaluate_where(tensor_of(evaluate(expr[1])),
                              [&](bool holds) { return evaluate(expr[holds ? 2 : 3], hint); });
      case Builtin::Kind::bitcast:
        return map_argument(expr[2], {}, bitcast);
      case Builtin::Kind::reduce:
        return evaluate_reduce(expr, hint);
      case Builtin::Kind::fold:
        return evaluate_fold(expr);
      case Builtin::Kind::lowest:
      case Builtin::Kind::highest: {
        const DType type = builder_[evaluate(expr[1]).leaves[0].element].type;
        return Value(
            extreme_of(builder_, type, callee.builtin->kind == Builtin::Kind::lowest ? -1 : 1));
      }
      default:
        break;
    }
  }
  std::vector<Value> arguments;
  for (std::size_t i = 1; i < expr.operands.size(); ++i) {
    Hint expected;
    if (callee.item != nullptr) {
      const auto& leaves = callee.item->parameters[i - 1].type->leaves;
      const Binding& declared = leaves[0].element->binding;
      if (leaves.size() == 1 && declared.kind == Binding::Kind::type) expected = declared.type;
    }
    arguments.push_back(evaluate(expr[i], expected));
  }
  blame(expr.span);
  return call(callee, std::move(arguments), hint);
}

Value Evaluator::call(const Binding& callee, std::vector<Value> arguments, Hint hint) {
  if (callee.item != nullptr) {
    return callee.item->is_reduction() ? call_reduction(*callee.item, arguments[0], hint)
                                       : call_function(*callee.item, std::move(arguments), hint);
  }
  if (callee.builtin->kind >= Builtin::Kind::where)
    throw Problem(quote(callee.builtin->name) + " is not an operator");
  std::vector<Tensor> operands;
  operands.reserve(arguments.size());
  for (const Value& argument : arguments) operands.push_back(tensor_of(argument));
  return Value(map_elements(context_, operands, [&](std::vector<NodeId> elements) {
    return apply_math(context_, *callee.builtin, std::move(elements));
  }));
}

// Axes before a parameter's own are mapped over, as they are in a call from outside.
Value Evaluator::call_function(const Item& item, std::vector<Value> arguments, Hint hint) {
  std::vector<NodeId> outer;
  std::vector<Tensor*> mapped;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const TypeSyntax& declared = *item.parameters[i].type;
    const auto has_axes = [](const Tensor& given, const TypeSyntax::Leaf& leaf) {
      return given.rank() >= leaf.dimensions.size();
    };
    if (arguments[i].layout != declared.layout ||
        !std::ranges::equal(arguments[i].leaves, declared.leaves, has_axes)) {
      throw Problem(formatted("the parameter {} of {} is {}, but is given {}",
                              quote(item.parameters[i].name), quote(item.name),
                              quote(declared.span), describe(context_, arguments[i])));
    }
    for (std::size_t j = 0; j < declared.leaves.size(); ++j) {
      Tensor& given = arguments[i].leaves[j];
      const std::size_t extra = given.rank() - declared.leaves[j].dimensions.size();
      merge_extents(context_, outer, ir::Nodes(given.extents).first(extra));
      if (extra > 0) mapped.push_back(&given);
    }
  }
  std::vector<Type> inferred;
  std::vector<DType> types;
  for (std::size_t i = 0; i < item.type_parameters.size(); ++i) {
    builder_.spend(arguments.size());
    inferred.push_back(infer_type(context_, item, i, arguments, hint));
    types.push_back(inferred.back().dtype);
  }
  Value result = tabulate(context_, outer, [&](ir::Nodes indices) {
    for (Tensor* argument : mapped) *argument = take(context_, *argument, indices);
    return inline_call(item, types, std::move(arguments));
  });
  for (std::size_t i = 0; i < result.leaves.size(); ++i) {
    const Binding& declared = item.result->leaves[i].element->binding;
    if (declared.kind == Binding::Kind::type_parameter && inferred[declared.index].open) {
      result.leaves[i].element = promote(context_, result.leaves[i].element, open_float);
    }
  }
  return result;
}

// A reduction collapses the first axis, so here it is the later ones that are mapped over.
Value Evaluator::call_reduction(const Item& first_overload, const Value& argument, Hint hint) {
  Tensor array = tensor_of(argument);
  if (array.rank() == 0) {
    throw Problem(formatted("{} needs an array, but is given {}", quote(first_overload.name),
                            describe(context_, argument)),
                  "a parameter that is a whole row is declared as 'x: f32[n]'");
  }
  const Type given = type_of(context_, array.element);
  const DType type =
      given == open_float && hint && is_float(*hint) ? computing_type(*hint) : given.dtype;
  array.element = promote(context_, array.element, {type});

  const Item* item = &first_overload;
  while (item != nullptr && !std::ranges::contains(item->type_parameters[0].allowed, type))
    item = item->next_overload;
  if (item == nullptr) {
    throw Problem(formatted("{} needs bools, but is given {}", quote(first_overload.name),
                            describe(context_, argument)),
                  "compare them, as in 'x != 0'");
  }
  Value result = tabulate(context_, ir::Nodes(array.extents).subspan(1), [&](ir::Nodes indices) {
    return inline_call(*item, {type}, {Value(take(context_, array, indices, 1))});
  });
  const bool scans = result.leaves[0].rank() == array.rank();
  if (scans) result = with_axis_first(context_, std::move(result), array.rank() - 1);
  NodeId& element = result.leaves[0].element;
  if (is_float(builder_[element].type) && (given.open || !is_float(type)))
    element = promote(context_, element, open_float);
  return result;
}

Value Evaluator::in_frame(const Item& item, std::vector<DType> types,
                          const std::function<Value()>& body) {
  context_.count_operation();
  builder_.spend(item.slot_count);
  if (!item.is_prelude && ++call_depth_ > max_nesting + 1) {
    throw fatal_problem(formatted("nesting is over {} deep after inlining", max_nesting));
  }
  Frame frame{&item, std::move(types), std::vector<Value>(item.slot_count)};
  Frame* const caller = std::exchange(frame_, &frame);
  const Span location = context_.location;
  const bool was_fast = builder_.fast;
  builder_.fast = item.is_fast || (item.is_prelude && was_fast);
  Value result;
  context_.raise(context_.in_region(Builder::always, [&] { result = body(); }));
  builder_.fast = was_fast;
  context_.location = location;
  frame_ = caller;
  if (!item.is_prelude) --call_depth_;
  return result;
}

Value Evaluator::inline_call(const Item& item, const std::vector<DType>& types,
                             std::vector<Value> arguments) {
  return in_frame(item, types, [&] {
    bind_arguments(std::move(arguments));
    return run_body();
  });
}

void Evaluator::bind_arguments(std::vector<Value> arguments) {
  const Item& item = *frame_->item;
  const Span call = context_.location;
  const auto bind = [&](std::size_t i) {
    const Value model = model_of(*item.parameters[i].type);
    context_.location = call;
    try {
      frame_->slots[i] = convert_like(context_, arguments[i], model);
    } catch (Problem& problem) {
      problem.message += formatted(" for the parameter {} of {}", quote(item.parameters[i].name),
                                   quote(item.name));
      throw;
    }
  };
  // Dimensions come first: from the parameters that are numbers, then from the first array of each.
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!item.parameters[i].is_dimension) continue;
    bind(i);
    NodeId& length = frame_->slots[i].leaves[0].element;
    if (!context_.is_at_least_here(length, 0)) {
      context_.raise_if(builder_.is_negative(length), "the dimension {} is negative", length);
    }
    length = length_of(context_, length);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& leaves = item.parameters[i].type->leaves;
    for (std::size_t j = 0; j < leaves.size(); ++j) {
      for (std::size_t axis = 0; axis < leaves[j].dimensions.size(); ++axis) {
        const Binding& name = leaves[j].dimensions[axis]->binding;
        if (name.kind != Binding::Kind::local || !frame_->slots[name.index].is_nothing()) continue;
        frame_->slots[name.index] =
            Value(length_of(context_, arguments[i].leaves[j].extents[axis]));
      }
    }
    if (!item.parameters[i].is_dimension) bind(i);
  }
}

Value Evaluator::convert_result(const Expr& expr, Value value) {
  blame(result_span(expr));
  return convert_like(context_, std::move(value), frame_->result_model);
}

Value Evaluator::run_body() {
  const Item& item = *frame_->item;
  if (item.result == nullptr) return evaluate(*item.body);
  frame_->result_model = model_of(*item.result);
  Value result = evaluate_any(*item.body, hint_from(frame_->result_model));
  if (result.is_nothing() && !frame_->has_left) {
    blame(item.body->span.substr(item.body->span.size() - 1));
    throw Problem(quote(item.name) + " can end without a result",
                  "end the body with an expression, with no ';' after it");
  }
  if (!frame_->has_left) result = convert_result(*item.body, std::move(result));
  for (std::vector<Exit>& exits = frame_->body.exits; !exits.empty(); exits.pop_back()) {
    const Exit& exit = exits.back();
    result =
        result.is_nothing() ? exit.result : choose(context_, {exit.reached}, exit.result, result);
  }
  return result;
}

Value Evaluator::constant_value(const Item& item) {
  auto known = constants_.find(&item);
  if (known == constants_.end()) {
    const Flow flow = std::exchange(context_.flow, {});
    Value value = in_frame(item, {}, [&] { return run_body(); });
    known =
        constants_.try_emplace(&item, std::move(value), std::exchange(context_.flow, flow).fault)
            .first;
  }
  context_.raise(known->second.second);
  return known->second.first;
}

}  // namespace vecc::frontend
