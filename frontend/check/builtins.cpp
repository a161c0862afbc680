#include "frontend/check/builtins.hpp"

#include <array>

namespace vecc::frontend {

std::span<const Builtin> builtins() {
  using enum Builtin::Kind;
  using ir::Op;
  static constexpr auto table = std::to_array<Builtin>({
      {"sqrt", 1, float_math, Op::sqrt},
      {"rsqrt", 1, float_math, Op::rsqrt},
      {"cbrt", 1, float_math, Op::cbrt},
      {"exp", 1, float_math, Op::exp},
      {"exp2", 1, float_math, Op::exp2},
      {"expm1", 1, float_math, Op::expm1},
      {"log", 1, float_math, Op::log},
      {"log2", 1, float_math, Op::log2},
      {"log10", 1, float_math, Op::log10},
      {"log1p", 1, float_math, Op::log1p},
      {"sin", 1, float_math, Op::sin},
      {"cos", 1, float_math, Op::cos},
      {"tan", 1, float_math, Op::tan},
      {"asin", 1, float_math, Op::asin},
      {"acos", 1, float_math, Op::acos},
      {"atan", 1, float_math, Op::atan},
      {"sinh", 1, float_math, Op::sinh},
      {"cosh", 1, float_math, Op::cosh},
      {"tanh", 1, float_math, Op::tanh},
      {"asinh", 1, float_math, Op::asinh},
      {"acosh", 1, float_math, Op::acosh},
      {"atanh", 1, float_math, Op::atanh},
      {"erf", 1, float_math, Op::erf},
      {"erfc", 1, float_math, Op::erfc},
      {"lgamma", 1, float_math, Op::lgamma},
      {"tgamma", 1, float_math, Op::tgamma},
      {"atan2", 2, float_math, Op::atan2},
      {"hypot", 2, float_math, Op::hypot},
      {"copysign", 2, float_math, Op::copysign},
      {"floor", 1, rounding, Op::floor},
      {"ceil", 1, rounding, Op::ceil},
      {"trunc", 1, rounding, Op::trunc},
      {"rint", 1, rounding, Op::rint},
      {"fma", 3, float_math, Op::fma},
      {"abs", 1, number_math, Op::abs},
      {"min", 2, number_math, Op::min},
      {"max", 2, number_math, Op::max},
      {"popcount", 1, integer_math, Op::popcount},
      {"clz", 1, integer_math, Op::clz},
      {"sign", 1, sign},
      {"clamp", 3, clamp},
      {"fmod", 2, fmod},
      {"isnan", 1, isnan},
      {"isinf", 1, isinf},
      {"isfinite", 1, isfinite},
      {"where", 3, where},
      {"bitcast", 2, bitcast},
      {"reduce", 3, reduce},
      {"scan", 3, reduce, {}, true},
      {"_add_fused", 2, add_fused},
      {"_fold", 6, fold},
      {"_scan", 6, fold, {}, true},
      {"_lowest", 1, lowest},
      {"_highest", 1, highest},
  });
  return table;
}

}  // namespace vecc::frontend
