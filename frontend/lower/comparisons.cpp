// Comparisons use exact values, so those of unlike types may take several steps.

#include <cmath>

#include "frontend/lower/operators.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

Operator mirrored(Operator op) {
  switch (op) {
    case Operator::less:
      return Operator::greater;
    case Operator::less_equal:
      return Operator::greater_equal;
    case Operator::greater:
      return Operator::less;
    case Operator::greater_equal:
      return Operator::less_equal;
    default:
      return op;
  }
}

NodeId compare_alike(Builder& b, Operator op, NodeId x, NodeId y) {
  switch (op) {
    case Operator::equal:
      return b.apply(Op::equal, {x, y});
    case Operator::not_equal:
      return b.negation(b.apply(Op::equal, {x, y}));
    case Operator::less:
      return b.apply(Op::less, {x, y});
    case Operator::less_equal:
      return b.apply(Op::less_equal, {x, y});
    default:
      return compare_alike(b, mirrored(op), y, x);
  }
}

// The answer when the left side is known to be below (-1), at (0) or above (1) the right.
NodeId compare_known(Builder& b, Operator op, int order) {
  return compare_alike(b, op, b.integer(order), Builder::zero_i64);
}

// Rounding keeps order, so the rounded integer decides unless it equals the float. Then the float
// is whole, and it is either in the integer's range or just past its end.
NodeId compare_integer_with_float(Builder& b, Operator op, NodeId integer, NodeId real) {
  const DType type = b[integer].type;
  const NodeId rounded = b.cast(b[real].type, integer);
  const NodeId end =
      b.like(real, std::ldexp(1.0, ir::width_of(type) - (is_signed_integer(type) ? 1 : 0)));
  const NodeId on_tie =
      b.select(b.apply(Op::less, {real, end}), compare_alike(b, op, integer, b.cast(type, real)),
               compare_known(b, op, -1));
  return b.select(b.apply(Op::equal, {rounded, real}), on_tie, compare_alike(b, op, rounded, real));
}

NodeId compare_signed_with_unsigned(Builder& b, Operator op, NodeId x, NodeId y) {
  const NodeId wide = b.cast(DType::i64, x);
  if (b[y].type == DType::u32) return compare_alike(b, op, wide, b.cast(DType::i64, y));
  return b.select(b.is_negative(wide), compare_known(b, op, -1),
                  compare_alike(b, op, b.cast(DType::u64, wide), y));
}

// Of two unlike operands, the one that ranks higher goes on the right.
int rank_of(Type type) {
  if (type == open_integer) return 3;
  if (is_float(type.dtype)) return 2;
  return is_unsigned_integer(computing_type(type.dtype)) ? 1 : 0;
}

}  // namespace

NodeId compare(Context& context, Operator op, NodeId x, NodeId y) {
  Builder& b = context.builder;
  const Type left = type_of(context, x);
  const Type right = type_of(context, y);
  if (rank_of(left) > rank_of(right)) return compare(context, mirrored(op), y, x);
  const DType computing = computing_type(left.dtype);

  if (const auto constant = exact_integer(context, y)) {
    Integers& integers = context.integers;
    if (const auto other = exact_integer(context, x))
      return compare_known(b, op, integers.compare(*other, *constant));
    if (!is_float(computing) && !integers.to_bits(*constant, computing)) {
      return compare_known(b, op, integers.compare(integers.from(0), *constant));
    }
  } else if (rank_of(left) < 2 && rank_of(right) == 2) {
    // A constant that f32 holds exactly need not bring f64 into the function.
    const auto bits = right.open ? b.bits_of(y) : std::nullopt;
    const double value = ir::to_double(DType::f64, bits.value_or(0));
    const DType real =
        bits && static_cast<float>(value) == value ? DType::f32 : computing_type(right.dtype);
    y = promote(context, y, {real});
    if (converts_losslessly(left.dtype, real)) return compare_alike(b, op, b.cast(real, x), y);
    return compare_integer_with_float(b, op, b.cast(computing, x), y);
  } else if (is_signed_integer(left.dtype) && rank_of(left) == 0 && rank_of(right) == 1) {
    return compare_signed_with_unsigned(b, op, x, y);
  }
  const Type type{common_type(left, right).dtype};
  return compare_alike(b, op, promote(context, x, type), promote(context, y, type));
}

}  // namespace vecc::frontend
