#pragma once

// Every way that a function can be run, as a test parameter.

#include <cstdint>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <vecc/module.hpp>

namespace vecc::testing {

struct Target {
  enum class Place : std::uint8_t {
    cpu,
    tiny_simulated,
    old_simulated,
    h100_simulated,
    gpu,
    gpu_as_old_card
  };
  const char* name;
  Place place;
  bool ahead_of_time;   ///< Only the standard variants are offered. On a GPU, they come from PTX...
  bool native = false;  ///< ...which is portable, unless this is set.
};

void PrintTo(const Target& target, std::ostream* stream);

class OnTarget : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  [[nodiscard]] static Device device();
  [[nodiscard]] static bool is_simulated();
  /// `types` are those that an ahead-of-time module must hold.
  [[nodiscard]] static Module compile(const std::string& source,
                                      const std::vector<DType>& types = {},
                                      const std::string& name = "test.vec");
  /// Calls on the target's device.
  static std::vector<AnyArray> call(const Function& function,
                                    const std::vector<Argument>& arguments, Options options = {});
};

std::vector<Target> host_targets();
std::vector<Target> simulated_targets();
std::vector<Target> gpu_targets();

/// Sets the device's memory limit so that about `bytes` more can be allocated.
void leave_free(Device device, std::int64_t bytes);

/// The message of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace vecc::testing

#define VECC_ON_EVERY_TARGET(suite)                                          \
  INSTANTIATE_TEST_SUITE_P(Host, suite, ::testing::ValuesIn(host_targets()), \
                           ::testing::PrintToStringParamName());             \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, ::testing::ValuesIn(gpu_targets()),   \
                           ::testing::PrintToStringParamName())

#define VECC_ON_EVERY_GPU(suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(Host, suite, ::testing::ValuesIn(simulated_targets()), \
                           ::testing::PrintToStringParamName());                  \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, ::testing::ValuesIn(gpu_targets()),        \
                           ::testing::PrintToStringParamName())
