#pragma once

#include <string>
#include <vector>

#include "runtime/devices/backend.hpp"

namespace vecc::detail {

struct Driver;

struct Gpus {
  std::vector<Backend*> backends;
  std::string why_none;
};

/// The machine's GPUs. The first call loads the driver, but creates no context.
const Gpus& system_gpus();

/// The backends that have created their context.
std::vector<Backend*> started_gpus();

/// Another backend, with its own streams and memory. Tests lower its limits, or fake its driver.
Backend& make_gpu_backend(const Driver& driver, int ordinal);

}  // namespace vecc::detail
