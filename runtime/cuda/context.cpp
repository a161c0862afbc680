#include "runtime/cuda/context.hpp"

#include <atomic>
#include <utility>

#include <fmt/format.h>
#include <vecc/error.hpp>

namespace vecc::detail {

Context::Scope::Scope(const Driver& driver, CUcontext context) : driver_(driver) {
  if (forked_after_start()) {
    throw Error(
        "CUDA cannot be used after fork: the parent process had already started it. Start child "
        "processes with exec or spawn, or fork before the first GPU call");
  }
  driver.check(driver.context_get(&previous_), "reading the current context");
  switched_ = previous_ != context;
  if (switched_) driver.check(driver.context_set(context), "making the context current");
  driver.capture_mode(&capture_mode_);
}

Context::Scope::~Scope() {
  driver_.capture_mode(&capture_mode_);
  if (switched_) driver_.context_set(previous_);
}

void Context::release_later(std::shared_ptr<void> owner) {
  const std::scoped_lock lock(waiting_mutex_);
  waiting_.push_back(std::move(owner));
  any_waiting_ = true;
}

void Context::release_what_waited() {
  if (!any_waiting_.load(std::memory_order_relaxed)) return;
  std::vector<std::shared_ptr<void>>
      released;  // After the lock, since some may have to wait again.
  const std::scoped_lock lock(waiting_mutex_);
  released.swap(waiting_);
  any_waiting_ = false;
}

Context::Context(const Driver& table, CUdevice device, std::size_t memory_bytes) : driver(table) {
  if (!forked_after_start()) {
    driver.check(driver.context_retain(&handle_, device), "creating the context");
  }
  const Scope scope(*this);
  int has_pools = 0;
  driver.check(
      driver.device_attribute(&has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device),
      "reading the device's properties");
  if (has_pools != 0) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
    driver.check(driver.pool_create(&pool_, &properties), "creating a memory pool");
    // By default a pool gives everything back at each synchronisation, and allocates it again.
    cuuint64_t kept = memory_bytes / 4;
    driver.check(driver.pool_set(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept),
                 "creating a memory pool");
  }
  driver.check(driver.stream_create(&janitor, CU_STREAM_NON_BLOCKING), "creating a stream");
}

CUdeviceptr Context::allocate(std::size_t bytes, CUstream stream) {
  CUdeviceptr address = 0;
  const CUresult result = pool_ != nullptr ? driver.pool_allocate(&address, bytes, pool_, stream)
                                           : driver.allocate(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    driver.memory_info(&free_bytes, &total_bytes);
    throw Error(fmt::format("out of device memory: {} bytes were needed, and {} of {} are free",
                            bytes, free_bytes, total_bytes));
  }
  driver.check(result, "allocating device memory");
  return address;
}

void Context::free(CUdeviceptr address, CUstream stream) const {
  if (pool_ != nullptr) {
    driver.pool_free(address, stream);
  } else {
    driver.stream_synchronize(stream);
    driver.free(address);
  }
}

FaultSlot Context::take_fault_slot() {
  if (fault_slots_.empty()) {
    constexpr std::size_t count = 128;
    const char* doing = "allocating fault records";
    void* records = nullptr;
    driver.check(driver.host_allocate(&records, count * sizeof(FaultRecord),
                                      CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE),
                 doing);
    const CUdeviceptr locks = allocate(count * sizeof(std::uint32_t), janitor);
    driver.check(driver.fill(locks, 0, count * sizeof(std::uint32_t), janitor), doing);
    driver.check(driver.stream_synchronize(janitor), doing);
    for (std::size_t i = 0; i < count; ++i) {
      fault_slots_.push_back({new (static_cast<FaultRecord*>(records) + i) FaultRecord,
                              locks + (i * sizeof(std::uint32_t))});
    }
  }
  const FaultSlot slot = fault_slots_.back();
  fault_slots_.pop_back();
  return slot;
}

std::optional<FaultRecord> Context::take_fault(FaultSlot slot) const {
  if (std::atomic_ref(slot.record->site).load(std::memory_order_acquire) == 0) return std::nullopt;
  const FaultRecord record = std::exchange(*slot.record, {});
  driver.check(driver.fill(slot.lock, 0, sizeof(std::uint32_t), janitor), "clearing a fault");
  driver.check(driver.stream_synchronize(janitor), "clearing a fault");
  return record;
}

}  // namespace vecc::detail
