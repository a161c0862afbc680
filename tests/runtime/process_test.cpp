// Threads, contexts, forks, exits and errors that outlast a call.

#include <future>
#include <iostream>
#include <thread>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vecc/jit.hpp>

#include "tests/runtime/cards.hpp"

namespace vecc::testing {
namespace {

using ::testing::ExitedWithCode;
using ::testing::HasSubstr;

class Process : public OnNewCard {
 protected:
  // The child starts afresh, since it could not use the driver after a plain fork.
  Process() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  /// Makes, uses and frees one of everything.
  void use_everything() {
    const Stream side(card);
    const auto x = to_device(counting(20'000), card);
    const Array<std::int64_t> same = ratio(x, 1, {.stream = side});
    Event(card, side).synchronize();
    EXPECT_EQ(integers_of(total(same)), Integers{199'990'000});
    EXPECT_THAT(error_of([&] { ratio(x, 0); }), HasSubstr("zero"));
    ratio(x, 0, {.stream = Stream(card)});
    EXPECT_THAT(error_of([&] { card.synchronize(); }), HasSubstr("zero"));
    std::ignore = AnyArray::empty(DType::u8, {4 << 20}, card, side);
    Module(simulator::compile(everyday_source, "unloaded.vec"))["add"](x, x);
    drop_caches(card);
  }
};

TEST_P(Process, UpdatesAndReducesInTurnOnASideStream) {
  const Stream side(card);
  const auto x = to_device(Integers(20'000, 0), card);
  std::vector<Array<std::int64_t>> sums;
  for (int i = 0; i < 4; ++i) {
    add(x, 1, {.out = x, .stream = side});
    sums.push_back(total(x, {.stream = i < 2 ? side : Stream()}));
  }
  for (int i = 4; i-- > 0;) EXPECT_EQ(sums[i].item(), 20'000 * (i + 1));
}

TEST_P(Process, KeepsTheCallersContext) {
  for (CUcontext own : {simulator::context_of(new_card()), CUcontext{}}) {
    simulator::driver().context_set(own);
    use_everything();
    CUcontext after = nullptr;
    simulator::driver().context_get(&after);
    EXPECT_EQ(after, own);
  }
}

TEST_P(Process, LetsOthersEnqueueWhileAThreadWaits) {
  const auto waiter = std::this_thread::get_id();
  std::vector<std::future<void>> others;
  const simulator::Interception probe([&](std::string_view call) {
    const bool may_wait = call.ends_with("Synchronize") || call == "cuMemFree" ||
                          call == "cuMemFreeHost" || call == "cuModuleUnload";
    if (!may_wait || std::this_thread::get_id() != waiter) return CUDA_SUCCESS;
    others.push_back(std::async(std::launch::async, [&] { std::ignore = Event(card, {}); }));
    EXPECT_EQ(others.back().wait_for(std::chrono::seconds(20)), std::future_status::ready) << call;
    return CUDA_SUCCESS;
  });
  use_everything();
}

TEST_P(Process, RefusesAnotherDevicesStream) {
  const Device other = new_card();
  const Stream foreign(other);
  const auto x = to_device(counting(3), card);
  const std::string refusal = "belongs to " + other.name() + ", but the work is for " + card.name();
  EXPECT_THAT(error_of([&] { add(x, 1, {.stream = foreign}); }), HasSubstr("mixes"));
  EXPECT_THAT(error_of([&] { add(x, 1, {.stream = foreign.handle()}); }), HasSubstr(refusal));
  EXPECT_THAT(error_of([&] { std::ignore = Event(card, foreign); }), HasSubstr(refusal));
  Event(card, {}).precede(foreign);
  foreign.synchronize();
  // A real driver must not be shown a simulated handle.
  if (!Device::automatic().is_gpu()) Stream(foreign.handle()).synchronize();
}

TEST_P(Process, NamesForkInAChild) {
  auto x = to_device(counting(3), card);
  add(x, 1);
  const pid_t child = fork();
  if (child == 0) {
    const bool named = error_of([&] { add(x, 1); }).contains("after fork");
    x = {};
    _exit(named ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(integers_of(add(x, 1)), counting(3, 1));
}

Array<std::int64_t> global_array;

[[noreturn]] void exit_with_a_global(const Function& add, Device device) {
  global_array = add(to_device(counting(3), device), 1, {.stream = Stream(device)});
  std::exit(0);
}

TEST_P(Process, ExitsSilentlyWithAnArrayInAGlobal) {
  EXPECT_EXIT(exit_with_a_global(add, card), ExitedWithCode(0), "^$");
}

/// Prints the errors of two waits after `ruin`, with clean-up before, between and after them.
[[noreturn]] void report_ruin(Device device, const std::function<void()>& ruin) {
  {
    const auto resident = to_device(counting(3), device);
    ruin();
    std::cerr << error_of([&] { device.synchronize(); }) << "\n";
    std::cerr << error_of([&] { std::ignore = resident.to_vector(); });
  }
  std::exit(0);
}

TEST_P(Process, ReportsAStickyErrorOnce) {
  const auto ruin = [&] {
    const auto x = to_device(counting(3), card);
    integers_of(total(x));
    const Stream side(card);
    simulator::fail_next_kernel(card, CUDA_ERROR_LAUNCH_TIMEOUT);
    ratio(add(x, 1, {.stream = side}), 1, {.stream = side});
  };
  EXPECT_EXIT(report_ruin(card, ruin), ExitedWithCode(0),
              "^CUDA failed while [^\n]*must restart[^\n]*launched 'add', 'ratio'\\. [^\n]*"
              "Device::set_launch_budget[^\n]*\n"
              "cuda:[0-9]+ is unusable after the error 702 reported earlier; restart the process$");
}

VECC_ON_NEW_CARDS(Process);

TEST(Library, LoadsNoDriverUntilAGpuIsWanted) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto compute = [] {
    const Integers values = counting(3);
    compile(everyday_source)["add"](View(values.data(), {3}), 1, {.device = Device::cpu()});
    std::exit(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == nullptr ? 0 : 1);
  };
  EXPECT_EXIT(compute(), ExitedWithCode(0), "");
}

class GpuProcess : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!Device::automatic().is_gpu()) GTEST_SKIP() << "there is no GPU";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  Function add = compile(everyday_source)["add"];
};

TEST_F(GpuProcess, ExitsSilentlyWithAnArrayInAGlobal) {
  EXPECT_EXIT(exit_with_a_global(add, Device::cuda()), ExitedWithCode(0), "^$");
}

TEST_F(GpuProcess, ReportsAStickyErrorOnce) {
  const auto ruin = [&] {
    const View<std::int64_t> wild(reinterpret_cast<std::int64_t*>(0x1000), {8}, {}, Device::cuda());
    add(wild, 1, {.out = wild});
  };
  EXPECT_EXIT(report_ruin(Device::cuda(), ruin), ExitedWithCode(0),
              "^CUDA failed while [^\n]*must restart[^\n]*launched 'add'\n"
              "cuda:0 is unusable after the CUDA_ERROR_ILLEGAL_ADDRESS reported earlier[^\n]*$");
}

}  // namespace
}  // namespace vecc::testing
