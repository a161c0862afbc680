// Work that is cut into short launches.

#include <numeric>

#include <vecc/jit.hpp>

#include "runtime/devices/backend.hpp"
#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

constexpr const char* source = R"(
  fn hail(start: i64) -> i32 {
      let mut (x, steps): (i64, i32) = (start, 0);
      while x > 1 {
          x = if x % 2 == 0 { x // 2 } else { 3 * x + 1 };
          steps += 1;
      }
      steps
  }
  fn all_hail(starts: i64[n]) -> i64 = sum(hail(starts));
  fn next(x: f32) -> f32 = 0.3 * x + 1;
  fn total(x: f32[n]) -> f32 = sum(x);
  fn softmax(x: f32[n]) -> f32[n] { let e = exp(x - max(x)); e / sum(e) }
  fn _then(f: (i64, i64), g: (i64, i64)) -> (i64, i64) = (f.0 * g.0, f.1 * g.0 + g.1);
  fn digest(n: i64, seed: i64) -> (i64, i64[n]) {
      let hash = reduce(_then, (1, 0), [(i64(31), i ^ seed) for i in 0..n]).1;
      (hash, [hash + i for i in 0..n])
  })";

class Watchdog : public OnTarget {
 protected:
  void TearDown() override {
    if (IsSkipped()) return;
    device().set_launch_budget(0);
    device().backend().tuning.longest_thread_work = detail::Tuning{}.longest_thread_work;
  }

  /// Enough for several waves of blocks.
  static std::int64_t many() {
    return std::int64_t{device().properties().processors} * (is_simulated() ? 2100 : 20'000);
  }

  static void expect_same_bits(const Function& function, const std::vector<Argument>& arguments,
                               const Options& options = {}) {
    device().set_launch_budget(0);
    const Exacts whole = values_of(call(function, arguments, options)[0]);
    device().set_launch_budget(1e-7);
    EXPECT_EQ(values_of(call(function, arguments, options)[0]), whole) << function.name();
  }

  Random random{22};
};

int hail(std::int64_t x) {
  int steps = 0;
  for (; x > 1; ++steps) x = x % 2 == 0 ? x / 2 : (3 * x) + 1;
  return steps;
}

TEST_P(Watchdog, SlicesChangeNoBit) {
  const Module module = compile(source);
  const AnyArray x = random_array(random, DType::f32, {many() / 100, 100}, -4, 4).copy_to(device());
  expect_same_bits(module["next"], {x});
  for (const char* name : {"total", "softmax"}) {
    expect_same_bits(module[name], {x}, {.axis = Axes::all()});
    expect_same_bits(module[name], {x}, {.axis = 0});
  }
}

TEST_P(Watchdog, ATileRunsOnceWhereverTheClockStopsALaunch) {
  const Module module =
      compile(std::string(source) + "fn twice(x: i64) -> i64 = 100 * x + hail(x);");
  const AnyArray starts = random_array(random, DType::i64, {many()}, 1, 9).copy_to(device());
  Exacts want = values_of(starts);
  Exact steps = 0;
  for (Exact& value : want) {
    steps += hail(static_cast<std::int64_t>(value));
    value = (100 * value) + hail(static_cast<std::int64_t>(value));
  }
  device().set_launch_budget(is_simulated() ? 1e-8 * static_cast<double>(many()) : 1e-6);
  EXPECT_EQ(values_of(call(module["all_hail"], {starts})[0]), Exacts{steps});
  std::vector<double> shares;
  call(module["twice"], {starts},
       {.out = {starts}, .progress = [&](double share) { shares.push_back(share); }});
  EXPECT_TRUE(near(values_of(starts), want));
  ASSERT_GT(shares.size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_NEAR(shares.back(), 1, 1e-9);
}

TEST_P(Watchdog, LongRowsAreWalkedInRangesThatKeepTheirOrder) {
  device().backend().tuning.longest_thread_work = 16;
  const Function digest = compile(source)["digest"];
  const std::int64_t n =
      is_simulated() ? (35'000 * device().properties().processors) + 100'003 : 40'000'003;
  std::uint64_t hash = 0;
  for (std::int64_t i = 0; i < n; ++i) hash = (hash * 31) + (i ^ 5);
  EXPECT_GT(digest
                .explain(std::vector<Argument>{n, 5},
                         {.out = {AnyArray::empty(DType::i64, {}, device()),
                                  AnyArray::empty(DType::i64, {n}, device())}})
                .launch_count,
            3);
  const std::vector<AnyArray> got = call(digest, {n, 5},
                                         {.out = {AnyArray::empty(DType::i64, {}, device()),
                                                  AnyArray::empty(DType::i64, {n}, device())}});
  EXPECT_EQ(values_of(got[0]), Exacts{static_cast<Exact>(static_cast<std::int64_t>(hash))});
  const AnyArray row = got[1].copy_to(Device::cpu());
  std::int64_t wrong = 0;
  for (std::int64_t i = 0; i < n; ++i)
    wrong += static_cast<const std::uint64_t*>(row.address())[i] != hash + i ? 1 : 0;
  EXPECT_EQ(wrong, 0);
}

TEST_P(Watchdog, ARangeThatANumberGivesIsWalkedInRangesToo) {
  const Function count =
      compile("fn count(from: i32, to: i64) -> i64 = sum(i % 3 for i in from..to);")["count"];
  const auto launches = [&](std::int64_t to) {
    return count.explain(std::vector<Argument>{1, to}, {.device = device()}).launch_count;
  };
  const Function guarded = compile(
      "fn guarded(k: i64) -> i64 = if k < 100 { sum(i for i in 0..k) } else { -1 };")["guarded"];
  EXPECT_EQ(values_of(call(guarded, {std::int64_t{1} << 62})[0]), Exacts{-1});
  EXPECT_EQ(launches(1000), 1);
  EXPECT_GT(launches(std::int64_t{1} << 44), 100);
  device().backend().tuning.longest_thread_work = 16;
  for (const std::int64_t to : {-5, 3001, 600'001})
    EXPECT_EQ(values_of(call(count, {1, to})[0]), Exacts{std::max<Exact>(to - 1, 0)});
  EXPECT_EQ(values_of(call(count, {1, array_of(DType::i64, {4, 3001})})[0]), (Exacts{3, 3000}));
}

VECC_ON_EVERY_GPU(Watchdog);

TEST(CpuProgress, IsReportedEvenIfOnlyTheDataSayHowLongTheCallIs) {
  const Function spin = compile(
      "fn spin(x: u8, rounds: i64) -> f32 { let mut y: f32 = x; for i in 0..rounds { y = y * 0.5 + "
      "1; } y }")["spin"];
  // The whole call would take hours.
  const AnyArray x = array_of(DType::u8, {1}).restride({1 << 28}, {0});
  const auto cancel = [](double share) { throw Error(share < 1 ? "enough" : "too late"); };
  EXPECT_EQ(error_of([&] {
              std::ignore = spin(x, 1'000'000, {.device = Device::cpu(), .progress = cancel});
            }),
            "enough");
}

}  // namespace
}  // namespace vecc::testing
