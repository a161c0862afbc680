#pragma once

// Turns a job into launches. It is a pure function of the job and the device's limits, so a plan
// can be tested for a card that is not there.

#include <algorithm>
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

/// One stage of one box. It takes several launches if it has several ranges, or if its tiles exceed
/// the grid and its blocks do not stride.
struct Launch {
  Variant variant;
  int stage = 0;
  std::int64_t tiles = 0;
  std::int64_t grid = 1;
  int block = 1;
  int cluster = 1;  ///< Blocks that run together.
  int shared_bytes = 0;
  std::int64_t positions = 0;     ///< In its pass, as far as is known.
  std::int64_t range_length = 0;  ///< 0 if it is not walked in ranges.
  double seconds = 0;  ///< For one range, on a slow day. A guess unless the work is known.
  /// The bytes of scratch memory that are set to zero before each range.
  std::int64_t first_cleared = 0;
  std::int64_t cleared = 0;
  /// Until the call is made, each address holds an offset.
  std::vector<std::uint64_t> words{};
  std::string work{};  ///< In words, for `explain`.

  [[nodiscard]] std::int64_t ranges() const {
    return range_length == 0 ? 1 : std::max<std::int64_t>(divide_up(positions, range_length), 1);
  }
  [[nodiscard]] std::int64_t most_tiles() const { return variant.strides ? tiles : grid; }
  [[nodiscard]] std::int64_t count() const { return ranges() * divide_up(tiles, most_tiles()); }
};

struct Plan {
  std::vector<Launch> launches;
  std::int64_t scratch_bytes = 0;
  std::int64_t tickets = 0;
  bool ragged = false;  ///< The offsets are bound after the operands.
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

/// Whether a job may have `ranges`. The kernels of older modules cannot run them.
bool offers_ranges(const std::optional<std::vector<Variant>>& offered);

Plan make_plan(const Job& job, const Resources& resources);

}  // namespace vecc::detail
