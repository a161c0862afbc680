// Many threads at once, on their own and shared streams.

#include <array>
#include <mutex>
#include <random>
#include <thread>

#include <malloc.h>
#include <vecc/jit.hpp>

#include "runtime/devices/backend.hpp"
#include "tests/runtime/cards.hpp"

namespace vecc::testing {
namespace {

constexpr int threads = 16;

class Crowd {
 public:
  /// Rows of `length` are long enough that their reduction is split.
  Crowd(Device device, const Module& module, std::int64_t length)
      : device_(device), module_(module), length_(length) {
    for (int kind = 0; kind < kinds; ++kind) act(kind, 1, Stream(device), {});
  }

  /// Makes at least this many calls, and drops what they leave.
  void run(int calls) {
    {
      std::array<std::jthread, threads> crowd;
      for (std::jthread& thread : crowd) {
        thread = std::jthread([this, calls, seed = ++seeds_] {
          EXPECT_EQ(error_of([&] { work(seed, (calls + threads - 1) / threads); }), "no error");
        });
      }
    }
    parcel_ = {};
    drop_caches(device_);
  }

 private:
  static constexpr int kinds = 6;

  struct Parcel {
    Array<std::int64_t> array;
    std::int64_t first = 0;
  };

  void work(unsigned seed, int calls) {
    std::mt19937 random(seed);
    const Stream own(device_);
    const std::array streams{own, own, shared_[0], shared_[1], Stream()};
    for (int i = 0; i < calls && !::testing::Test::HasFailure(); ++i) {
      const auto kind = static_cast<int>(random() % kinds);
      const auto k = static_cast<std::int64_t>(random() % 1000);
      act(kind, k, own, streams[random() % streams.size()]);
    }
  }

  void act(int kind, std::int64_t k, const Stream& own, const Stream& stream) {
    const Options on{.device = device_, .stream = stream};
    const Function add = module_["add"];
    const Function ratio = module_["ratio"];
    if (kind == 0) {
      EXPECT_TRUE(integers_of(add(counting(100), k, on)) == counting(100, k));
    } else if (kind == 1) {
      EXPECT_EQ(integers_of(module_["total"](add(resident_, k, on), on)),
                Integers{(length_ * (length_ - 1) / 2) + (k * length_)});
    } else if (kind == 2) {
      EXPECT_TRUE(integers_of(ratio(add(small_, k, on), 1, on)) == counting(100, k));
    } else if (kind == 3) {
      // On a shared stream, any of its users could hear of the fault.
      const auto divide = [&] {
        integers_of(ratio(small_, 0, {.stream = k % 2 ? own : Stream()}));
      };
      EXPECT_THAT(error_of(divide), ::testing::HasSubstr("zero"));
    } else if (kind == 4) {
      const Parcel got = swap({add(small_, k, {.stream = Stream(device_)}), k});
      if (got.array.size() == 0) return;
      EXPECT_TRUE(integers_of(add(got.array, 1, on)) == counting(100, got.first + 1));
    } else {
      std::ignore = AnyArray::empty(DType::u8, {k * 2000}, device_, stream);
      swap({add(small_, k, on), k});
      Event(device_, stream).synchronize();
    }
  }

  /// Leaves an array for another thread to read and free.
  Parcel swap(Parcel parcel) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(parcel_, std::move(parcel));
  }

  Device device_;
  const Module& module_;
  std::int64_t length_;
  Array<std::int64_t> resident_ = to_device(counting(length_), device_);
  Array<std::int64_t> small_ = to_device(counting(100), device_);
  std::array<Stream, 2> shared_{Stream(device_), Stream(device_)};
  unsigned seeds_ = 0;
  std::mutex mutex_;
  Parcel parcel_;
};

class Stress : public OnNewCard {};

TEST_P(Stress, SixteenThreadsLeaveNothingBehind) {
  const auto run = [&](int calls) {
    Crowd(card, module, 20'000).run(calls);
    drop_caches(card);
    return simulator::live(card);
  };
  const simulator::Resources before = run(threads);
  const simulator::Resources after = run(400);
  EXPECT_TRUE(after == before);
}

VECC_ON_NEW_CARDS(Stress);

TEST(GpuStress, SixteenThreadsMakeAHundredThousandCalls) {
  if (!Device::automatic().is_gpu()) GTEST_SKIP() << "there is no GPU";
  const Device gpu = Device::cuda();
  const Module module = compile(everyday_source);
  Crowd crowd(gpu, module, 1 << 20);
  // Under a limit, free memory is vecc's own account, which other processes do not disturb.
  const auto device_bytes = [&] {
    constexpr std::int64_t limit = 1 << 30;
    gpu.set_memory_limit(limit);
    const std::int64_t used = limit - gpu.backend().free_bytes();
    gpu.set_memory_limit(0);
    return used;
  };
  const auto host_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  crowd.run(10'000);
  const std::int64_t device_before = device_bytes();
  const std::size_t host_before = host_bytes();
  crowd.run(100'000);
  EXPECT_EQ(device_bytes(), device_before);
  EXPECT_LE(host_bytes(), host_before + (4 << 20));
}

}  // namespace
}  // namespace vecc::testing
