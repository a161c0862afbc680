#include "runtime/cuda/queue.hpp"

#include <atomic>
#include <bit>
#include <utility>

#include "runtime/devices/faults.hpp"

namespace vecc::detail {
namespace {

constexpr std::size_t smallest_block = 512;
constexpr std::size_t most_spare_blocks = 16;

std::atomic<std::uint64_t> queues_made = 0;

std::size_t size_class(std::size_t bytes) {
  return std::bit_width((std::max(bytes, smallest_block) - 1) / smallest_block);
}

}  // namespace

GpuQueue::GpuQueue(Backend& backend, Context& context, Kind kind, CUstream handle)
    : backend_(backend), context_(context), id_(++queues_made), kind_(kind), handle_(handle) {
  const Driver& driver = context.driver;
  driver.check(driver.event_create(&latest_, CU_EVENT_DISABLE_TIMING), "creating an event");
  if (kind != Kind::owned) return;
  const CUresult created = driver.stream_create(&handle_, CU_STREAM_NON_BLOCKING);
  if (created != CUDA_SUCCESS) driver.event_destroy(latest_);
  driver.check(created, "creating a stream");
}

GpuQueue::~GpuQueue() {
  context_.clean_up([&] {
    const std::scoped_lock lock(context_.mutex);
    scratch_carries_over = false;
    drop_caches();
    if (kind_ == Kind::owned) context_.driver.stream_destroy(handle_);
    context_.mutex.after_unlock([&context = context_, latest = latest_, slot = fault_] {
      // A kernel may still write to the slot, and its next user must find it clear.
      if (slot.record != nullptr) context.driver.event_synchronize(latest);
      context.driver.event_destroy(latest);
      if (slot.record == nullptr) return;
      const std::scoped_lock relock(context.mutex);
      if (const auto fault = context.fault_slots.take_fault(slot))
        context.fault_slots.orphaned = fault;
      context.fault_slots.give_back(slot);
    });
    // Unloading a kernel may wait too.
    if (!kept_.empty())
      context_.mutex.after_unlock([kept = std::move(kept_)]() mutable { kept.clear(); });
  });
}

bool GpuQueue::is_busy() const {
  if (kind_ != Kind::legacy && kind_ != Kind::owned) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return context_.driver.capture_status(handle_, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void GpuQueue::enqueued() {
  if (kind_ != Kind::borrowed) return;
  const CUresult result = context_.driver.event_record(latest_, handle_);
  if (result == CUDA_SUCCESS) return;
  context_.wait(handle_);  // Nothing can be ordered after the work, so it must be over.
  context_.driver.fail(result, "recording an event");
}

void GpuQueue::precede(CUstream stream) {
  const Driver& driver = context_.driver;
  if (kind_ == Kind::legacy || kind_ == Kind::owned) {
    driver.check(driver.event_record(latest_, handle_), "recording an event");
  }
  driver.check(driver.stream_wait(stream, latest_, 0), "ordering two streams");
}

void GpuQueue::precede_janitor() {
  // A driver that cannot order two streams has as a rule stopped, and then this returns at once.
  if (!silently([&] { precede(context_.janitor); })) context_.driver.context_synchronize();
}

std::optional<Block> GpuQueue::take_spare(std::size_t bytes) {
  const std::size_t index = size_class(bytes);
  if (index >= size_classes || spare_[index].empty() || context_.memory.is_over_limit())
    return std::nullopt;
  const Block block{spare_[index].back(), smallest_block << index};
  if (context_.memory.rounded(std::max(bytes, smallest_block)) != block.bytes) return std::nullopt;
  spare_[index].pop_back();
  return block;
}

Block GpuQueue::allocate(std::size_t bytes) {
  if (const std::optional<Block> spare = take_spare(bytes)) return *spare;
  DeviceMemory& memory = context_.memory;
  if (size_class(bytes) < size_classes) bytes = memory.rounded(std::max(bytes, smallest_block));
  CUstream stream = is_captured() ? context_.errands : handle_;
  const Block block = memory.allocate(bytes, stream);
  if (is_captured()) {
    context_.mutex.after_unlock(
        [&driver = context_.driver, stream] { driver.stream_synchronize(stream); });
  }
  try {
    enqueued();
  } catch (const Error&) {
    recycle(block);
    throw;
  }
  return block;
}

bool GpuQueue::keep_spare(Block block) {
  const std::size_t index = size_class(block.bytes);
  if (index >= size_classes || block.bytes != smallest_block << index ||
      spare_[index].size() == most_spare_blocks) {
    return false;
  }
  spare_[index].push_back(block.address);
  return true;
}

void GpuQueue::recycle(Block block) {
  if (is_captured()) {
    keep({reinterpret_cast<void*>(block.address), [&context = context_, block](void*) {
            context.clean_up([&] {
              const std::scoped_lock lock(context.mutex);
              context.memory.free(block, context.janitor);
            });
          }});
  } else if (!keep_spare(block)) {
    const bool here = kind_ != Kind::borrowed && context_.memory.has_pool();
    if (!here) precede_janitor();
    context_.memory.free(block, here ? handle_ : context_.janitor);
  }
}

bool GpuQueue::grow(Block& block, std::size_t bytes) {
  if (bytes <= block.bytes) return false;
  const Block old = std::exchange(block, allocate(context_.memory.rounded(bytes)));
  if (old.address != 0) recycle(old);
  return true;
}

Workspace GpuQueue::workspace(const Plan& plan) {
  grow(scratch_, plan.scratch_bytes);
  if (grow(tickets_, plan.tickets * sizeof(std::uint32_t))) {
    const CUresult cleared = context_.driver.fill(tickets_.address, 0, tickets_.bytes, handle_);
    if (cleared != CUDA_SUCCESS) {
      recycle(std::exchange(tickets_, {}));
      context_.driver.fail(cleared, "clearing scratch memory");
    }
  }
  return {.scratch = scratch_.address, .tickets = tickets_.address};
}

std::size_t GpuQueue::cached_bytes() const {
  std::size_t bytes = is_workspace_idle() ? scratch_.bytes + tickets_.bytes : 0;
  for (int i = 0; i < size_classes; ++i) bytes += spare_[i].size() * (smallest_block << i);
  return bytes;
}

void GpuQueue::drop_caches() {
  precede_janitor();
  const auto free = [&](Block block) { context_.memory.free(block, context_.janitor); };
  if (is_workspace_idle()) {
    free(std::exchange(scratch_, {}));
    free(std::exchange(tickets_, {}));
  }
  for (int i = 0; i < size_classes; ++i) {
    for (const CUdeviceptr address : spare_[i]) free({address, smallest_block << i});
    spare_[i].clear();
  }
}

FaultSlot GpuQueue::fault_slot() {
  if (fault_.record != nullptr) return fault_;
  const FaultSlot slot = context_.fault_slots.take();
  if (fault_.record == nullptr) return fault_ = slot;
  context_.fault_slots.give_back(slot);  // Another thread came first.
  return fault_;
}

void GpuQueue::report_fault() {
  if (fault_.record == nullptr) return;
  if (const auto fault = context_.fault_slots.take_fault(fault_)) throw fault_error(*fault);
}

}  // namespace vecc::detail
