#include "frontend/ir/simplify.hpp"

#include <array>
#include <utility>

namespace vecc::ir {
namespace {

using Simpler = std::optional<NodeId>;

bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::bit_and || op == Op::bit_or ||
         op == Op::bit_xor || op == Op::equal || op == Op::min || op == Op::max;
}

Simpler fold_constants(Builder& b, const Node& node) {
  std::array<Bits, 3> values{};
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const auto bits = b.bits_of(node.operands[i]);
    if (!bits) return std::nullopt;
    values[i] = *bits;
  }
  return b.leaf(Op::constant, node.type,
                compute(node.op, node.type, b[node.operands[0]].type, values),
                node.open && is_float(node.type));
}

Simpler simplify_select(Builder& b, Node& node) {
  NodeId& condition = node.operands[0];
  NodeId& yes = node.operands[1];
  NodeId& no = node.operands[2];
  if (b[condition].op == Op::bit_not) {
    condition = b[condition].operands[0];
    std::swap(yes, no);
  }
  if (b[yes].op == Op::select && b[yes].operands[0] == condition) yes = b[yes].operands[1];
  if (b[no].op == Op::select && b[no].operands[0] == condition) no = b[no].operands[2];
  if (condition == Builder::always || yes == no) return yes;
  if (condition == Builder::never) return no;
  if (no == Builder::never) return b.both(condition, yes);
  if (yes == Builder::always) return b.either(condition, no);
  if (yes == Builder::never) return b.both(b.negation(condition), no);
  if (no == Builder::always) return b.either(b.negation(condition), yes);
  return std::nullopt;
}

Simpler simplify_cast(Builder& b, const Node& node) {
  const Node& inner = b[node.operands[0]];
  if (inner.type == node.type && inner.open == node.open) return node.operands[0];
  if (inner.op != Op::cast || inner.open) return std::nullopt;
  const DType original = b[inner.operands[0]].type;
  // Through a float an integer saturates, where directly it would wrap.
  const bool saturates = !is_float(original) && is_float(inner.type) && !is_float(node.type);
  if (saturates || !converts_losslessly(original, inner.type)) return std::nullopt;
  return b.cast(node.type, inner.operands[0], node.open);
}

Simpler simplify_same_operands(Builder& b, Op op, NodeId x) {
  switch (op) {
    case Op::bit_and:
    case Op::bit_or:
    case Op::min:
    case Op::max:
      return x;
    case Op::subtract:
    case Op::bit_xor:
      return b.like(x, 0);
    case Op::equal:
    case Op::less_equal:
      return Builder::always;
    case Op::less:
      return Builder::never;
    default:
      return std::nullopt;
  }
}

Simpler simplify_constant_operand(Builder& b, Op op, NodeId x, NodeId y) {
  const Node& left = b[x];
  const Bits value = b[y].payload;
  const Bits ones = wrap(left.type, ~Bits{0});
  const auto is_constant = [&](std::size_t i) { return b.bits_of(left.operands[i]).has_value(); };
  if (op == Op::subtract) return b.apply(Op::add, {x, b.apply(Op::negate, {y})});
  if (op == Op::add && left.op == Op::add && is_constant(1)) {
    return b.apply(Op::add, {left.operands[0], b.apply(Op::add, {left.operands[1], y})});
  }
  if (op == Op::equal && left.op == Op::select && is_constant(1) && is_constant(2)) {
    return b.select(left.operands[0], b.apply(op, {left.operands[1], y}),
                    b.apply(op, {left.operands[2], y}));
  }
  if (value == 0 && (op == Op::add || op == Op::bit_or || op == Op::bit_xor ||
                     op == Op::shift_left || op == Op::shift_right)) {
    return x;
  }
  if (value == 0 && (op == Op::multiply || op == Op::bit_and)) return y;
  if (value == 1 && (op == Op::multiply || op == Op::divide)) return x;
  if (value == ones && op == Op::bit_and) return x;
  if (value == ones && op == Op::bit_or) return y;
  return std::nullopt;
}

Simpler simplify_binary(Builder& b, Node& node) {
  NodeId& x = node.operands[0];
  NodeId& y = node.operands[1];
  const auto order = [&](NodeId id) { return std::pair(b[id].op == Op::constant, id); };
  if (commutes(node.op) && order(y) < order(x)) std::swap(x, y);
  const DType type = b[x].type;
  if (is_float(type)) {
    const bool scales = node.op == Op::multiply || node.op == Op::divide;
    return scales && b.bits_of(y) == from_double(type, 1) ? Simpler(x) : std::nullopt;
  }
  if (node.open && is_integer(type)) return std::nullopt;
  if (x == y) return simplify_same_operands(b, node.op, x);
  if (type == DType::boolean && b[y].op == Op::bit_not && b[y].operands[0] == x) {
    return node.op == Op::bit_or || node.op == Op::bit_xor ? Builder::always : Builder::never;
  }
  return b.bits_of(y) ? simplify_constant_operand(b, node.op, x, y) : std::nullopt;
}

}  // namespace

std::optional<NodeId> simplify(Builder& builder, Node& node) {
  if (node.op < Op::cast || node.op > Op::tgamma) return std::nullopt;
  if (node.op == Op::select) return simplify_select(builder, node);
  if (const Simpler folded = fold_constants(builder, node)) return folded;
  if (node.op == Op::cast) return simplify_cast(builder, node);
  if (node.operands.size() == 2) return simplify_binary(builder, node);
  const Node& inner = builder[node.operands[0]];
  if (node.op == Op::bitcast && inner.type == node.type) return node.operands[0];
  if ((node.op == Op::bit_not || node.op == Op::negate) && inner.op == node.op) {
    return inner.operands[0];
  }
  return std::nullopt;
}

}  // namespace vecc::ir
