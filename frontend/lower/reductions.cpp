// `reduce` and `scan`, and the `_fold` and `_scan` on which the prelude builds the others.

#include <algorithm>

#include "frontend/check/builtins.hpp"
#include "frontend/ir/finish.hpp"
#include "frontend/ir/inner_scans.hpp"
#include "frontend/ir/linear.hpp"
#include "frontend/ir/nests.hpp"
#include "frontend/lower/evaluator.hpp"
#include "frontend/lower/extents.hpp"
#include "frontend/lower/prefixes.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

// A reduction this short is cheaper as straight code than as a loop or a phase.
constexpr std::int64_t max_unrolled_length = 8;
static_assert(max_unrolled_length <= ir::max_partial_elements);

void append(std::vector<NodeId>& nodes, const ir::Fault& fault) {
  nodes.insert(nodes.end(), {fault.site, fault.value});
}

Round round_of(Context& context, const Value& items) {
  const NodeId index = context.builder.fresh_index(items.leaves[0].extents[0]);
  return {index,
          context.in_region(Builder::always, [&] { take(context, items, {&index, 1}); }).site};
}

}  // namespace

Value Evaluator::combine(const Binding& op, const Value& state, Value other) {
  return convert_like(context_, call(op, {state, std::move(other)}), state);
}

Value Evaluator::evaluate_reduce(const Expr& expr, Hint hint) {
  const Builtin& builtin = *expr[0].binding.builtin;
  const Binding& op = expr[1].binding;
  const Value identity = evaluate(expr[2]);
  const Value items = evaluate(expr[3]);
  // A scalar state reduces each column on its own. A state with arrays takes whole rows.
  const bool takes_rows =
      std::ranges::any_of(identity.leaves, [](const Tensor& leaf) { return leaf.rank() > 0; });
  std::vector<NodeId> extents;
  for (const Tensor& leaf : items.leaves) {
    if (leaf.rank() == 0)
      throw Problem(quote(builtin.name) + " needs an array, but is given " +
                    describe(context_, items));
    merge_extents(context_, extents, ir::Nodes(leaf.extents).first(takes_rows ? 1 : leaf.rank()));
  }
  const Value result = tabulate(context_, ir::Nodes(extents).subspan(1), [&](ir::Nodes indices) {
    Value column = items;
    for (Tensor& leaf : column.leaves) leaf = take(context_, leaf, indices, 1);

    // The state has the types that the operator gives, which a trial call finds.
    blame(expr[1].span);
    Value model;
    context_.in_region(Builder::always, [&] {
      const NodeId index = builder_.fresh_index(extents[0]);
      model = call(op, {identity, take(context_, column, {&index, 1})}, hint);
    });
    for (Tensor& leaf : model.leaves) leaf.element = settle(context_, leaf.element);
    blame(expr[2].span);
    const Value start = in_cells(convert_like(context_, identity, model));

    blame(expr[1].span);
    const Folding folding{&op,
                          nullptr,
                          &op,
                          start,
                          start,
                          op.item != nullptr ? op.item->is_commutative
                                             : op.builtin->kind == Builtin::Kind::number_math,
                          builtin.scans};
    // Even where it never merges, the operator must take two of its own results.
    context_.in_region(Builder::always, [&] { combine(op, start, start); });
    if (laws_ != nullptr) note_law(expr, folding, column);
    return fold(folding, column);
  });
  return builtin.scans ? with_axis_first(context_, result, extents.size() - 1) : result;
}

Value Evaluator::evaluate_fold(const Expr& expr) {
  const Folding folding{&expr[1].binding,
                        &expr[2].binding,
                        &expr[3].binding,
                        evaluate(expr[4]),
                        evaluate(expr[5]),
                        true,
                        expr[0].binding.builtin->scans};
  const Value items = evaluate(expr[6]);
  std::vector<NodeId> key = to_cells(context_, Value::tuple({folding.start, folding.identity}));
  key.push_back(extent_on_this_path(context_, items.leaves[0].extents[0]));
  key.push_back(builder_.fast ? Builder::always : Builder::never);
  for (const Tensor& leaf : items.leaves) {
    key.push_back(leaf.element);
    append(key, leaf.fault);
  }
  const auto [entry, is_new] = folds_.try_emplace({&expr, key});
  auto& [value, fault] = entry->second;
  if (is_new) {
    Value result;
    fault = context_.in_region(Builder::always, [&] { result = fold(folding, items); });
    value = std::move(result);
  }
  context_.raise(fault);
  return value;
}

Value Evaluator::fold_unrolled(const Folding& folding, const Value& items, std::int64_t length) {
  Value partial = folding.start;
  for (std::int64_t i = 0; i < length; ++i) {
    const NodeId position = builder_.integer(i);
    partial = in_cells(combine(*folding.step, partial, take(context_, items, {&position, 1})));
  }
  return folding.close == nullptr
             ? partial
             : convert_like(context_, call(*folding.close, {partial}), folding.identity);
}

Value Evaluator::fold(const Folding& folding, const Value& items) {
  const NodeId extent = items.leaves[0].extents[0];
  const std::int64_t length = ir::integer_constant(builder_.graph(), extent).value_or(0);
  if (length > 0 && length <= max_unrolled_length) {
    if (!folding.scans) return fold_unrolled(folding, items, length);
    std::vector<Value> totals;
    for (std::int64_t end = 1; end <= length; ++end)
      totals.push_back(fold_unrolled(folding, items, end));
    return stack(context_, std::move(totals));
  }
  const ir::Graph& graph = builder_.graph();
  const Prefixes prefixes = [&](ir::Nodes last) {
    return fold_prefix(folding, items, builder_.apply(Op::add, {last[0], builder_.integer(1)}));
  };
  if (folding.scans) {
    return ir::is_formula(graph, extent)
               ? tabulate(context_, {&extent, 1}, prefixes)
               : tabulate_scan(context_, round_of(context_, items), {}, prefixes);
  }

  // Reductions that differ only in where they end are the elements of one scan.
  const std::optional<NodeId> end = ir::prefix_end(graph, extent);
  const bool is_one_already = end && ir::is_array_axis(graph, *end);
  if (!graph.free_variables(extent).empty() && !is_one_already) {
    const auto scan = LongerScan::make(context_, round_of(context_, items), {}, prefixes);
    if (scan && !scan->shares_a_variable_with(graph, extent)) {
      const NodeId has_items = builder_.apply(Op::less, {Builder::zero_i64, extent});
      const NodeId last = builder_.apply(Op::subtract, {extent, builder_.integer(1)});
      Value total;
      context_.raise(context_.only_if(
          has_items, context_.in_region(has_items, [&] { total = scan->at(context_, last); })));
      return choose(context_, {has_items}, total, folding.identity);
    }
  }
  return fold_prefix(folding, items, end ? extent : extent_on_this_path(context_, extent));
}

Value Evaluator::fold_prefix(const Folding& folding, const Value& items, NodeId length) {
  Builder& b = builder_;
  const NodeId index = b.fresh_index(length);
  std::vector<NodeId> start = to_cells(context_, folding.start);
  std::vector<NodeId> identity = to_cells(context_, folding.identity);
  std::vector<NodeId> partial = b.fresh_variables(start);
  std::vector<NodeId> left = b.fresh_variables(identity);
  std::vector<NodeId> right = b.fresh_variables(identity);
  const Value partial_value = from_cells(context_, folding.start, partial);

  std::vector<NodeId> step;
  std::vector<NodeId> merge;
  const NodeId has_items = b.apply(Op::less, {Builder::zero_i64, items.leaves[0].extents[0]});
  const ir::Fault step_fault = context_.in_region(has_items, [&] {
    step = to_cells(context_,
                    combine(*folding.step, partial_value, take(context_, items, {&index, 1})));
  });
  const ir::Fault merge_fault = context_.in_region(Builder::always, [&] {
    const Value total = from_cells(context_, folding.identity, left);
    merge = to_cells(context_,
                     combine(*folding.merge, total, from_cells(context_, folding.identity, right)));
  });
  std::vector<NodeId> close = partial;
  if (folding.close != nullptr) {
    close = to_cells(
        context_, convert_like(context_, call(*folding.close, {partial_value}), folding.identity));
  }

  // A fault travels as two more values of the state.
  const bool carries_fault = can_fault(step_fault) || can_fault(merge_fault);
  if (carries_fault) {
    const auto add_variables = [&](std::vector<NodeId>& variables) {
      const ir::Fault fault{b.fresh_variable(DType::i32), b.fresh_variable(DType::i64)};
      append(variables, fault);
      return fault;
    };
    const ir::Fault so_far = add_variables(partial);
    const ir::Fault on_left = add_variables(left);
    append(start, no_fault);
    append(step, context_.first_of(so_far, step_fault));
    append(close, so_far);
    append(identity, no_fault);
    append(merge, context_.first_of(context_.first_of(on_left, add_variables(right)), merge_fault));
  }
  const std::vector<NodeId> totals =
      ir::make_fold(b, {index, folding.commutative, partial, start, step, close, left, right,
                        identity, merge, carries_fault});
  if (carries_fault) context_.raise({totals[totals.size() - 2], totals.back()});
  return from_cells(context_, folding.identity, totals);
}

void Evaluator::note_law(const Expr& expr, const Folding& folding, const Value& items) {
  const Flow flow = std::exchange(context_.flow, {});
  ReduceLaw law{expr[1].span, expr[2].span, folding.commutative};
  law.identity = to_cells(context_, folding.identity);
  law.left = builder_.fresh_variables(law.identity);
  law.right = builder_.fresh_variables(law.identity);
  law.combined =
      to_cells(context_, combine(*folding.merge, from_cells(context_, folding.identity, law.left),
                                 from_cells(context_, folding.identity, law.right)));
  law.fault_site = std::exchange(context_.flow, {}).fault.site;
  law.index = builder_.fresh_index(items.leaves[0].extents[0]);
  const Value item = take(context_, items, {&law.index, 1});
  for (const Tensor& leaf : item.leaves) append_cells(context_, Value(leaf), law.item);
  context_.flow = flow;
  // An operator may spread a scalar item over an array state. Such an item is no sample of a state.
  if (law.item.size() != law.identity.size()) return;
  for (std::size_t i = 0; i < law.item.size(); ++i) {
    law.item[i] = explicit_cast(context_, law.item[i], builder_[law.identity[i]].type);
  }
  laws_->push_back(std::move(law));
}

}  // namespace vecc::frontend
