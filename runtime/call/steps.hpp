#pragma once

// Runs a call as its function's steps, where that saves work; see Signature.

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
};

/// `prepare` plans the job of the step with the given number.
Steps plan_steps(const Job& job, std::span<const Signature* const> steps,
                 const DeviceProperties& device,
                 const std::function<Executable(std::size_t, const Job&)>& prepare);

/// `bindings` are those of the whole function.
void run_steps(const Steps& steps, std::span<const Binding> bindings, Backend& backend,
               const Stream& stream);

}  // namespace vecc::detail
