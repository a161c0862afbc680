#include "runtime/cuda/fault_slots.hpp"

#include <atomic>
#include <utility>

#include "runtime/cuda/context.hpp"

namespace vecc::detail {
namespace {

constexpr std::size_t lock_bytes = sizeof(std::uint32_t);

}  // namespace

CUresult FaultSlots::clear_locks(CUdeviceptr first, std::size_t count) {
  const CUresult result = context_.driver.fill(first, 0, count * lock_bytes, context_.errands);
  return result == CUDA_SUCCESS ? context_.wait(context_.errands) : result;
}

void FaultSlots::add_slots() {
  constexpr std::size_t count = 128;
  const Driver& driver = context_.driver;
  const Block locks = context_.memory.allocate(count * lock_bytes, context_.errands);
  void* records = nullptr;
  CUresult result = clear_locks(locks.address, count);
  if (result == CUDA_SUCCESS) {
    result = context_.mutex.without([&] {
      return driver.host_allocate(&records, count * sizeof(FaultRecord),
                                  CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE);
    });
  }
  if (result != CUDA_SUCCESS) {
    context_.memory.free(locks, context_.errands);
    driver.fail(result, "allocating fault records");
  }
  for (std::size_t i = 0; i < count; ++i) {
    free_.push_back({new (static_cast<FaultRecord*>(records) + i) FaultRecord,
                     locks.address + (i * lock_bytes)});
  }
}

FaultSlot FaultSlots::take() {
  if (free_.empty()) add_slots();
  const FaultSlot slot = free_.back();
  free_.pop_back();
  return slot;
}

std::optional<FaultRecord> FaultSlots::take_fault(FaultSlot slot) {
  if (std::atomic_ref(slot.record->site).load(std::memory_order_acquire) == 0) return std::nullopt;
  const FaultRecord record = std::exchange(*slot.record, {});
  if (const CUresult result = clear_locks(slot.lock, 1); result != CUDA_SUCCESS) {
    *slot.record = record;  // A lock that stayed set without it would hide every later fault.
    context_.driver.fail(result, "clearing a fault");
  }
  return record;
}

}  // namespace vecc::detail
