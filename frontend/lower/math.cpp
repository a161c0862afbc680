// The built-in functions of scalars.

#include <algorithm>
#include <limits>

#include "frontend/lower/operators.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;
using Kind = Builtin::Kind;

// abs, min or max, which keep a constant exact.
NodeId apply_ordered(Context& context, Op op, std::vector<NodeId> operands) {
  const NodeId x = operands.front();
  if (!exact_integer(context, x) || !exact_integer(context, operands.back())) {
    return context.builder.apply(op, std::move(operands));
  }
  const NodeId y = op == Op::abs ? apply_unary(context, Operator::negate, x) : operands.back();
  return (compare(context, Operator::less, x, y) == Builder::always) == (op == Op::min) ? x : y;
}

NodeId sign_of(Builder& b, NodeId x) {
  const NodeId zero = b.like(x, 0);
  // Only NaN falls through to itself.
  const NodeId rest = is_float(b[x].type) ? b.select(b.is_zero(x), zero, x) : zero;
  return b.select(b.apply(Op::less, {zero, x}), b.like(x, 1),
                  b.select(b.is_negative(x), b.like(x, -1), rest));
}

NodeId classify(Builder& b, Kind kind, NodeId x) {
  if (!is_float(b[x].type)) return kind == Kind::isfinite ? Builder::always : Builder::never;
  if (kind == Kind::isnan) return b.negation(b.apply(Op::equal, {x, x}));
  return b.apply(kind == Kind::isinf ? Op::equal : Op::less,
                 {b.apply(Op::abs, {x}), b.like(x, std::numeric_limits<double>::infinity())});
}

Type argument_type(const Context& context, Kind kind, const std::vector<NodeId>& arguments) {
  const auto is_real = [&](NodeId id) { return is_float(context.builder[id].type); };
  const bool is_all_exact = std::ranges::all_of(
      arguments, [&](NodeId id) { return exact_integer(context, id).has_value(); });
  Type type = kind == Kind::float_math || std::ranges::any_of(arguments, is_real) ? open_float
                                                                                  : open_integer;
  // A narrow unsigned type goes with either signedness only until it is widened, so it goes last.
  for (const bool is_wide : {true, false}) {
    for (const NodeId id : arguments) {
      const Type other = type_of(context, id);
      if ((size_of(other.dtype) >= 4) == is_wide) type = common_type(type, other);
    }
  }
  if (kind >= Kind::isnan) return {type.dtype};
  if (type != open_integer || kind == Kind::rounding) return type;
  return {DType::i64, is_all_exact && (kind == Kind::number_math || kind == Kind::clamp)};
}

}  // namespace

NodeId apply_math(Context& context, const Builtin& builtin, std::vector<NodeId> arguments) {
  Builder& b = context.builder;
  const Type type = argument_type(context, builtin.kind, arguments);
  for (NodeId& argument : arguments) argument = promote(context, argument, type);
  const NodeId x = arguments[0];
  switch (builtin.kind) {
    case Kind::number_math:
      return apply_ordered(context, builtin.op, arguments);
    case Kind::integer_math:
      require_integer(type, "the argument");
      return b.apply(builtin.op, arguments);
    case Kind::rounding:
      return is_float(type.dtype) ? b.apply(builtin.op, arguments) : x;
    case Kind::sign:
      return sign_of(b, x);
    case Kind::clamp:
      return apply_ordered(context, Op::min,
                           {apply_ordered(context, Op::max, {x, arguments[1]}), arguments[2]});
    case Kind::fmod:
      if (!is_float(type.dtype)) check_divisor(context, x, arguments[1]);
      return b.apply(Op::remainder, arguments);
    case Kind::isnan:
    case Kind::isinf:
    case Kind::isfinite:
      return classify(b, builtin.kind, x);
    case Kind::add_fused: {
      const ir::Node& term = b[arguments[1]];
      if (term.op != Op::multiply) return b.apply(Op::add, arguments);
      return b.apply(Op::fma, {term.operands[0], term.operands[1], x});
    }
    default:
      return b.apply(builtin.op, arguments);
  }
}

}  // namespace vecc::frontend
