#pragma once

#include <cstdint>
#include <optional>

#include <vecc/device.hpp>

namespace vecc::cli {

/// What the user allows a GPU. They mean nothing to the CPU.
struct DeviceLimits {
  std::int64_t memory_bytes = 0;  ///< 0 for all of it.
  std::optional<double> launch_seconds;

  void apply_to(Device device) const {
    if (!device.is_gpu()) return;
    device.set_memory_limit(memory_bytes);
    if (launch_seconds) device.set_launch_budget(*launch_seconds);
  }
};

}  // namespace vecc::cli
