#pragma once

#include <atomic>
#include <cstdint>

#include <vecc/error.hpp>

#include "runtime/cuda/context_mutex.hpp"
#include "runtime/cuda/driver.hpp"

namespace vecc::detail {

struct Block {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

/// The one source of device memory, which keeps vecc within its limit. Its methods need the
/// context current and locked.
class DeviceMemory {
 public:
  /// What `allocate` throws. Giving back caches may mend it.
  struct Shortage : Error {
    explicit Shortage(std::size_t needed) : Error("out of device memory"), bytes(needed) {}
    std::size_t bytes;
  };

  DeviceMemory(const Driver& driver, ContextMutex& mutex, const std::atomic<std::int64_t>& limit)
      : driver_(driver), mutex_(mutex), limit_(limit) {}

  /// Does nothing on a device without pools.
  void create_pool(CUdevice device, std::size_t memory_bytes);
  void destroy_pool();
  [[nodiscard]] bool has_pool() const { return pool_ != nullptr; }

  /// Memory that work enqueued on `stream` from now on may use.
  Block allocate(std::size_t bytes, CUstream stream);
  /// Frees it once the work now on `stream` is done. Without a pool, the stream must be one that
  /// is never destroyed.
  void free(Block block, CUstream stream);
  /// Returns the pool's reserve to the driver. The caller has waited for the frees.
  void trim();

  /// A power of two, which is easier to reuse, unless that would waste much of the limit.
  [[nodiscard]] std::size_t rounded(std::size_t bytes) const;
  /// True after the limit was lowered to less than vecc holds.
  [[nodiscard]] bool is_over_limit() const { return exceeds_limit(held_); }
  /// What could be allocated if `cached` of the bytes now held were freed.
  [[nodiscard]] std::size_t available(std::size_t cached) const;
  [[nodiscard]] Error explain(const Shortage& shortage) const;

 private:
  [[nodiscard]] std::size_t limit() const { return limit_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool exceeds_limit(std::size_t bytes) const {
    const std::size_t most = limit();
    return most != 0 && bytes > most;
  }

  const Driver& driver_;
  ContextMutex& mutex_;
  const std::atomic<std::int64_t>& limit_;
  CUmemoryPool pool_ = nullptr;
  std::size_t total_ = 0;
  std::size_t held_ = 0;
  /// Since the last trim. The device may not have these back yet, so they count against the limit.
  std::size_t freed_ = 0;
};

}  // namespace vecc::detail
