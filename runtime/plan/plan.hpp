#pragma once

// Turns a job into launches. It is a pure function of the job and the device's limits, so a plan
// can be tested for a card that is not there.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <vecc/device.hpp>

#include "runtime/interface/parameters.hpp"
#include "runtime/interface/tuning.hpp"
#include "runtime/plan/job.hpp"

namespace vecc::detail {

struct Launch {
  Variant variant;
  std::int64_t grid = 1;
  int block = 1;
  int cluster = 1;  ///< Blocks that run together.
  int shared_bytes = 0;
  /// Until the call is made, each address holds an offset.
  std::vector<std::uint64_t> words;
  std::string work;  ///< In words, for `explain`.
};

struct Plan {
  std::vector<Launch> launches;
  std::int64_t scratch_bytes = 0;
  std::int64_t tickets = 0;
  std::vector<std::string> reasons;
};

/// What a plan has to work with.
struct Resources {
  DeviceProperties device;
  Tuning tuning;
  /// The variants to choose from, or nothing if any can be compiled.
  std::optional<std::vector<Variant>> offered;
  /// The most threads that a block of the variant may have, given its registers.
  std::function<int(const Variant&)> max_threads;
};

Plan make_plan(const Job& job, const Resources& resources);

}  // namespace vecc::detail
