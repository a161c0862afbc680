// Sizes past 32 bits and past an old card's grid. Only a GPU has the speed for them.

#include <cstring>

#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

constexpr std::int64_t beyond_32_bits = (std::int64_t{1} << 32) + 5;

class Large : public OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (IsSkipped()) return;
    if (device().properties().memory_bytes < (std::int64_t{48} << 30))
      GTEST_SKIP() << "the GPU is too small";
  }

  static Module module() {
    return compile(R"(
      fn pattern(n: i64, seed: i64) -> u8[n] = [u8((i * seed) >> 7) for i in 0..n];
      fn add(a: u8, b: u8) -> u8 = u8(a + b);
      fn count(x: u8[n]) -> u64 = u64(sum(x));
      fn last_peak(x: u8[n]) -> i64 = max(if x[i] == 255 { i } else { -1 } for i in 0..n);)");
  }

  static std::uint8_t pattern(std::int64_t i, std::uint64_t seed) {
    return static_cast<std::uint8_t>((i * seed) >> 7);
  }
};

TEST_P(Large, AddsAndReducesMoreThanTwoToThe32Bytes) {
  const Module kernels = module();
  const AnyArray a = call(kernels["pattern"], {beyond_32_bits, 2'654'435'761},
                          {.out = {AnyArray::empty(DType::u8, {beyond_32_bits}, device())}})[0];
  const AnyArray b = call(kernels["pattern"], {beyond_32_bits, 40'503},
                          {.out = {AnyArray::empty(DType::u8, {beyond_32_bits}, device())}})[0];
  const AnyArray sum = call(kernels["add"], {a, b})[0];

  const AnyArray host = sum.copy_to(Device::cpu());
  const auto* got = static_cast<const std::uint8_t*>(host.address());
  std::int64_t wrong = 0;
  std::uint64_t total = 0;
  for (std::int64_t i = 0; i < beyond_32_bits; ++i) {
    wrong +=
        got[i] != static_cast<std::uint8_t>(pattern(i, 2'654'435'761) + pattern(i, 40'503)) ? 1 : 0;
    total += got[i];
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(values_of(call(kernels["count"], {sum})[0]), Exacts{static_cast<Exact>(total)});
  const auto* peak = static_cast<const std::uint8_t*>(memrchr(got, 255, beyond_32_bits));
  EXPECT_EQ(values_of(call(kernels["last_peak"], {sum})[0]),
            Exacts{static_cast<Exact>(peak - got)});
}

TEST_P(Large, BroadcastsToMoreThanTwoToThe32Items) {
  const Module kernels = module();
  Random random(13);
  const AnyArray column = random_array(random, DType::u8, {70'001, 1}, 0, 100);
  const AnyArray row = random_array(random, DType::u8, {65'003}, 0, 100);
  const AnyArray table = call(kernels["add"], {column.copy_to(device()), row})[0];
  const Exacts row_values = values_of(row);
  Exacts want = values_of(column);
  const Exact row_total = std::accumulate(row_values.begin(), row_values.end(), Exact{0});
  for (Exact& value : want) value = (value * 65'003) + row_total;
  EXPECT_TRUE(near(values_of(call(kernels["count"], {table})[0]), want));
}

TEST_P(Large, AddsThirtyTwoMillionFloats) {
  Random random(14);
  const AnyArray a = random_array(random, DType::f32, {32'000'000});
  const AnyArray b = a.reverse().copy_to(Device::cpu());
  const AnyArray sum = call(compile("fn add(a: f32, b: f32) -> f32 = a + b;")["add"], {a, b})[0];
  const auto* x = static_cast<const float*>(a.address());
  std::int64_t wrong = 0;
  for (std::int64_t i = 0; i < sum.size(); ++i) {
    wrong += static_cast<const float*>(sum.address())[i] != x[i] + x[sum.size() - 1 - i] ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

TEST_P(Large, ReductionsStayExactPastTheirTypesPrecision) {
  const Module kernels = compile(R"(
    fn singles(n: i64) -> f32[n] = [1 for i in 0..n];
    fn doubles(n: i64) -> f64[n] = [1 for i in 0..n];
    fn counting(n: i64) -> i32[n] = [i32(i) for i in 0..n];
    fn total<T: f32 | f64>(x: T[n]) -> T = sum(x);
    fn deviation(x: f32[n]) -> f32 = std(x);
    fn largest(x: i32[n]) -> i32 = max(x);)");
  const auto made = [&](const char* function, DType type, std::int64_t n) {
    return call(kernels[function], {n}, {.out = {AnyArray::empty(type, {n}, device())}})[0];
  };
  const auto result = [&](const char* function, const AnyArray& x, bool keepdims = false) {
    return values_of(call(kernels[function], {x}, {.keepdims = keepdims})[0]);
  };
  for (const bool keepdims : {false, true}) {
    const AnyArray ones = made("singles", DType::f32, 300'000'000);
    EXPECT_EQ(result("total", ones, keepdims), Exacts{3e8});
    EXPECT_EQ(result("deviation", ones, keepdims), Exacts{0});
  }
  EXPECT_EQ(result("largest", made("counting", DType::i32, 2'147'483'647)), Exacts{2'147'483'646});
  EXPECT_EQ(result("total", made("doubles", DType::f64, 1LL << 31)), Exacts{0x1p31});
  EXPECT_EQ(result("total", made("singles", DType::f32, 5'000'000'000).reshape({50'000, 100'000})),
            Exacts(50'000, 100'000));
}

TEST_P(Large, ScansInPlacePastTwoToThe32Elements) {
  const Module kernels = compile(R"(
    fn two_ones(n: i64) -> i64[n] = [i64(i == 1 or i == n - 1) for i in 0..n];
    fn running(x: i64[n]) -> i64[n] = cumsum(x);
    fn wrong(x: i64[n]) -> i64 = sum(x[i] != i64(i > 0) + i64(i == n - 1) for i in 0..n);)");
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 1;
  const AnyArray x = AnyArray::empty(DType::i64, {n}, device());
  // As one row, and as a ragged one after an empty one.
  for (const bool ragged : {false, true}) {
    call(kernels["two_ones"], {n}, {.out = {x}});
    Options options{.out = {x}};
    if (ragged) options.offsets = array_of(DType::i64, {0, 0, n});
    call(kernels["running"], {x}, options);
    EXPECT_EQ(values_of(x.slice(0, 0, 3)), (Exacts{0, 1, 1}));
    EXPECT_EQ(values_of(x.slice(0, n - 2, n)), (Exacts{1, 2}));
    EXPECT_EQ(values_of(call(kernels["wrong"], {x})[0]), Exacts{0});
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, Large, ::testing::ValuesIn(gpu_targets()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace vecc::testing
