#include "frontend/ir/scalar.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "runtime/interface/text.hpp"

namespace vecc::ir {
namespace {

[[noreturn]] void reject(Op op, DType type) {
  throw std::logic_error(formatted("{} is not defined for {}", name_of(op), name_of(type)));
}

Bits saturate(DType type, double value) {
  if (std::isnan(value)) return 0;
  const bool is_signed = is_signed_integer(type);
  const Bits highest = wrap(type, ~Bits{0}) >> (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, std::bit_width(highest));
  if (value >= limit) return highest;
  if (!is_signed) return value <= 0 ? 0 : static_cast<Bits>(value);
  return wrap(type, static_cast<Bits>(static_cast<std::int64_t>(std::max(value, -limit))));
}

Bits cast(DType to, DType from, Bits bits) {
  if (is_float(from) || to == DType::boolean) return from_double(to, to_double(from, bits));
  const auto extended = static_cast<Bits>(to_integer(from, bits));
  if (!is_float(to)) return wrap(to, extended);
  const bool negative = is_signed_integer(from) && to_integer(from, bits) < 0;
  Bits magnitude = negative ? -extended : extended;
  // A sticky bit stands for those that a double would lose, so that the result is rounded once.
  if (to != DType::f64 && magnitude >> 53 != 0 && (magnitude & 0x7ff) != 0) {
    magnitude = (magnitude & ~Bits{0x7ff}) | 0x800;
  }
  const auto value = static_cast<double>(magnitude);
  return from_double(to, negative ? -value : value);
}

Bits compute_integer(Op op, DType type, Bits a, Bits b) {
  const bool is_signed = is_signed_integer(type);
  const std::int64_t x = to_integer(type, a);
  const std::int64_t y = to_integer(type, b);
  const bool less = is_signed ? x < y : a < b;
  const bool negative = is_signed && x < 0;
  const bool shifts_out = b >= static_cast<Bits>(width_of(type));
  switch (op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::negate:
      return -a;
    case Op::divide:
      if (b == 0) return 0;
      if (!is_signed) return a / b;
      return y == -1 ? -a : static_cast<Bits>(x / y);
    case Op::remainder:
      if (b == 0 || (is_signed && y == -1)) return 0;
      return is_signed ? static_cast<Bits>(x % y) : a % b;
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::bit_not:
      return ~a;
    case Op::shift_left:
      return shifts_out ? 0 : a << b;
    case Op::shift_right:
      if (negative) return static_cast<Bits>(x >> (shifts_out ? 63 : b));
      return shifts_out ? 0 : a >> b;
    case Op::equal:
      return a == b;
    case Op::less:
      return less;
    case Op::less_equal:
      return less || a == b;
    case Op::min:
      return less ? a : b;
    case Op::max:
      return less ? b : a;
    case Op::abs:
      return negative ? -a : a;
    case Op::popcount:
      return static_cast<Bits>(std::popcount(a));
    case Op::clz:
      return static_cast<Bits>(width_of(type)) - static_cast<Bits>(std::bit_width(a));
    default:
      reject(op, type);
  }
}

double minimum(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::numeric_limits<double>::quiet_NaN();
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

// Rounding a double's + - * / or sqrt to f32 gives what f32 arithmetic would. fma is the exception.
double compute_float(Op op, DType type, double a, double b, double c) {
  int sign = 0;
  switch (op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::negate:
      return -a;
    case Op::divide:
      return a / b;
    case Op::remainder:
      return std::fmod(a, b);
    case Op::equal:
      return a == b;
    case Op::less:
      return a < b;
    case Op::less_equal:
      return a <= b;
    case Op::min:
      return minimum(a, b);
    case Op::max:
      return -minimum(-a, -b);
    case Op::abs:
      return std::abs(a);
    case Op::fma:
      if (type == DType::f64) return std::fma(a, b, c);
      return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    case Op::copysign:
      return std::copysign(a, b);
    case Op::rsqrt:
      return 1 / std::sqrt(a);
    case Op::pow:
      return std::pow(a, b);
    case Op::atan2:
      return std::atan2(a, b);
    case Op::hypot:
      return std::hypot(a, b);
    case Op::lgamma:
      return ::lgamma_r(a, &sign);  // std::lgamma writes a global.
    case Op::floor:
      return std::floor(a);
    case Op::ceil:
      return std::ceil(a);
    case Op::trunc:
      return std::trunc(a);
    case Op::rint:
      return std::rint(a);
    case Op::sqrt:
      return std::sqrt(a);
    case Op::cbrt:
      return std::cbrt(a);
    case Op::exp:
      return std::exp(a);
    case Op::exp2:
      return std::exp2(a);
    case Op::expm1:
      return std::expm1(a);
    case Op::log:
      return std::log(a);
    case Op::log2:
      return std::log2(a);
    case Op::log10:
      return std::log10(a);
    case Op::log1p:
      return std::log1p(a);
    case Op::sin:
      return std::sin(a);
    case Op::cos:
      return std::cos(a);
    case Op::tan:
      return std::tan(a);
    case Op::asin:
      return std::asin(a);
    case Op::acos:
      return std::acos(a);
    case Op::atan:
      return std::atan(a);
    case Op::sinh:
      return std::sinh(a);
    case Op::cosh:
      return std::cosh(a);
    case Op::tanh:
      return std::tanh(a);
    case Op::asinh:
      return std::asinh(a);
    case Op::acosh:
      return std::acosh(a);
    case Op::atanh:
      return std::atanh(a);
    case Op::erf:
      return std::erf(a);
    case Op::erfc:
      return std::erfc(a);
    case Op::tgamma:
      return std::tgamma(a);
    default:
      reject(op, type);
  }
}

}  // namespace

std::int64_t to_integer(DType type, Bits bits) {
  const int spare = is_signed_integer(type) ? 64 - width_of(type) : 0;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

double to_double(DType type, Bits bits) {
  switch (type) {
    case DType::f16:
      return std::bit_cast<f16>(static_cast<std::uint16_t>(bits));
    case DType::bf16:
      return std::bit_cast<bf16>(static_cast<std::uint16_t>(bits));
    case DType::f32:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case DType::f64:
      return std::bit_cast<double>(bits);
    case DType::u64:
      return static_cast<double>(bits);
    default:
      return static_cast<double>(to_integer(type, bits));
  }
}

Bits from_double(DType type, double value) {
  switch (type) {
    case DType::boolean:
      return value != 0;
    case DType::f16:
      return f16(value).bits;
    case DType::bf16:
      return bf16(value).bits;
    case DType::f32:
      return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    case DType::f64:
      return std::bit_cast<Bits>(value);
    default:
      return saturate(type, value);
  }
}

std::string to_text(DType type, Bits bits) {
  if (type == DType::boolean) return bits != 0 ? "true" : "false";
  if (type == DType::f64) return formatted("{}", to_double(type, bits));
  if (is_float(type)) return formatted("{}", static_cast<float>(to_double(type, bits)));
  return type == DType::u64 ? std::to_string(bits) : std::to_string(to_integer(type, bits));
}

Bits compute(Op op, DType type, DType from, std::span<const Bits> operands) {
  std::array<Bits, 3> x{};
  std::ranges::copy(operands, x.begin());
  if (op == Op::cast) return cast(type, from, x[0]);
  if (op == Op::bitcast) return x[0];
  if (op == Op::select) return x[0] != 0 ? x[1] : x[2];
  if (!is_float(from)) return wrap(type, compute_integer(op, from, x[0], x[1]));
  return from_double(type, compute_float(op, from, to_double(from, x[0]), to_double(from, x[1]),
                                         to_double(from, x[2])));
}

}  // namespace vecc::ir
