// The typed C++ interface: arrays, views, streams and events.

#include <array>
#include <numeric>
#include <thread>

#include <vecc/jit.hpp>

#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* source = R"(
  fn add<T: number>(a: T, b: T) -> T = a + b;
  fn split(x: f32) -> (whole: i32, big: bool) = (i32(x), x > 1);
  fn total(x: f32[n]) -> f32 = sum(x);
  fn slow_copy(x: f32, rounds: i64) -> f32 {
      let mut y = x;
      for i in 0..rounds { y = sqrt(y * y); }
      y
  })";

class Api : public OnTarget {
 protected:
  /// Long enough on a GPU that work which fails to wait would overtake it.
  static std::int64_t rounds() { return GetParam().place >= Target::Place::gpu ? 200'000 : 1; }
};

TEST_P(Api, TakesContainersAndWritesIntoThem) {
  const Module module = compile(source);
  const std::vector<float> a{1, 2, 3};
  std::array<float, 3> b{10, 20, 30};
  const Array<float> sum = module["add"](a, std::span(b), {.device = device()});
  EXPECT_THAT(sum.span(), ElementsAre(11, 22, 33));
  module["add"](b, 0.5, {.out = b, .device = device()});
  EXPECT_THAT(b, ElementsAre(10.5, 20.5, 30.5));

  std::vector<std::int32_t> whole(3);
  const auto big = Array<bool>::empty({3}, device());
  module["split"](a, {.out = {whole, big}, .device = device()});
  EXPECT_THAT(whole, ElementsAre(1, 2, 3));
  EXPECT_THAT(big.to_vector(), ElementsAre(false, true, true));
  EXPECT_THAT(error_of([&] { module["add"](b, b, {.out = a, .device = device()}); }),
              HasSubstr("read-only"));
}

TEST_P(Api, KeepsResultsOnTheDeviceAndChainsThem) {
  const Module module = compile(source);
  std::vector<float> values(12);
  std::ranges::iota(values, 0);
  const Array<float> x = to_device(values, device()).reshape({3, -1});
  const Options here{.device = device()};
  const Array<float> columns =
      module["total"](module["add"](x, x, here), {.axis = 0, .device = device()});
  EXPECT_EQ(columns.device(), device());
  EXPECT_THAT(columns.to_vector(), ElementsAre(24, 30, 36, 42));
  EXPECT_THAT(x.transpose().slice(0, 1, 4, 2).reverse(1).to_vector(),
              ElementsAre(9, 5, 1, 11, 7, 3));
  EXPECT_EQ(module["total"](x, {.axis = Axes::all(), .device = device()}).get<float>(0).item(), 66);
  EXPECT_THAT(to_host(View(x.data() + 1, {2}, Dims{4}, device())).span(), ElementsAre(1, 5));
  EXPECT_THAT(Array<f16>::full({2, 3}, f16(1.5), device()).to_vector(), Each(1.5F));
}

TEST_P(Api, OrdersAnArraysUsesAcrossStreams) {
  const Module module = compile(source);
  const Stream first(device());
  const Stream second(device());
  const auto x = Array<float>::full({1000}, 3, device());
  const auto y = Array<float>::full({1000}, 0, device());
  const Options here{.device = device()};
  module["add"](module["slow_copy"](x, 1, here), x, here);  // So that nothing compiles below.
  module["add"](x, 1, here);

  module["slow_copy"](x, rounds(), {.out = y, .device = device(), .stream = first});
  const Array<float> after_write = module["add"](y, x, {.device = device(), .stream = second});
  const Array<float> slow_read =
      module["slow_copy"](x, rounds(), {.device = device(), .stream = first});
  module["add"](x, 1, {.out = x, .device = device(), .stream = second});
  EXPECT_THAT(after_write.to_vector(), Each(6));
  EXPECT_THAT(slow_read.to_vector(), Each(3));
  EXPECT_THAT(x.to_vector(), Each(4));
}

TEST_P(Api, DoesNotReuseMemoryThatAKernelStillReads) {
  const Module module = compile(source);
  const Stream side(device());
  auto x = Array<float>::full({1000}, 3, device());
  const auto y = Array<float>::full({1000}, 0, device());
  module["slow_copy"](y, rounds(), {.out = y, .device = device(), .stream = side});
  module["slow_copy"](x, 1, {.out = y, .device = device(), .stream = side});
  std::thread([&] { x = {}; }).join();
  const auto other = Array<float>::full({1000}, -1, device());
  EXPECT_THAT(y.to_vector(), Each(3));
  EXPECT_THAT(other.to_vector(), Each(-1));
}

TEST_P(Api, EventsOrderViewsAndOutliveTheirThread) {
  const Module module = compile(source);
  const Stream first(device());
  const Stream second(device());
  const auto x = Array<float>::full({1000}, 3, device());
  const auto y = Array<float>::full({1000}, 0, device());
  const View<float> unordered(y.data(), y.shape(), {}, device());
  module["add"](unordered, 1, {.device = device()});
  device().synchronize();

  const Event start(device(), first);
  std::optional<Event> written;
  std::thread([&] {
    module["slow_copy"](x, rounds(), {.out = unordered, .device = device(), .stream = first});
    written.emplace(device(), first);
  }).join();
  written->precede(second);
  const Array<float> next = module["add"](unordered, 1, {.device = device(), .stream = second});
  EXPECT_THAT(next.to_vector(), Each(4));
  EXPECT_TRUE(written->done());
  EXPECT_GE(written->seconds_since(start), 0);
}

VECC_ON_EVERY_TARGET(Api);

TEST(TypedArrays, SayWhatTheyCannotDo) {
  const auto x = Array<float>::full({2, 2}, 1);
  const Results two = compile(source)["split"](x, {.device = Device::cpu()});
  EXPECT_THAT(error_of([&] { const Array<float> one = two; }), HasSubstr("has 2 results"));
  EXPECT_THAT(error_of([&] { (void)two.get<float>(0); }), HasSubstr("holds i32, not f32"));
  EXPECT_THAT(error_of([&] { (void)two.get<float>(2); }), HasSubstr("no result 2"));
  EXPECT_THAT(error_of([&] { (void)x.item(); }), HasSubstr("shape (2, 2)"));
  EXPECT_THAT(error_of([&] { (void)x.transpose().span(); }), HasSubstr("contiguous"));
  EXPECT_THAT(error_of([&] { View<const float>(x).assign(x); }), HasSubstr("read-only"));
  static_assert(!std::is_constructible_v<View<float>, std::vector<float>>, "it would dangle");
  static_assert(!std::is_constructible_v<View<const float>, std::array<float, 2>>);
  static_assert(std::is_constructible_v<View<float>, std::span<float>>);
  static_assert(!std::is_constructible_v<Array<float>, View<float>>);
}

TEST(TypedArrays, AreEmptyAfterAMove) {
  auto x = Array<float>::full({4}, 1);
  const Array<float> y = std::move(x);
  EXPECT_EQ(x.size(), 0);  // NOLINT(bugprone-use-after-move)
  EXPECT_THAT(y.to_vector(), Each(1));
}

TEST(GpuViews, FindWhereAPointerLives) {
  if (!Device::automatic().is_gpu()) GTEST_SKIP() << "there is no GPU";
  std::vector<float> host{1, 2, 3};
  const Array<float> resident = to_device(host);
  EXPECT_EQ(View(host.data(), {3}).device(), Device::cpu());
  EXPECT_EQ(View(resident.data(), {3}).device(), Device::cuda());
  const Array<float> sum = compile(source)["add"](std::span(resident.data(), 3), host);
  EXPECT_THAT(sum.to_vector(), ElementsAre(2, 4, 6));
}

}  // namespace
}  // namespace vecc::testing
