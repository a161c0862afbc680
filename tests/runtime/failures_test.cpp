// Memory that runs out, and driver calls that fail.

#include <atomic>
#include <cstring>

#include "runtime/devices/backend.hpp"
#include "tests/runtime/cards.hpp"

namespace vecc::testing {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Shortage : public OnNewCard {
 protected:
  AnyArray bytes(std::int64_t count, const Stream& stream = {}) {
    return AnyArray::empty(DType::u8, {count}, card, stream);
  }
};

TEST_P(Shortage, OfTheLimitIsNamedAndLeavesArraysIntact) {
  card.set_memory_limit(1'000'000);
  const auto x = to_device(counting(50'000), card);
  EXPECT_EQ(card.backend().free_bytes(), 600'000);
  EXPECT_THAT(error_of([&] { bytes(600'001); }),
              HasSubstr("600001 bytes were needed, and 600000 of 1000000 are free under the limit "
                        "set by Device::set_memory_limit"));
  const Stream side(card);
  for (int i = 0; i < 4; ++i) bytes(600'000, i % 2 == 0 ? side : Stream());
  EXPECT_EQ(integers_of(add(x, 1)), counting(50'000, 1));
  EXPECT_LE(simulator::take_activity(card).peak_device_bytes, 1'000'000);
}

TEST_P(Shortage, TakesBackSpareBlocksScratchAndThePoolsReserve) {
  const Stream side(card);
  total(to_device(counting(100'000), card), {.stream = side});
  bytes(1 << 20, side);
  bytes(memory_bytes / 2);
  card.synchronize();
  EXPECT_EQ(card.backend().free_bytes(), memory_bytes);
  const AnyArray all = bytes(memory_bytes);
  EXPECT_THAT(error_of([&] { bytes(4096); }),
              AllOf(HasSubstr("4096 bytes were needed, and 0 of"), Not(HasSubstr("limit"))));
}

VECC_ON_NEW_CARDS(Shortage);

class FailedDriverCall : public OnNewCard {
 protected:
  /// Runs `work` while driver call number `victim` fails. Returns whether it made so many.
  static bool survives(int victim, const std::function<void()>& work) {
    SCOPED_TRACE(victim);
    std::atomic<int> calls = 0;
    std::string failed;
    std::string error;
    {
      const simulator::Interception failing([&](std::string_view call) {
        if (calls++ != victim) return CUDA_SUCCESS;
        failed = call;
        return victim % 2 == 0 ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_OUT_OF_MEMORY;
      });
      error = error_of(work);
    }
    EXPECT_THAT(error, AnyOf("no error", HasSubstr("CUDA failed while"))) << failed;
    CUcontext current = nullptr;
    simulator::driver().context_get(&current);
    EXPECT_EQ(current, nullptr) << failed;
    return calls > victim;
  }

  simulator::Resources settled() {
    // A fault whose clearing failed is still to be reported.
    EXPECT_THAT(error_of([&] { card.synchronize(); }), AnyOf("no error", HasSubstr("zero")));
    drop_caches(card);
    return simulator::live(card);
  }

  /// Fails each call of `work` in turn, once its kernels are loaded.
  void fail_each_call(const std::function<void()>& work, bool keeps_lanes = false) {
    work();
    const simulator::Resources before = settled();
    for (int victim = 0; !HasFailure() && survives(victim, work); ++victim) {
      settled();
      work();
      const simulator::Resources after = settled();
      if (!keeps_lanes) {
        EXPECT_TRUE(after == before) << victim;
        continue;
      }
      // How many lanes are kept depends on how the threads ran.
      const std::int64_t lanes = after.streams - before.streams;
      EXPECT_LE(lanes, 2 * card.backend().tuning.streaming_threads) << victim;
      EXPECT_EQ(after.events - before.events, lanes) << victim;
      EXPECT_EQ(after.pinned_blocks - before.pinned_blocks, lanes) << victim;
      EXPECT_EQ(after.device_bytes, before.device_bytes) << victim;
    }
  }

  void fail_each_call_on_host_array(std::int64_t length) {
    card.backend().tuning.streaming_threads = 2;  // More would only repeat the same calls.
    const Integers values = counting(length);
    const Integers wanted = counting(length, 1);
    const auto work = [&] {
      const Array<std::int64_t> sum = add(values, 1, {.device = card});
      EXPECT_EQ(std::memcmp(sum.data(), wanted.data(), length * sizeof(std::int64_t)), 0);
    };
    fail_each_call(work, true);
  }
};

TEST_P(FailedDriverCall, WhileStarting) {
  const auto work = [&] {
    EXPECT_EQ(integers_of(ratio(Integers{6, 9}, 3, {.device = card})), Integers({2, 3}));
  };
  work();
  const simulator::Resources usual = settled();
  for (int victim = 0; !HasFailure(); ++victim) {
    card = new_card();
    if (!survives(victim, work)) break;
    work();
    EXPECT_TRUE(settled() == usual) << victim;
    EXPECT_THAT(simulator::take_activity(card).misuses, ::testing::IsEmpty()) << victim;
  }
}

TEST_P(FailedDriverCall, InATypicalRun) {
  constexpr std::int64_t n = 20'000;
  const auto resident = to_device(counting(n), card);
  fail_each_call([&] {
    const Stream side(card);
    const auto ones = to_device(Integers(n, 1), card);
    const Array<std::int64_t> next = add(resident, ones, {.stream = side});
    const Array<std::int64_t> same = ratio(next, ones, {.stream = side});
    Event(card, side).synchronize();
    EXPECT_EQ(integers_of(total(same, {.stream = CU_STREAM_PER_THREAD})),
              Integers{n * (n + 1) / 2});
    EXPECT_THAT(error_of([&] { ratio(ones, 0); }),
                AnyOf(HasSubstr("zero"), HasSubstr("CUDA failed while")));
    add(resident, 0, {.out = resident});  // Until it is written, it keeps the streams that read it.
  });
  EXPECT_EQ(resident.to_vector(), counting(n));
}

TEST_P(FailedDriverCall, WithLargeHostArrays) {
  if (!GetParam()) GTEST_SKIP() << "it is slow, and the next test covers cards without pools";
  fail_each_call_on_host_array(1'500'000);
}

TEST_P(FailedDriverCall, WithHostArraysInSmallChunks) {
  card.backend().tuning.chunk_bytes = 16 << 10;
  fail_each_call_on_host_array(4000);
}

VECC_ON_NEW_CARDS(FailedDriverCall);

}  // namespace
}  // namespace vecc::testing
