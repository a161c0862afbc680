#include "frontend/ir/linear.hpp"

#include "frontend/ir/scalar.hpp"

namespace vecc::ir {
namespace {

// Running out of fuel leaves a node as a term, which is still correct.
Linear expand(const Graph& graph, NodeId id, int& fuel) {
  if (const auto value = integer_constant(graph, id)) return {*value};
  const Node& node = graph[id];
  if (node.type != DType::i64 || --fuel < 0) return linear_term(id);
  const auto operand = [&](std::size_t i) { return expand(graph, node.operands[i], fuel); };
  if (node.op == Op::add || node.op == Op::subtract) {
    const Linear left = operand(0);
    return left.plus(operand(1), node.op == Op::add ? 1 : -1);
  }
  if (node.op == Op::negate) return Linear{}.minus(operand(0));
  if (node.op == Op::multiply) {
    if (const auto factor = integer_constant(graph, node.operands[1])) {
      return Linear{}.plus(operand(0), *factor);
    }
  }
  return linear_term(id);
}

}  // namespace

Linear Linear::plus(const Linear& other, std::int64_t factor) const {
  Linear sum = *this;
  sum.overflowed |= other.overflowed;
  const auto accumulate = [&](std::int64_t& total, std::int64_t value) {
    sum.overflowed |= __builtin_mul_overflow(value, factor, &value);
    sum.overflowed |= __builtin_add_overflow(total, value, &total);
    sum.overflowed |= total == INT64_MIN;  // So that every coefficient can be negated.
  };
  accumulate(sum.constant, other.constant);
  for (const auto& [id, coefficient] : other.terms) {
    accumulate(sum.terms[id], coefficient);
    if (sum.terms[id] == 0) sum.terms.erase(id);
  }
  return sum;
}

Linear linear_form(const Graph& graph, NodeId id) {
  int fuel = 48;
  const Linear form = expand(graph, id, fuel);
  return form.overflowed ? linear_term(id) : form;
}

std::optional<std::int64_t> integer_constant(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.op != Op::constant || node.open || is_float(node.type)) return std::nullopt;
  const std::int64_t value = to_integer(node.type, node.payload);
  return node.type == DType::u64 && value < 0 ? std::nullopt : std::optional(value);
}

std::optional<std::int64_t> constant_divisor(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.op != Op::divide && node.op != Op::shift_right) return std::nullopt;
  const auto value = integer_constant(graph, node.operands[1]);
  if (!value || *value <= 0) return std::nullopt;
  if (node.op == Op::divide) return value;
  if (*value >= width_of(node.type) - 1) return std::nullopt;
  return std::int64_t{1} << *value;
}

NodeId without_clamp(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  return node.op == Op::max && integer_constant(graph, node.operands[1]) == 0 ? node.operands[0]
                                                                              : id;
}

}  // namespace vecc::ir
