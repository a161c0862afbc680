#pragma once

// Tests that each need a simulated card of their own.

#include <numeric>

#include <vecc/vecc.hpp>

#include "tests/runtime/targets.hpp"
#include "tests/simulator/controls.hpp"

namespace vecc::testing {

inline constexpr const char* everyday_source = R"(
  fn add(a: i64, b: i64) -> i64 = a + b;
  fn total(x: i64[n]) -> i64 = sum(x);
  fn ratio(a: i64, b: i64) -> i64 = a // b;)";

using Integers = std::vector<std::int64_t>;

inline Integers counting(std::int64_t count, std::int64_t first = 0) {
  Integers values(count);
  std::ranges::iota(values, first);
  return values;
}

inline Integers integers_of(const Array<std::int64_t>& array) { return array.to_vector(); }

/// Makes vecc give back the device memory that it only caches. It removes any limit.
inline void drop_caches(Device device) {
  device.set_memory_limit(1);
  error_of([&] { std::ignore = AnyArray::empty(DType::u8, {2}, device); });
  device.set_memory_limit(0);
  device.synchronize();
}

/// The parameter says whether the card has memory pools.
class OnNewCard : public ::testing::TestWithParam<bool> {
 protected:
  static constexpr std::int64_t memory_bytes = 64 << 20;

  static Device new_card() {
    return simulator::new_device({.memory_bytes = memory_bytes, .has_pools = GetParam()});
  }

  void TearDown() override {
    EXPECT_THAT(simulator::take_activity(card).misuses, ::testing::IsEmpty());
  }

  Device card = new_card();
  Module module{simulator::compile(everyday_source, "test.vec")};
  Function add = module["add"];
  Function total = module["total"];
  Function ratio = module["ratio"];
};

}  // namespace vecc::testing

#define VECC_ON_NEW_CARDS(suite)                           \
  INSTANTIATE_TEST_SUITE_P(Host, suite, ::testing::Bool(), \
                           [](auto pools) { return pools.param ? "WithPools" : "WithoutPools"; })
