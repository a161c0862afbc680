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

/// The GPUs that may hold work of a stream which vecc did not make.
std::vector<Backend*> gpus_behind(CUstream_st* stream);

/// Another backend, with its own streams and memory. Tests lower its limits, or fake its driver.
Backend& make_gpu_backend(const Driver& driver, int ordinal);

}  // namespace vecc::detail
