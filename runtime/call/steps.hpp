#pragma once

// Plans a call as its function's steps, where that saves work; see Signature.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/devices/backend.hpp"

namespace vecc::detail {

struct Steps {
  /// One step, on one chunk of the items.
  struct Run {
    std::size_t step = 0;
    std::shared_ptr<const Executable> executable;
    std::vector<std::int64_t> offsets;  ///< Of the chunk in each operand, in bytes.
  };

  std::vector<Run> runs;                    ///< None if the function is better run whole.
  std::vector<std::int64_t> bytes_written;  ///< To temporaries, by one run of each step.
  std::int64_t temporary_bytes = 0;         ///< They share one allocation.
  std::int64_t chunks = 0;
  int first_temporary = 0;  ///< See Signature::arrays.
};

/// Chunks of one job share a plan if this is the same: their shape and alignment.
std::vector<std::int64_t> chunk_kind(const Job& chunk);

/// Whether the job is better run as these steps than whole.
bool steps_pay(const Job& job, std::span<const Signature* const> steps,
               const DeviceProperties& device);

/// `prepare` plans the job of the step with the given number. A job with ranges is one chunk.
Steps plan_steps(const Job& job, std::span<const Signature* const> steps,
                 const DeviceProperties& device,
                 const std::function<Executable(std::size_t, const Job&)>& prepare);

}  // namespace vecc::detail
