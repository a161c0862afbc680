#pragma once

#include <optional>
#include <vector>

#include <cuda.h>

#include "runtime/interface/parameters.hpp"

namespace vecc::detail {

class Context;

/// Where a kernel reports its fault.
struct FaultSlot {
  FaultRecord* record = nullptr;  ///< In host memory that the device can write.
  CUdeviceptr lock = 0;
};

/// A context's fault slots. Its methods need the context current and locked once, and those that
/// take something may let go of the lock for a while.
class FaultSlots {
 public:
  explicit FaultSlots(Context& context) : context_(context) {}

  FaultSlot take();
  /// The fault in the slot, if there is one, which is then cleared.
  [[nodiscard]] std::optional<FaultRecord> take_fault(FaultSlot slot);
  /// The slot is clear, and no kernel will write to it.
  void give_back(FaultSlot slot) { free_.push_back(slot); }

  /// From a stream or graph that was destroyed before anyone waited for it.
  std::optional<FaultRecord> orphaned;

 private:
  void add_slots();
  CUresult clear_locks(CUdeviceptr first, std::size_t count);

  Context& context_;
  std::vector<FaultSlot> free_;
};

}  // namespace vecc::detail
