// What people reported against other tools, each ruled out by default.

#include <filesystem>
#include <mutex>
#include <thread>

#include "codegen/compiler.hpp"
#include "runtime/devices/backend.hpp"
#include "runtime/modules/built_source.hpp"
#include "tests/runtime/cards.hpp"
#include "tests/runtime/samples.hpp"

namespace vecc::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Reports : public OnTarget {};

TEST(Report, DeviceKernelImageIsInvalid) {
  const auto built_for = [](int architecture) {
    const std::string source = "fn twice(x: f32) -> f32 = 2 * x;";
    return Module(detail::open_ptx(
        codegen::build(source, "twice.vec", {.architecture = architecture, .types = {}}),
        "twice.ptx"))["twice"];
  };
  const std::vector<float> x(3);
  EXPECT_THAT(error_of([&] { std::ignore = built_for(60)(x, {.device = simulator::device(1)}); }),
              AllOf(HasSubstr("Simulated GPU (sm_52)"), HasSubstr("PTX for sm_60"),
                    HasSubstr("--arch sm_52")));
  if (!Device::automatic().is_gpu()) return;
  const Array<float> y = built_for(60)(std::vector<float>(100'000, 4));
  EXPECT_EQ(y.to_vector(), std::vector<float>(100'000, 8));
}

TEST(Report, TheLaunchTimedOut) {
  const Device display =
      simulator::new_device({.processors = 1, .grid_blocks = 65'535, .has_watchdog = true});
  const Device headless = simulator::new_device({.processors = 1, .grid_blocks = 65'535});
  const Function slow = Module(simulator::compile(R"(
    fn slow(start: i64) -> i64 {
        let mut x = start;
        for i in 0..400_000 { x = x // 3 // 5 // 7 + i; }
        x
    })",
                                                  "slow.vec"))["slow"];
  const auto run_on = [&](Device device) {
    const Array<std::int64_t> x = slow(counting(640), {.device = device});
    return std::pair(integers_of(x), simulator::take_activity(device).launches.size());
  };
  const auto [sliced, slices] = run_on(display);
  const auto [whole, launches] = run_on(headless);
  EXPECT_EQ(launches, 1);
  EXPECT_GT(slices, 1);
  EXPECT_EQ(sliced, whole);
}

TEST_P(Reports, ABadLaunchSurfacesAtALaterCopy) {
  const Function pick = compile("fn pick(at: i32, x: i64[n]) -> i64 = x[at];")["pick"];
  const Array<std::int64_t> resident(as_array(counting(1000)).copy_to(device()));
  EXPECT_THAT(error_of([&] { call(pick, {2.5, resident}); }),
              AllOf(HasSubstr("'pick'"), HasSubstr("2.5")));
  EXPECT_THAT(error_of([&] { call(pick, {1000, resident}); }),
              AllOf(HasSubstr("'pick'"), HasSubstr("1000")));
  EXPECT_EQ(integers_of(resident), counting(1000));
  EXPECT_EQ(values_of(call(pick, {999, resident})[0]), Exacts{999});
}

TEST_P(Reports, AddingLargeArraysFailsToLaunchOnASmallCard) {
  const Function add = compile("fn add(a: f32, b: f32) -> f32 = a + b;")["add"];
  const std::size_t n = is_simulated() ? 2'000'000 : 32'000'000;
  std::vector<float> a(n);
  for (std::size_t i = 0; i < n; ++i) a[i] = static_cast<float>(i % 4099);
  std::vector<float> sum(n, -1);
  leave_free(device(), 12 << 20);
  const std::string error = error_of([&] { call(add, {a, a}, {.out = sum}); });
  device().set_memory_limit(0);
  EXPECT_EQ(error, "no error");
  for (float& value : a) value *= 2;
  EXPECT_TRUE(sum == a);
}

TEST_P(Reports, OneThreadLaunchesAndExitsAndAnotherWaits) {
  const Function total = compile(everyday_source)["total"];
  std::optional<Event> done;
  AnyArray result;
  std::thread([&] {
    const Stream stream(device());
    result =
        call(total, {as_array(counting(50'001)).copy_to(device(), stream)}, {.stream = stream})[0];
    done.emplace(device(), stream);
  }).join();
  std::thread([&] { done->synchronize(); }).join();
  EXPECT_EQ(values_of(result), Exacts{1'250'025'000});
}

TEST_P(Reports, ViewsGiveWhatCopiesWould) {
  const Function add = compile(everyday_source)["add"];
  const AnyArray x = as_array(counting(10'001, -1)).copy_to(device()).slice(0, 1, 10'001);
  EXPECT_EQ(values_of(x.slice(0, 0, 4).reverse().copy_to(device())), (Exacts{3, 2, 1, 0}));
  const AnyArray square = x.reshape({100, 100});
  call(add, {square, square.transpose()}, {.out = {square}});
  const Exacts values = values_of(square);
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), Exact{0}), 99'990'000);
}

VECC_ON_EVERY_GPU(Reports);

class HostArrays : public OnNewCard {};

TEST_P(HostArrays, TravelThroughPinnedMemoryOrStraightFromIt) {
  card.backend().tuning.chunk_bytes = 16 << 10;
  constexpr std::int64_t n = 20'000;
  const auto memory = card.backend().allocate_pinned(2 * n * sizeof(std::int64_t));
  const AnyArray both = AnyArray::wrap(memory->address, DType::i64, {2 * n});
  const AnyArray in = both.slice(0, 0, n);
  const AnyArray out = both.slice(0, n, 2 * n);
  in.assign(as_array(counting(n)));

  // If the device copies straight from the array, it sees what is written there at the last moment.
  std::once_flag once;
  {
    const simulator::Interception late([&](std::string_view call) {
      if (call == "cuMemcpyAsync")
        std::call_once(once, [&] { in.assign(as_array(counting(n, 5))); });
      return CUDA_SUCCESS;
    });
    std::ignore = add(in, 1, {.out = {out}, .device = card});
  }
  EXPECT_EQ(integers_of(Array<std::int64_t>(out)), counting(n, 6));

  simulator::take_activity(card);
  EXPECT_EQ(integers_of(add(counting(n), 1, {.device = card})), counting(n, 1));
  const auto copies = simulator::take_activity(card).copies;
  EXPECT_GT(copies.size(), 20);
  EXPECT_TRUE(std::ranges::all_of(copies, &simulator::Activity::Copy::pinned));
}

TEST_P(HostArrays, ThatAreSmallStartNoThread) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto threads = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  const auto started_by_a_call = [&] {
    const auto before = threads();
    const Integers x = counting(5000);
    std::ignore = add(x, as_array(x).reverse(), {.device = card});
    std::_Exit(static_cast<int>(threads() - before));
  };
  EXPECT_EXIT(started_by_a_call(), ::testing::ExitedWithCode(0), "");
}

VECC_ON_NEW_CARDS(HostArrays);

}  // namespace
}  // namespace vecc::testing
