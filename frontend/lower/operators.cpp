#include "frontend/lower/operators.hpp"

#include <array>
#include <bit>

#include "frontend/ir/linear.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

Op op_of(Operator op) {
  switch (op) {
    case Operator::add:
      return Op::add;
    case Operator::subtract:
      return Op::subtract;
    case Operator::multiply:
      return Op::multiply;
    case Operator::bit_and:
      return Op::bit_and;
    case Operator::bit_or:
      return Op::bit_or;
    case Operator::bit_xor:
      return Op::bit_xor;
    case Operator::shift_left:
      return Op::shift_left;
    case Operator::shift_right:
      return Op::shift_right;
    default:
      return Op::divide;
  }
}

// Whether a truncated division's `remainder` has the wrong sign for a floored one.
NodeId rounded_up(Builder& b, NodeId remainder, NodeId divisor) {
  return b.select(b.is_negative(divisor), b.apply(Op::less, {b.like(remainder, 0), remainder}),
                  b.is_negative(remainder));
}

NodeId floor_integers(Context& context, bool wants_quotient, NodeId x, NodeId y) {
  Builder& b = context.builder;
  check_divisor(context, x, y);
  const DType type = b[x].type;
  const auto divisor = static_cast<ir::Bits>(ir::integer_constant(b.graph(), y).value_or(0));
  if (divisor >> 63 == 0 && std::has_single_bit(divisor)) {
    return wants_quotient ? b.apply(Op::shift_right, {x, b.like(x, std::countr_zero(divisor))})
                          : b.apply(Op::bit_and, {x, b.constant(type, divisor - 1)});
  }
  const NodeId truncated = b.apply(wants_quotient ? Op::divide : Op::remainder, {x, y});
  if (is_unsigned_integer(type)) return truncated;
  const bool divisor_is_positive = context.is_always_at_least(y, 0);
  if (divisor_is_positive && context.is_always_at_least(x, 0)) return truncated;
  const NodeId remainder = b.apply(Op::remainder, {x, y});
  return b.select(divisor_is_positive ? b.is_negative(remainder) : rounded_up(b, remainder, y),
                  b.apply(Op::add, {truncated, wants_quotient ? b.like(x, -1) : y}), truncated);
}

// Step for step as NumPy's divmod, so that the bits agree.
NodeId floor_floats(Builder& b, bool wants_quotient, NodeId x, NodeId y) {
  const NodeId zero = b.like(x, 0);
  const NodeId one = b.like(x, 1);
  const NodeId remainder = b.apply(Op::remainder, {x, y});
  const NodeId adjusts = rounded_up(b, remainder, y);
  if (!wants_quotient) {
    return b.select(b.is_zero(remainder), b.apply(Op::copysign, {zero, y}),
                    b.select(adjusts, b.apply(Op::add, {remainder, y}), remainder));
  }
  const NodeId ratio = b.apply(Op::divide, {x, y});
  NodeId near = b.apply(Op::divide, {b.apply(Op::subtract, {x, remainder}), y});
  near = b.select(adjusts, b.apply(Op::subtract, {near, one}), near);
  const NodeId below = b.apply(Op::floor, {near});
  const NodeId fell_short =
      b.apply(Op::less, {b.like(x, 0.5), b.apply(Op::subtract, {near, below})});
  const NodeId whole = b.select(fell_short, b.apply(Op::add, {below, one}), below);
  return b.select(b.is_zero(y), ratio,
                  b.select(b.is_zero(near), b.apply(Op::copysign, {zero, ratio}), whole));
}

NodeId multiply_out(Builder& b, NodeId base, ir::Bits exponent) {
  NodeId product = b.like(base, 1);
  for (; exponent != 0; exponent /= 2, base = b.apply(Op::multiply, {base, base})) {
    if (exponent % 2 == 1) product = b.apply(Op::multiply, {product, base});
  }
  return product;
}

NodeId float_power(Builder& b, NodeId x, NodeId y) {
  if (const auto bits = b.bits_of(y); bits && !b.bits_of(x)) {
    // Up to the fourth power, products are as accurate as pow.
    const double exponent = ir::to_double(b[y].type, *bits);
    if (exponent >= 0 && exponent <= (b.fast ? 64 : 4) && exponent == static_cast<int>(exponent)) {
      return multiply_out(b, x, static_cast<ir::Bits>(exponent));
    }
    if (exponent == -1) return b.apply(Op::divide, {b.like(x, 1), x});
    if (exponent == 0.5) return b.apply(Op::sqrt, {x});
  }
  return b.apply(Op::pow, {x, y});
}

NodeId integer_power(Context& context, NodeId x, NodeId y) {
  Builder& b = context.builder;
  if (is_signed_integer(b[y].type) && !context.is_at_least_here(y, 0)) {
    context.raise_if(b.is_negative(y), "an integer is raised to the negative power {}", y);
  }
  if (const auto exponent = b.bits_of(y)) return multiply_out(b, x, *exponent);
  const NodeId one = b.like(x, 1);
  const std::array initial{one, x, y};
  const std::vector<NodeId> variables = b.fresh_variables(initial);
  const NodeId product = variables[0];
  const NodeId base = variables[1];
  const NodeId rest = variables[2];
  const std::array next{b.select(b.is_zero(b.apply(Op::bit_and, {rest, one})), product,
                                 b.apply(Op::multiply, {product, base})),
                        b.apply(Op::multiply, {base, base}), b.apply(Op::shift_right, {rest, one})};
  const NodeId condition = b.apply(Op::less, {b.like(rest, 0), rest});
  return b.loop({b.fresh_index(b.integer(64)), condition, variables, initial, next})[0];
}

// A count of the other signedness only has to keep whether it is in range.
NodeId as_shift_count(Context& context, NodeId count, DType type) {
  Builder& b = context.builder;
  const NodeId limit = b.constant(DType::u64, 64);
  return b.cast(type, b.apply(Op::min, {b.cast(DType::u64, count), limit}));
}

Type operand_type(Operator op, Type a, Type b) {
  if (op == Operator::divide && !is_float(a.dtype) && !is_float(b.dtype)) return open_float;
  const bool is_bitwise = op >= Operator::bit_or && op <= Operator::bit_and;
  if (is_bitwise && a.dtype == DType::boolean && a == b) return a;
  const Type type = common_type(a, b);
  if (op <= Operator::shift_right && is_float(type.dtype)) {
    throw Problem("bit operators need integers, not " + describe(type),
                  op == Operator::bit_xor ? "'^' is exclusive or; a power is 'x ** y'" : "");
  }
  // Only these mean the same in whatever type an open integer ends up with.
  const bool stays_open = op >= Operator::add && op <= Operator::multiply;
  return type == open_integer && !stays_open ? Type{DType::i64} : type;
}

}  // namespace

void check_divisor(Context& context, NodeId dividend, NodeId divisor) {
  if (context.is_at_least_here(divisor, 1)) return;
  context.raise_if(context.builder.is_zero(divisor), "integer division of {} by zero", dividend);
}

NodeId apply_unary(Context& context, Operator op, NodeId x) {
  const Type type = type_of(context, x);
  if (op == Operator::logical_not) {
    require_bool(context, x);
    return context.builder.negation(x);
  }
  if (const auto exact = exact_integer(context, x)) {
    return open_constant(context, context.integers.apply(op, *exact, *exact));
  }
  if (op == Operator::negate)
    return context.builder.apply(Op::negate, {promote(context, x, common_type(type, type))});
  // As in NumPy, ~ inverts a bool.
  return context.builder.negation(promote(context, x, operand_type(Operator::bit_or, type, type)));
}

NodeId apply_binary(Context& context, Operator op, NodeId x, NodeId y) {
  if (is_comparison(op)) return compare(context, op, x, y);
  Builder& b = context.builder;
  const auto exact_x = exact_integer(context, x);
  const auto exact_y = exact_integer(context, y);
  if (exact_x && exact_y && op != Operator::divide) {
    // A long power of a long constant is thousands of times the work of a node.
    if (op == Operator::power) b.spend(64);
    return open_constant(context, context.integers.apply(op, *exact_x, *exact_y));
  }
  const Type left = type_of(context, x);
  const Type right = type_of(context, y);
  if ((op == Operator::shift_left || op == Operator::shift_right) && !left.open && !right.open &&
      is_integer(left.dtype) && is_integer(right.dtype) &&
      is_signed_integer(computing_type(left.dtype)) !=
          is_signed_integer(computing_type(right.dtype))) {
    y = as_shift_count(context, y, computing_type(left.dtype));
  }
  const Type type = operand_type(op, left, type_of(context, y));
  x = promote(context, x, type);
  y = promote(context, y, type);
  if (op == Operator::power)
    return is_float(type.dtype) ? float_power(b, x, y) : integer_power(context, x, y);
  if (op != Operator::floor_divide && op != Operator::modulo) return b.apply(op_of(op), {x, y});
  const bool wants_quotient = op == Operator::floor_divide;
  return is_float(type.dtype) ? floor_floats(b, wants_quotient, x, y)
                              : floor_integers(context, wants_quotient, x, y);
}

}  // namespace vecc::frontend
