#include <algorithm>
#include <cmath>
#include <limits>

#include <vecc/dtype.hpp>

namespace vecc {
namespace {

// Both 16-bit floats are IEEE 754 layouts that differ only in where the exponent ends.
template <int FractionBits>
struct Format {
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr int one = 1 << FractionBits;
  static constexpr int infinity = 0x8000 - one;

  static std::uint16_t encode(double value) {
    int magnitude = infinity;
    if (std::isnan(value)) {
      magnitude |= one / 2;
    } else if (std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(value), 1 - bias);
      const double significand = std::rint(std::ldexp(std::abs(value), FractionBits - exponent));
      // A significand that rounds up to 2 carries into the exponent by itself.
      magnitude = std::min(((exponent + bias - 1) * one) + static_cast<int>(significand), infinity);
    }
    return static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0));
  }

  static float decode(std::uint16_t bits) {
    const int magnitude = bits & 0x7fff;
    const int exponent = std::max(magnitude / one, 1);
    float value = std::ldexp(static_cast<float>(magnitude - ((exponent - 1) * one)),
                             exponent - bias - FractionBits);
    if (magnitude == infinity) value = std::numeric_limits<float>::infinity();
    if (magnitude > infinity) value = std::numeric_limits<float>::quiet_NaN();
    return magnitude == bits ? value : -value;
  }
};

}  // namespace

f16::f16(double value) : bits(Format<10>::encode(value)) {}
f16::operator float() const { return Format<10>::decode(bits); }
bf16::bf16(double value) : bits(Format<7>::encode(value)) {}
bf16::operator float() const { return Format<7>::decode(bits); }

}  // namespace vecc
