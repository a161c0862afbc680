#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/cuda/driver.hpp"
#include "runtime/interface/parameters.hpp"

namespace vecc::detail {

/// Where a kernel reports its fault.
struct FaultSlot {
  FaultRecord* record = nullptr;  ///< In host memory that the device can write.
  CUdeviceptr lock = 0;
};

/// A GPU's primary context, and what all of its streams share. It is never destroyed, since the
/// driver may already be gone at exit.
class Context {
 public:
  Context(const Driver& table, CUdevice device, std::size_t memory_bytes);

  /// Makes the context current on this thread, and puts the caller's back afterwards. Meanwhile
  /// the thread may allocate and free even if some stream is being captured in a graph.
  class Scope {
   public:
    explicit Scope(const Context& context) : Scope(context.driver, context.handle_) {}
    Scope(const Driver& driver, CUcontext context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Driver& driver_;
    CUcontext previous_ = nullptr;
    bool switched_ = false;
    CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  /// Runs clean-up in the context, under the lock. After a fork or a failure there is nothing
  /// that clean-up could do or say, so it stays silent.
  template <class Action>
  void clean_up(const Action& action) noexcept {
    if (forked_after_start()) return;
    try {
      const Scope scope(*this);
      const std::scoped_lock lock(mutex);
      action();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  /// Keeps `owner` until a later call, for a release that cannot happen now. It needs no lock.
  void release_later(std::shared_ptr<void> owner);

  // The rest needs the context current and the lock held.

  void release_what_waited();

  /// Memory that work enqueued on `stream` from now on may use.
  CUdeviceptr allocate(std::size_t bytes, CUstream stream);
  /// Frees memory once the work now on `stream` is done.
  void free(CUdeviceptr address, CUstream stream) const;

  FaultSlot take_fault_slot();
  /// The fault in the slot, if there is one, which is then cleared.
  [[nodiscard]] std::optional<FaultRecord> take_fault(FaultSlot slot) const;
  void return_fault_slot(FaultSlot slot) { fault_slots_.push_back(slot); }

  const Driver& driver;
  /// Guards enqueueing and its books. Waits for results happen without it.
  std::recursive_mutex mutex;
  /// For frees that must wait for several streams, so that none of those is held up.
  CUstream janitor = nullptr;
  /// From a stream or graph that was destroyed before anyone waited for it.
  std::optional<FaultRecord> orphaned_fault;

 private:
  CUcontext handle_ = nullptr;
  CUmemoryPool pool_ = nullptr;  // Null on devices without pools.
  std::vector<FaultSlot> fault_slots_;
  std::mutex waiting_mutex_;
  std::vector<std::shared_ptr<void>> waiting_;
  std::atomic<bool> any_waiting_ = false;
};

}  // namespace vecc::detail
