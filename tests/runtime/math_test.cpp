// Math functions against the C library in long double, and conversions against exact rounding.

#include <cfloat>
#include <cmath>

#include "runtime/interface/text.hpp"
#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

struct MathFunction {
  const char* call;
  Exact (*reference)(Exact, Exact);
  double low;
  double high;
  int ulps = 4;
};

// clang-format off
#define UNARY(name, ...) MathFunction{#name "(x)", [](Exact x, Exact) { return std::name(x); }, __VA_ARGS__}
#define BINARY(name, ...) MathFunction{#name "(x, y)", [](Exact x, Exact y) { return std::name(x, y); }, __VA_ARGS__}
const std::array functions{
    UNARY(sqrt, 0, 1e6, 0), UNARY(cbrt, -1e6, 1e6), UNARY(exp, -80, 80), UNARY(exp2, -100, 100),
    UNARY(expm1, -2, 2), UNARY(log, 0, 10), UNARY(log2, 0, 10), UNARY(log10, 0, 10), UNARY(log1p, -1, 1),
    UNARY(sin, -1e6, 1e6), UNARY(cos, -100, 100), UNARY(tan, -100, 100), UNARY(asin, -1, 1), UNARY(acos, -1, 1),
    UNARY(atan, -9, 9), UNARY(sinh, -20, 20), UNARY(cosh, -20, 20), UNARY(tanh, -5, 5), UNARY(asinh, -99, 99),
    UNARY(acosh, 1, 99), UNARY(atanh, -1, 1), UNARY(erf, -4, 4), UNARY(erfc, -4, 8, 5), UNARY(lgamma, 3, 99, 7),
    UNARY(tgamma, 0, 30, 10), BINARY(atan2, -9, 9), BINARY(hypot, -9, 9), BINARY(fmod, -99, 99, 0),
    MathFunction{"rsqrt(x)", [](Exact x, Exact) { return 1 / std::sqrt(x); }, 0, 100, 2},
    MathFunction{"x ** y", [](Exact x, Exact y) { return std::pow(x, y); }, 0, 9}};
// clang-format on

class Math : public OnTarget {};

TEST_P(Math, StaysWithinItsDocumentedBounds) {
  std::string source;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    source += formatted("fn m{}<T: f32 | f64>(x: T, y: T) -> T = {};\n", i, functions[i].call);
  }
  const Module module = compile(source);
  Random random(11);
  for (const auto& [type, digits] : {std::pair(DType::f32, 24), {DType::f64, 53}}) {
    for (std::size_t i = 0; i < functions.size(); ++i) {
      const MathFunction& function = functions[i];
      const AnyArray x = random_array(random, type, {2001}, function.low, function.high);
      const AnyArray y = random_array(random, type, {2001}, function.low, function.high);
      const Exacts got = values_of(call(module[formatted("m{}", i)], {x, y})[0]);
      const Exacts xs = values_of(x);
      const Exacts ys = values_of(y);
      Exact worst = 0;
      for (std::size_t j = 0; j < got.size(); ++j) {
        const Exact want = function.reference(xs[j], ys[j]);
        const Exact error =
            std::abs(got[j] - want) / std::ldexp(Exact{1}, std::ilogb(want) + 1 - digits);
        if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
      }
      // The bounds count from the correctly rounded result, which is itself half a unit off.
      EXPECT_LE(worst, function.ulps + 0.5) << function.call << " of " << name_of(type);
    }
  }
}

TEST_P(Math, IsExactAtTheEdges) {
  const Module module = compile(R"(
    fn turn(x: f32) -> (f32, f32, f32) = (1 / sin(x), cos(x), cos(inf + x));
    fn side(x: f64, y: f64) -> f64 = hypot(x, y);)");
  const std::vector<AnyArray> got = call(module["turn"], {array_of(DType::f32, {0, -0.0L})});
  EXPECT_TRUE(near(values_of(got[0]), {INFINITY, -INFINITY}));
  EXPECT_TRUE(near(values_of(got[1]), {1, 1}));
  EXPECT_TRUE(near(values_of(got[2]), {NAN, NAN}));
  const AnyArray x = array_of(DType::f64, {0.5, -DBL_MAX, 3, NAN, NAN});
  const AnyArray y = array_of(DType::f64, {DBL_MAX, 1, -4, INFINITY, 1});
  EXPECT_TRUE(
      near(values_of(call(module["side"], {x, y})[0]), {DBL_MAX, DBL_MAX, 5, INFINITY, NAN}));
}

/// The nearest value with `digits` significant bits, ties to even.
Exact rounded(Exact x, int digits, int lowest_exponent, int highest_exponent) {
  if (x == 0 || !std::isfinite(x)) return x;
  const Exact unit = std::ldexp(Exact{1}, std::max(std::ilogb(x), lowest_exponent) + 1 - digits);
  const Exact nearest = std::nearbyint(x / unit) * unit;
  return nearest != 0 && std::ilogb(nearest) > highest_exponent ? x * INFINITY : nearest;
}

TEST_P(Math, NarrowFloatsRoundOnce) {
  const std::vector types{DType::f32, DType::f64, DType::i32, DType::i64, DType::u64};
  const Function narrow =
      compile("fn narrow<T: number>(x: T) -> (f16, bf16) = (f16(x), bf16(x));", types)["narrow"];
  for (const DType type : types) {
    // Just beside the ties of both types, where rounding twice goes wrong.
    Exacts values = is_float(type) ? Exacts{0, NAN, INFINITY, 65'519.99, 65'520} : Exacts{0};
    for (int exponent = is_float(type) ? -30 : 12; exponent < (type == DType::i32 ? 30 : 62);
         ++exponent) {
      for (const Exact tie : {1 + 0x1p-8L, 1 + 0x3p-8L, 1 + 0x1p-11L, 1 + 0x3p-11L}) {
        const Exact nudge = is_float(type) ? std::ldexp(Exact{1}, exponent - 50) : 1;
        for (const int side : {-1, 0, 1}) {
          values.push_back(std::ldexp(tie, exponent) + (side * nudge));
          if (type != DType::u64) values.push_back(-values.back());
        }
      }
    }
    const AnyArray x = array_of(type, values);
    const std::vector<AnyArray> got = call(narrow, {x});
    Exacts halves = values_of(x);
    Exacts brains = halves;
    for (Exact& value : halves) value = rounded(value, 11, -14, 15);
    for (Exact& value : brains) value = rounded(value, 8, -126, 127);
    EXPECT_TRUE(near(values_of(got[0]), halves)) << name_of(type);
    EXPECT_TRUE(near(values_of(got[1]), brains)) << name_of(type);
  }
}

TEST_P(Math, ArithmeticHasTheBitsOfIeee754) {
  const Function f =
      compile("fn f(a: f32, b: f32) -> (f32, f32, f32) = (a * b + a, a / b, sqrt(abs(a)));")["f"];
  Random random(12);
  // Random bit patterns, so denormals, huge values and NaN are all there.
  const AnyArray a = random_array(random, DType::u32, {20'000}, 0, 0x1p32).retype(DType::f32);
  const AnyArray b = random_array(random, DType::u32, {20'000}, 0, 0x1p32).retype(DType::f32);
  std::array<Exacts, 3> want;
  for (int i = 0; i < 20'000; ++i) {
    const float x = static_cast<float*>(a.address())[i];
    const float y = static_cast<float*>(b.address())[i];
    want[0].push_back((x * y) + x);
    want[1].push_back(x / y);
    want[2].push_back(std::sqrt(std::abs(x)));
  }
  const std::vector<AnyArray> got = call(f, {a, b});
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(near(values_of(got[i]), want[i])) << "result " << i;
}

TEST_P(Math, DivisionByOneNumberHasThemToo) {
  const Function over = compile("fn over(a: f32, b: f32) -> f32 = a / b;")["over"];
  Random random(13);
  constexpr int rows = 600;
  constexpr int columns = 256;
  // Every size, and then only those from 2^-7 to 2, so that whole groups are ordinary.
  for (const auto& [low, high] : {std::pair(0.0, 0x1p32), {0x3cp24, 0x40p24}}) {
    const AnyArray a =
        random_array(random, DType::u32, {rows, columns}, low, high).retype(DType::f32);
    const AnyArray b = random_array(random, DType::u32, {rows, 1}, low, high).retype(DType::f32);
    auto* const divisors = static_cast<float*>(b.address());
    std::ranges::copy(std::array{0.0F, -0.0F, INFINITY, 0x1.fffffep0F, 0x1p-130F}, divisors);
    Exacts want;
    for (int i = 0; i < rows * columns; ++i)
      want.push_back(static_cast<float*>(a.address())[i] / divisors[i / columns]);
    EXPECT_TRUE(near(values_of(call(over, {a, b})[0]), want));
  }
}

VECC_ON_EVERY_TARGET(Math);

}  // namespace
}  // namespace vecc::testing
