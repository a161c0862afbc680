#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/cuda/context_mutex.hpp"
#include "runtime/cuda/device_memory.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/fault_slots.hpp"
#include "runtime/cuda/health.hpp"

namespace vecc::detail {

/// A GPU's primary context, and what all of its streams share. Once the device has started it is
/// never destroyed, since the driver may already be gone at exit.
class Context {
 public:
  Context(const Driver& table, CUdevice ordinal, std::size_t memory_bytes,
          const std::atomic<std::int64_t>& memory_limit);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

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

  /// Runs clean-up in the context, without taking the lock. After a fork or a failure there is
  /// nothing that clean-up could do or say, so it stays silent.
  template <class Action>
  void clean_up(const Action& action) noexcept {
    bool began = false;
    const auto attempt = [&] {
      const Scope scope(*this);
      began = true;
      action();
    };
    // Nobody else can release the resource, so one failure to enter the context is not the end.
    if (!silently(attempt) && !began) silently(attempt);
  }

  /// Keeps `owner` until a later call, for a release that cannot happen now. It needs no lock.
  void release_later(std::shared_ptr<void> owner);

  // The rest needs the context current and the lock held.

  void release_what_waited();
  /// Waits for a stream, and lets other threads take the lock meanwhile.
  CUresult wait(CUstream stream);

  const Driver& driver;
  const CUdevice device;
  ContextMutex mutex;
  DeviceMemory memory;
  FaultSlots fault_slots{*this};
  /// For frees that must wait for several streams, so that none of those is held up.
  CUstream janitor = nullptr;
  /// For small jobs that the host waits for. It follows no other stream, so they end soon.
  CUstream errands = nullptr;

 private:
  Context(const Driver& table, CUdevice ordinal, const std::atomic<std::int64_t>& memory_limit);

  CUcontext handle_ = nullptr;
  std::mutex waiting_mutex_;
  std::vector<std::shared_ptr<void>> waiting_;
  std::atomic<bool> any_waiting_ = false;
};

/// The device of a stream other than the default ones.
CUdevice device_of(const Driver& driver, CUstream stream);

}  // namespace vecc::detail
