#pragma once

// Enqueues the launches of a call, in slices where the device has a launch budget.

#include <functional>

#include "runtime/cuda/queue.hpp"

namespace vecc::detail {

struct Launches {
  const Executable& executable;
  std::span<const Binding> bindings;
  const Portion& portion;
  GpuQueue& queue;
  FaultSlot fault;
  /// Waits for the stream, and lets other threads enqueue meanwhile.
  std::function<CUresult()> wait;

  /// Needs the context current and locked. Stops at the first failure, and returns it.
  [[nodiscard]] CUresult enqueue() const;
};

}  // namespace vecc::detail
