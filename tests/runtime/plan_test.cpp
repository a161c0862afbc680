// Plans for arrays too large to own, under the limits of cards that are not there.

#include <vecc/jit.hpp>

#include "runtime/interface/parameters.hpp"
#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"
#include "tests/simulator/simulator.hpp"

namespace vecc::testing {
namespace {

using ::testing::HasSubstr;

constexpr int old_card = 1;
constexpr int h100 = 2;

/// An array that is never touched.
AnyArray phantom(int card, const Dims& shape, DType type = DType::f32) {
  return AnyArray::wrap(reinterpret_cast<void*>(0x1000), type, shape, {}, simulator::device(card));
}

Explanation explain(const char* function, const std::vector<Argument>& arguments,
                    const Options& options = {}) {
  static const Module module(simulator::compile(R"(
    fn add<T: number>(a: T, b: T) -> T = T(a + b);
    fn total(x: f32[n]) -> f32 = sum(x);
    fn softmax(x: f32[n]) -> f32[n] { let e = exp(x - max(x)); e / sum(e) })",
                                                "plans.vec"));
  return module[function].explain(arguments, options);
}

TEST(Plans, StayWithinAnOldCardsLimitsAtAnyLength) {
  for (const std::int64_t n : {1LL, 1000LL, 32'000'000LL, (1LL << 32) + 5, 1LL << 36}) {
    const AnyArray x = phantom(old_card, {n});
    const AnyArray wide = phantom(old_card, {n, 3});
    for (const Explanation& plan :
         {explain("add", {x, x}), explain("add", {wide, phantom(old_card, {3})}),
          explain("total", {x}), explain("total", {wide}), explain("total", {wide}, {.axis = 0}),
          explain("softmax", {x})}) {
      ASSERT_FALSE(plan.launches.empty());
      for (const Explanation::Launch& launch : plan.launches) {
        EXPECT_THAT(launch.grid, ::testing::AllOf(::testing::Ge(1), ::testing::Le(65'535))) << n;
        EXPECT_LE(launch.block, 384) << "the kernel's own limit, below the card's 512";
        EXPECT_LE(launch.shared_bytes, 48 * 1024);
      }
    }
  }
}

TEST(Plans, ReduceAWholeArrayInOneLaunchThatFillsTheCard) {
  const Explanation plan =
      explain("total", {phantom(h100, {1 << 14, 1 << 14})}, {.axis = Axes::all()});
  EXPECT_EQ(plan.launch_count, 1);
  EXPECT_GE(plan.launches[0].grid, 4 * 132);
}

TEST(Plans, FollowTheLayout) {
  const AnyArray square = phantom(h100, {4096, 4096});
  EXPECT_THAT(explain("add", {square, square}).variant,
              HasSubstr("rank 1 (wide f32, wide f32, wide f32)"));
  EXPECT_THAT(explain("add", {square, phantom(h100, {4096, 1})}).variant,
              HasSubstr("(wide f32, repeat f32, wide f32)"));
  EXPECT_EQ(explain("add", {square, square.transpose()}).schedule, "transposed");
  EXPECT_THAT(explain("total", {square}).variant, HasSubstr("rows"));
  EXPECT_THAT(explain("total", {square}, {.axis = 0}).variant, HasSubstr("columns"));
  EXPECT_EQ(explain("add", {phantom(h100, {0, 7}), 1}).launch_count, 0);
}

TEST(Plans, KeepRowsOnChipBetweenPasses) {
  EXPECT_THAT(explain("softmax", {phantom(h100, {1 << 16, 4096})}).variant, HasSubstr("staged"));
  const Explanation long_rows = explain("softmax", {phantom(h100, {2048, 1 << 17})});
  EXPECT_THAT(long_rows.variant, HasSubstr("clusters"));
  EXPECT_EQ(long_rows.launch_count, 1);
  EXPECT_THAT(explain("softmax", {phantom(old_card, {2048, 1 << 17})}).variant,
              ::testing::Not(HasSubstr("staged")));
}

TEST(Plans, KeepColumnsOnChipOrElseWriteThemAsAMapWould) {
  const auto down = [](const Dims& shape) {
    return explain("softmax", {phantom(h100, shape)}, {.axis = 0});
  };
  EXPECT_THAT(down({200, 1 << 18}).variant, HasSubstr("staged"));
  EXPECT_THAT(down({3000, 1 << 14}).variant,
              ::testing::AllOf(HasSubstr("staged"), HasSubstr("clusters")));
  const Explanation tall = down({1 << 22, 24});
  ASSERT_EQ(tall.launch_count, 3);
  EXPECT_GT(tall.launches[2].grid, 10 * tall.launches[0].grid);
}

TEST(Plans, CountPositionsIn32BitsOnlyWhereTheyFit) {
  EXPECT_THAT(explain("total", {phantom(h100, {1 << 28})}).variant, HasSubstr("32-bit"));
  EXPECT_THAT(explain("total", {phantom(h100, {1LL << 31})}).variant,
              ::testing::Not(HasSubstr("32-bit")));
}

TEST(Plans, CutWhatOneLaunchCannotIndex) {
  const Explanation plan =
      explain("add", {phantom(h100, {1 << 20, 1}, DType::u8), phantom(h100, {1 << 13}, DType::u8)});
  EXPECT_EQ(plan.launch_count, 5);
}

TEST(Plans, DivideByMultiplyingExactly) {
  Random random(15);
  for (int round = 0; round < 20'000; ++round) {
    const std::uint64_t divisor = 1 + ((random() % 0x7fffffff) >> (random() % 31));
    const std::uint64_t magic = detail::division_magic(divisor);
    for (const std::uint64_t n :
         {random() >> 33, 0x7fffffffUL, (0x7fffffff / divisor * divisor) - 1}) {
      const auto high = static_cast<std::uint32_t>((n * (magic & 0xffffffff)) >> 32);
      ASSERT_EQ((high + static_cast<std::uint32_t>(n)) >> (magic >> 32), n / divisor)
          << n << " / " << divisor;
    }
  }
}

}  // namespace
}  // namespace vecc::testing
