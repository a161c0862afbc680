// Host arrays that travel in chunks. The chunks are made tiny, so that small arrays have many.

#include <numeric>
#include <thread>

#include <vecc/jit.hpp>

#include "runtime/devices/backend.hpp"
#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* source = R"(
  fn add(a: i64, b: i64) -> i64 = a + b;
  fn total(x: f32[n]) -> f32 = sum(x);
  fn dot(x: i64[n], y: i64[n]) -> i64 = sum(x * y);
  fn peak(x: i64[n], floor: i64) -> (i64, i64) = (argmax(x), max(max(x), floor));
  fn _then(f: (i64, i64), g: (i64, i64)) -> (i64, i64) = (f.0 * g.0, f.1 * g.0 + g.1);
  fn hash(x: i64[n]) -> i64 = reduce(_then, (1, 0), [(i64(31), x[i]) for i in 0..n]).1;
  fn settle(x: i64[n]) -> (i64, i64[n], i64[2]) {
      let below = x - max(x);
      (min(x), [below[i] * sum(below) + i for i in 0..n], [sum(x), n])
  }
  fn centre(x: i64[n]) -> i64[n] = x - max(x);
  fn reversed(x: i64[n]) -> i64[n] = [x[n - 1 - i] for i in 0..n];
  fn softmax(x: f32[n]) -> f32[n] { let e = exp(x - max(x)); e / sum(e) }
  fn look_up(at: i64, table: i64[n]) -> i64 = table[at];
  fn column_sums(x: i64[n, d]) -> i64[d] = sum(x);
  fn row_sums(x: i64[n, d]) -> i64[n] = [sum(x[i]) for i in 0..n];
  fn scatter(x: i64[n, d]) -> (i64, i64[n, d]) {
      let top = max(x);
      (sum(sum((x[k] - top) ** 2) for k in 0..n), [x[k] - top for k in 0..n])
  }
  fn nearest(p: i64[d], centres: i64[k, d]) -> i64 = argmin(sum((p - centres[j]) ** 2) for j in 0..k);
  fn per_element(x: i64[n], total: i64) -> i64 = total + n;
  fn scaled(x: i64[n], t: i64[m]) -> i64[m] = t * sum(x);
  fn mix(q: i64[d], k: i64[n, d]) -> i64[d] {
      let weights = [sum(q * k[j]) for j in 0..n];
      sum(k[j] * weights[j] for j in 0..n)
  }
  fn shares(x: i64[n]) -> (i64[n], i64[n]) = (cumsum(x) - max(x), scan(max, -999, cumsum(x)));
  fn levels(x: i64[n]) -> i64[n] {
      let mut level: i64 = 5;
      for i in 0..n { level = max(level + x[i], 0); level }
  }
  fn drawdown(x: i64[n]) -> i64 = max(scan(max, -999, x) - x);
  fn totals_so_far(x: i64[n, d]) -> i64[n, d] = cumsum(x);
  fn ramp(n: i64) -> i64[n] = [3 * i for i in 0..n];)";

class Streaming : public OnTarget {
 protected:
  static constexpr std::int64_t chunk_bytes = 16 << 10;

  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped()) usual_ = std::exchange(device().backend().tuning.chunk_bytes, chunk_bytes);
  }
  void TearDown() override {
    if (usual_ == 0) return;
    device().backend().tuning.chunk_bytes = usual_;
    device().backend().tuning.streaming_threads = detail::Tuning{}.streaming_threads;
    device().set_memory_limit(0);
  }

  AnyArray integers(const Dims& shape, DType type = DType::i64) {
    return random_array(random, type, shape, -99, 99);
  }

  Function function(const char* name) {
    if (!module_) module_ = compile(source);
    return (*module_)[name];
  }

  /// The call must stream, and give what the CPU does with whole arrays.
  void check(const char* name, const std::vector<Argument>& arguments, Options options = {}) {
    SCOPED_TRACE(name);
    static const Module on_cpu = vecc::compile(source);
    const std::vector<AnyArray> want =
        on_cpu[name].call(arguments, {.axis = options.axis, .device = Device::cpu()});
    options.device = device();
    if (options.out.empty()) {
      for (const AnyArray& result : want)
        options.out.push_back(random_array(random, result.type(), result.shape(), 7e8, 8e8));
    }
    EXPECT_GT(function(name).explain(arguments, options).chunks, 2);
    const std::vector<AnyArray> got = function(name).call(arguments, options);
    for (std::size_t i = 0; i < want.size(); ++i)
      EXPECT_TRUE(near(values_of(got[i]), values_of(want[i]))) << "result " << i;
  }

  Random random{21};

 private:
  std::int64_t usual_ = 0;
  std::optional<Module> module_;
};

TEST_P(Streaming, MapsOfAnyLayout) {
  check("add", {integers({5001}), integers({5001})});
  check("add", {integers({5001}, DType::i8).reverse(), 7});
  check("add", {integers({90, 1}), integers({131})});
  check("add", {integers({70, 90}), integers({90, 70}).transpose()});
  check("add", {integers({3, 4001}), integers({4001})},
        {.out = {integers({4001, 6}).slice(1, 0, 6, 2).transpose()}});
  for (int round = 0; round < 4; ++round) {
    const Dims shape{pick(random, {3, 20}), pick(random, {40, 333}), pick(random, {21, 32})};
    const Layout layout = random_layout(random, shape);
    check("add", {layout.in(integers({layout.block_size})), integers(shape)});
  }
}

TEST_P(Streaming, ScansAndLoopsCarryOnFromChunkToChunk) {
  for (const char* name : {"shares", "levels", "drawdown"}) {
    check(name, {integers({30'011})});
    check(name, {integers({9001, 3})}, {.axis = 0});
  }
  check("totals_so_far", {integers({3001, 7})});
}

TEST_P(Streaming, ArraysOnTheDeviceGoBesideThoseOnTheHost) {
  check("add", {integers({5001}), integers({5002}).copy_to(device()).slice(0, 1, 5002)});
  check("add", {integers({7, 1501}), integers({7, 1501})},
        {.out = {integers({7, 1501}).copy_to(device())}});
  check("dot", {integers({3, 9001}).copy_to(device()), integers({9001})});
}

TEST_P(Streaming, ReductionsCarryTheirStateInOrder) {
  for (const char* name : {"hash", "centre"}) {
    check(name, {integers({20'001})});
    check(name, {integers({300, 37})});
    check(name, {integers({2, 9001})});
    check(name, {integers({9001, 3})}, {.axis = 0});
  }
  check("peak", {integers({20'001}), 0});
  check("peak", {integers({700, 41}), integers({41})}, {.axis = 0});
  check("dot", {integers({3, 5000}), integers({5000}, DType::i16)});
  check("settle", {integers({2, 9001})});
  check("ramp", {20'001});
}

TEST_P(Streaming, SeveralAxesActAsOneWhateverTheirOrder) {
  check("hash", {integers({101, 7, 23}).transpose()}, {.axis = Axes::all()});
  check("centre", {integers({101, 2, 93})}, {.axis = {0, 2}});
  check("centre", {integers({11, 200, 5})}, {.axis = {0, 2}});
}

TEST_P(Streaming, MatricesTravelAFewRowsAtATime) {
  for (const char* name : {"column_sums", "row_sums", "scatter"})
    check(name, {integers({901, 12})});
  check("nearest", {integers({1900, 3}), integers({9, 3})});
  check("nearest", {integers({5, 3}), integers({3001, 3})});
}

TEST_P(Streaming, CostsNoMoreThanTheJobNeeds) {
  const auto plan = [&](const char* name, const std::vector<Argument>& arguments) {
    return function(name).explain(arguments, {.device = device()});
  };
  const auto phantom = [](const Dims& shape, Device where = Device::cpu()) {
    return AnyArray::wrap(reinterpret_cast<void*>(0x1000), DType::i64, shape, {}, where);
  };
  EXPECT_LT(plan("mix", {phantom({20'000, 64}, device()), phantom({5000, 64})}).temporary_bytes,
            300 << 20);
  EXPECT_LT(plan("scaled", {phantom({9000}), phantom({2'000'000}, device())}).launch_count, 1000);
  EXPECT_EQ(plan("look_up", {1, integers({2}).restride({2, 1'000'000}, {1, 0})}).chunks, 0);
  EXPECT_THAT(plan("row_sums", {phantom({100, 100'000})}).variant, HasSubstr("spread"));

  check("scaled", {integers({9000}), integers({20'000}).copy_to(device())});
  check("row_sums", {integers({40, 3000})});
  check("column_sums", {integers({9, 3000})});
  check("hash", {integers({9000}).restride({9000, 50}, {1, 0})});
  EXPECT_EQ(values_of(call(function("per_element"), {integers({9000}), 1})[0]), Exacts{9001});
}

TEST_P(Streaming, ItemsThatCannotBeCutGoOneByOne) {
  check("reversed", {integers({3, 5001})});
  check("look_up", {random_array(random, DType::i64, {9000}, 0, 5000), integers({5000})});
}

TEST_P(Streaming, OutputsMayOverlapInputs) {
  const AnyArray x = integers({20'001});
  check("add", {x, 1}, {.out = {x}});
  check("centre", {x}, {.out = {x}});
  check("add", {x.slice(0, 0, -1), 1}, {.out = {x.slice(0, 1, 20'001)}});
  const AnyArray square = integers({100, 100});
  check("add", {square, square.transpose()}, {.out = {square}});
}

TEST_P(Streaming, CopiesOfAnyLayoutArriveWhole) {
  for (const AnyArray& x :
       {integers({20'001}), integers({31, 7, 53}).transpose({1, 2, 0}).reverse()}) {
    const AnyArray there = x.copy_to(device());
    const AnyArray back = integers(x.transpose().shape()).transpose();
    back.assign(there);
    EXPECT_EQ(values_of(back), values_of(x));
  }
}

TEST_P(Streaming, BitsDoNotDependOnFreeMemory) {
  const AnyArray x = random_array(random, DType::f32, {150'001}, -4, 4);
  const Exacts values = values_of(x);
  const auto results = [&](const char* name) { return values_of(call(function(name), {x})[0]); };
  const Exacts total = results("total");
  const Exacts shares = results("softmax");
  EXPECT_TRUE(
      near(total, {std::accumulate(values.begin(), values.end(), Exact{0})}, 0, 4e-6 * 3e5));
  EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), Exact{0}), 1, 1e-5);

  leave_free(device(), 300'000);
  EXPECT_THAT(error_of([&] { std::ignore = x.copy_to(device()); }),
              HasSubstr("out of device memory"));
  EXPECT_EQ(results("total"), total);
  EXPECT_EQ(results("softmax"), shares);
}

TEST_P(Streaming, WhatCannotBeCutAndDoesNotFitIsNamed) {
  const Function look_up = function("look_up");
  const AnyArray table = integers({1 << 18});
  leave_free(device(), 1 << 20);
  EXPECT_THAT(error_of([&] { call(look_up, {3, table}); }),
              AllOf(HasSubstr("'table' must be on"), HasSubstr("2097152 bytes were needed"),
                    HasSubstr("free")));
  EXPECT_THAT(error_of([&] { call(look_up, {3, table.restride({2, (1 << 18) - 1}, {1, 1})}); }),
              AllOf(HasSubstr("'table' cannot be cut"), HasSubstr("free")));
  check("add", {table.slice(0, 0, 9000), 1});
}

TEST_P(Streaming, AFaultOrACancelEndsTheCallAndNoOther) {
  const AnyArray at = random_array(random, DType::i64, {9000}, 0, 50);
  static_cast<std::int64_t*>(at.address())[7000] = 77;
  EXPECT_THAT(error_of([&] { call(function("look_up"), {at, integers({50})}); }), HasSubstr("77"));

  std::vector<double> shares;
  const auto cancel = [&, caller = std::this_thread::get_id()](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    shares.push_back(share);
    throw Error("enough");
  };
  const AnyArray x = integers({40'000});
  // Otherwise the other threads might leave the caller no chunk.
  device().backend().tuning.streaming_threads = 1;
  EXPECT_EQ(error_of([&] { call(function("hash"), {x}, {.progress = cancel}); }), "enough");
  EXPECT_THAT(shares, ::testing::ElementsAre(AllOf(::testing::Ge(0), ::testing::Lt(1))));
  check("hash", {x.slice(0, 0, 9000)});
  check("look_up", {at, integers({78})});
}

TEST_P(Streaming, HearsOfProgressWithinAChunkOfUnknownWork) {
  const Function digits =
      compile("fn f(x: i64) -> i64 { let mut v = x; while v > 9 { v = v // 10; } v }")["f"];
  device().backend().tuning.streaming_threads = 1;
  std::vector<double> shares;
  const auto note = [&](double share) { shares.push_back(share); };
  const AnyArray x = array_of(DType::i64, Exacts(9000, 731));
  EXPECT_TRUE(near(values_of(call(digits, {x}, {.progress = note})[0]), Exacts(9000, 7)));
  EXPECT_GE(std::ranges::count(shares, 0.0), 2);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
}

VECC_ON_EVERY_GPU(Streaming);

}  // namespace
}  // namespace vecc::testing
