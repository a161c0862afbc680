// A function as the runtime calls it: its parameters become inputs, and its result stores.

#include <algorithm>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/linear.hpp"
#include "frontend/ir/walk.hpp"
#include "frontend/lower/evaluator.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using detail::Extent;
using ir::Op;

Extent::Kind term_for(Operator op) {
  if (op == Operator::add) return Extent::Kind::add;
  if (op == Operator::subtract) return Extent::Kind::subtract;
  return op == Operator::multiply ? Extent::Kind::multiply : Extent::Kind::floor_divide;
}

void add_to_store(Context& context, std::vector<ir::Store>& stores, int operand,
                  const Tensor& output) {
  const std::vector<NodeId> indices = axis_indices(context, output.extents);
  context.builder.spend(stores.size());
  auto store = std::ranges::find(stores, indices, &ir::Store::indices);
  if (store == stores.end()) store = stores.insert(store, {indices, {}, {}, {}});
  store->operands.push_back(operand);
  store->values.push_back(output.element);
  if (can_fault(output.fault))
    store->fault = context.first_of(store->fault.value_or(no_fault), output.fault);
}

/// Whether a short result is reductions with work in common, as the components of a force have the
/// distance. Side by side in one phase they do that once.
bool has_reductions_to_join(Context& context, const Tensor& output) {
  constexpr std::int64_t most_elements = 8;
  const ir::Graph& graph = context.builder.graph();
  const std::int64_t length =
      output.rank() == 1 ? ir::integer_constant(graph, output.extents[0]).value_or(0) : 0;
  if (length < 2 || length > most_elements || can_fault(output.fault)) return false;
  const NodeId element = axis_indices(context, output.extents)[0];
  bool found = false;
  ir::walk(graph, {output.element}, [&](NodeId id) {
    if (graph[id].op != Op::fold || !graph.uses(id, element)) return graph.uses(id, element);
    const ir::Fold fold = graph.fold(id);
    if (graph.uses(graph.length_of(id), element)) return false;
    ir::walk(graph, {fold.step.begin(), fold.step.end()}, [&](NodeId part) {
      if (graph.uses(part, element)) return true;
      found |= graph.uses(part, fold.index) && is_float(graph[part].type) &&
               graph[part].op != Op::load && graph[part].op != Op::cast;
      return false;
    });
    return false;
  });
  return found;
}

}  // namespace

// From the syntax, since the nodes for a floor division are not a formula.
void Evaluator::append_formula(const Expr& expr, Extent& formula) {
  if (expr.kind == Kind::unary) {
    formula.terms.push_back({Extent::Kind::constant, 0});
    append_formula(expr[0], formula);
    formula.terms.push_back({Extent::Kind::subtract});
  } else if (expr.kind == Kind::chain || expr.kind == Kind::link) {
    for (const Expr* operand : expr.operands) append_formula(*operand, formula);
    if (expr.kind == Kind::link) formula.terms.push_back({term_for(expr.op)});
  } else {
    const NodeId value = convert(context_, evaluate_scalar(expr), DType::i64);
    const Extent term = ir::formula_of(builder_.graph(), value);
    if (term.terms.size() != 1) throw Problem("a constant in a dimension cannot come from a loop");
    formula.terms.push_back(term.terms[0]);
  }
}

void Evaluator::declare_operands(ir::Function& function) {
  const Item& item = *frame_->item;
  detail::Signature& signature = function.signature;
  std::unordered_map<std::size_t, std::size_t> dimension_of_slot;
  for (const Expr* name : item.dimensions) {
    const std::size_t dimension = context_.dimensions.size();
    dimension_of_slot[name->binding.index] = dimension;
    frame_->slots[name->binding.index] = Value(builder_.leaf(Op::dimension, DType::i64, dimension));
    context_.dimensions.push_back({std::string(name->span)});
  }
  const auto declare = [&](const TypeSyntax& type, bool is_input) {
    Value value = model_of(type);
    for (std::size_t i = 0; i < type.leaves.size(); ++i) {
      Tensor& tensor = value.leaves[i];
      detail::Signature::Operand operand{type.leaves[i].label, builder_[tensor.element].type, {}};
      for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
        const Expr& dimension = *type.leaves[i].dimensions[axis];
        Extent& formula = operand.core.emplace_back();
        append_formula(dimension, formula);
        const auto constant = formula.evaluate({});
        if (constant) formula.terms = {{Extent::Kind::constant, *constant}};
        blame(dimension.span);
        if (constant.value_or(0) < 0)
          throw Problem(formatted("the dimension {} is negative", *constant));
      }
      if (is_input) {
        tensor.element =
            builder_.make({tensor.rank() == 0 ? Op::argument : Op::load, operand.type, false,
                           signature.operands.size(), axis_indices(context_, tensor.extents)});
      }
      function.extents.push_back(tensor.extents);
      signature.operands.push_back(std::move(operand));
    }
    return value;
  };
  for (std::size_t i = 0; i < item.parameters.size(); ++i) {
    Value argument = declare(*item.parameters[i].type, true);
    if (item.parameters[i].is_dimension) {
      context_.dimensions[dimension_of_slot[i]].input = signature.input_count;
    } else {
      frame_->slots[i] = std::move(argument);
    }
    signature.input_count = static_cast<int>(signature.operands.size());
  }
  declare(*item.result, false);
  // The runtime works out these dimensions first, and fails the call if it cannot.
  context_.flow.fault = no_fault;
}

ir::Function Evaluator::lower_function(const Item& item, std::span<const DType> types) {
  ir::Function function;
  detail::Signature& signature = function.signature;
  signature.name = item.name;
  signature.types.assign(types.begin(), types.end());
  const Value result = in_frame(item, signature.types, [&] {
    declare_operands(function);
    Value outputs = run_body();
    for (Tensor& output : outputs.leaves) {
      if (!has_reductions_to_join(context_, output)) continue;
      output = from_cells(context_, Value(output), to_cells(context_, Value(output))).leaves[0];
    }
    return outputs;
  });
  function.stores.emplace_back();
  if (can_fault(context_.flow.fault)) function.stores[0].fault = context_.flow.fault;
  int operand = signature.input_count;
  for (const Tensor& output : result.leaves)
    add_to_store(context_, function.stores, operand++, output);
  signature.dimensions = context_.dimensions;
  signature.fault_sites = context_.fault_sites;
  return function;
}

}  // namespace vecc::frontend
