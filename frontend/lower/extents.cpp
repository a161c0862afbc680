#include "frontend/lower/extents.hpp"

#include <algorithm>

#include "frontend/ir/linear.hpp"
#include "frontend/ir/walk.hpp"
#include "frontend/lower/types.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

// Whether `gap`, which is end - first in an i64, can have the wrong sign.
bool may_wrap(Context& context, NodeId first, NodeId end, NodeId gap) {
  Builder& b = context.builder;
  if (b.bits_of(first) && b.bits_of(end)) return true;
  if (size_of(b[first].type) < 8 || first == Builder::zero_i64) return false;
  const bool is_tame = b[first].type == DType::i64 &&
                       context.is_always_at_least(first, INT32_MIN) &&
                       context.is_always_at_least(end, 0);
  return !is_tame && b.depends_on_data(to_extent(context, gap));
}

std::string describe_extent(const Context& context, NodeId extent, int depth);

std::string describe_term(const Context& context, NodeId id, int depth) {
  const ir::Graph& graph = context.builder.graph();
  const ir::Node& node = graph[id];
  const auto operand = [&](std::size_t i) {
    const std::string text = describe_extent(context, node.operands[i], depth + 1);
    return text.contains(' ') ? "(" + text + ")" : text;
  };
  if (node.op == Op::dimension) return context.dimensions[node.payload].name;
  if (depth > 1) return "?";
  if (const auto divisor = ir::constant_divisor(graph, id))
    return formatted("{} // {}", operand(0), *divisor);
  return node.op == Op::multiply ? operand(0) + " * " + operand(1) : "?";
}

std::string describe_extent(const Context& context, NodeId extent, int depth) {
  const ir::Linear form = ir::linear_form(context.builder.graph(), extent);
  std::string text;
  const auto append = [&](std::int64_t coefficient, const std::string& term) {
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    std::string number = std::to_string(coefficient);
    if (!text.empty() && coefficient < 0) number.erase(0, 1);
    text += term.empty() || number != "1" ? number + (term.empty() ? "" : " * ") + term : term;
  };
  for (const auto& [id, coefficient] : form.terms)
    append(coefficient, describe_term(context, id, depth));
  if (form.constant != 0 || text.empty()) append(form.constant, "");
  return text;
}

}  // namespace

NodeId to_extent(Context& context, NodeId length) {
  Builder& b = context.builder;
  require_integer(type_of(context, length), "a dimension");
  length = promote(context, length, {DType::i64});
  if (const auto it = context.extent_of_length.find(length); it != context.extent_of_length.end())
    return it->second;
  ir::Linear form = ir::linear_form(b.graph(), length);
  if (form.terms.empty()) return b.integer(std::max<std::int64_t>(form.constant, 0));
  // max(e, 0) - c is empty wherever e - c is.
  if (form.terms.size() == 1 && form.terms.begin()->second == 1 && form.constant <= 0) {
    const NodeId unclamped = ir::without_clamp(b.graph(), form.terms.begin()->first);
    const ir::Linear simpler = ir::linear_form(b.graph(), unclamped).plus({form.constant});
    if (!simpler.overflowed && (form.constant == 0 || !b.depends_on_data(unclamped)))
      form = simpler;
  }
  NodeId sum = Builder::zero_i64;
  for (const auto& [id, coefficient] : form.terms) {
    sum = coefficient == -1
              ? b.apply(Op::subtract, {sum, id})
              : b.apply(Op::add, {sum, b.apply(Op::multiply, {id, b.integer(coefficient)})});
  }
  return b.apply(Op::add, {sum, b.integer(form.constant)});
}

NodeId extent_between(Context& context, NodeId first, NodeId end) {
  Builder& b = context.builder;
  const NodeId gap = b.apply(Op::subtract, {b.cast(DType::i64, end), b.cast(DType::i64, first)});
  if (!may_wrap(context, first, end, gap)) return to_extent(context, gap);
  const NodeId saturated = b.select(b.is_negative(gap), b.integer(INT64_MAX), gap);
  return b.select(b.apply(Op::less, {first, end}), saturated, Builder::zero_i64);
}

NodeId length_of(Context& context, NodeId extent) {
  const NodeId length = context.is_always_at_least(extent, 0)
                            ? extent
                            : context.builder.apply(Op::max, {extent, Builder::zero_i64});
  context.extent_of_length[length] = extent;
  return length;
}

NodeId extent_on_this_path(Context& context, NodeId extent) {
  Builder& b = context.builder;
  if (!b.depends_on_data(extent)) return extent;
  // Conditions on other variables are left out, or a reduction that could run once would not.
  const ir::Graph& graph = b.graph();
  NodeId guard = Builder::always;
  ir::walk(graph, {context.running()}, [&](NodeId id) {
    b.spend(1);
    if (!std::ranges::includes(graph.free_variables(extent), graph.free_variables(id))) {
      return graph[id].op == Op::bit_and;
    }
    guard = b.both(guard, id);
    return false;
  });
  return b.select(guard, extent, Builder::zero_i64);
}

std::string describe(const Context& context, ir::Nodes extents) {
  std::string text;
  for (const NodeId extent : extents)
    text += (text.empty() ? "[" : ", ") + describe_extent(context, extent, 0);
  return text.empty() ? text : text + "]";
}

}  // namespace vecc::frontend
