#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <vecc/module.hpp>

#include "tools/bench/workload.hpp"

namespace vecc::bench {

struct Measurement {
  double seconds = 0;
  std::int64_t bytes = 0;
  std::string plan;  ///< The variant and its first launch.
};

/// Times a call whose arguments are on `options.device`. The results are left in `options.out`.
Measurement time_call(const Function& function, const std::vector<Argument>& arguments,
                      Options& options);

/// Times a workload, and throws Error if a sample of its results is wrong.
Measurement measure(const Module& module, const Workload& workload, Device device);

}  // namespace vecc::bench
