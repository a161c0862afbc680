#include "runtime/cuda/queue.hpp"

#include <bit>
#include <utility>

#include "runtime/devices/faults.hpp"

namespace vecc::detail {
namespace {

constexpr std::size_t smallest_block = 512;
constexpr std::size_t most_spare_blocks = 16;

std::size_t size_class(std::size_t bytes) {
  return std::bit_width((std::max(bytes, smallest_block) - 1) / smallest_block);
}

}  // namespace

GpuQueue::GpuQueue(Backend& backend, Context& context, Kind kind, CUstream handle)
    : backend_(backend), context_(context), kind_(kind), handle_(handle) {
  const Driver& driver = context.driver;
  driver.check(driver.event_create(&latest_, CU_EVENT_DISABLE_TIMING), "creating an event");
  if (kind != Kind::owned) return;
  const CUresult created = driver.stream_create(&handle_, CU_STREAM_NON_BLOCKING);
  if (created != CUDA_SUCCESS) driver.event_destroy(latest_);
  driver.check(created, "creating a stream");
}

GpuQueue::~GpuQueue() {
  context_.clean_up([&] {
    const Driver& driver = context_.driver;
    precede(context_.janitor);
    for (const Block& block : {scratch_, tickets_}) {
      if (block.address != 0) context_.free(block.address, context_.janitor);
    }
    for (const auto& blocks : spare_) {
      for (const CUdeviceptr address : blocks) context_.free(address, context_.janitor);
    }
    if (fault_.record != nullptr) {
      // A kernel may still write to the slot, and its next user must find it clear.
      driver.stream_synchronize(context_.janitor);
      if (const auto fault = context_.take_fault(fault_)) context_.orphaned_fault = fault;
      context_.return_fault_slot(fault_);
    }
    driver.event_destroy(latest_);
    if (kind_ == Kind::owned) driver.stream_destroy(handle_);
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
  context_.driver.check(context_.driver.event_record(latest_, handle_), "recording an event");
}

void GpuQueue::precede(CUstream stream) {
  const Driver& driver = context_.driver;
  if (kind_ == Kind::legacy || kind_ == Kind::owned) {
    driver.check(driver.event_record(latest_, handle_), "recording an event");
  }
  driver.check(driver.stream_wait(stream, latest_, 0), "ordering two streams");
}

CUdeviceptr GpuQueue::allocate(std::size_t bytes) {
  if (const std::size_t index = size_class(bytes); index < size_classes) {
    if (!spare_[index].empty()) {
      const CUdeviceptr address = spare_[index].back();
      spare_[index].pop_back();
      return address;
    }
    bytes = smallest_block << index;
  }
  const CUdeviceptr address = context_.allocate(bytes, is_captured() ? context_.janitor : handle_);
  if (is_captured())
    context_.driver.check(context_.driver.stream_synchronize(context_.janitor),
                          "allocating for a graph");
  enqueued();
  return address;
}

bool GpuQueue::keep_spare(CUdeviceptr address, std::size_t bytes) {
  const std::size_t index = size_class(bytes);
  if (index >= size_classes || spare_[index].size() == most_spare_blocks) return false;
  spare_[index].push_back(address);
  return true;
}

void GpuQueue::recycle(CUdeviceptr address, std::size_t bytes) {
  if (is_captured()) {
    keep({reinterpret_cast<void*>(address), [&context = context_, address](void*) {
            context.clean_up([&] { context.free(address, context.janitor); });
          }});
  } else if (!keep_spare(address, bytes)) {
    if (kind_ == Kind::borrowed) precede(context_.janitor);
    context_.free(address, kind_ == Kind::borrowed ? context_.janitor : handle_);
  }
}

bool GpuQueue::grow(Block& block, std::size_t bytes) {
  if (bytes <= block.bytes) return false;
  const Block old = std::exchange(block, {allocate(std::bit_ceil(bytes)), std::bit_ceil(bytes)});
  if (old.address != 0) recycle(old.address, old.bytes);
  return true;
}

Workspace GpuQueue::workspace(const Plan& plan) {
  grow(scratch_, plan.scratch_bytes);
  if (grow(tickets_, plan.tickets * sizeof(std::uint32_t))) {
    const CUresult cleared = context_.driver.fill(tickets_.address, 0, tickets_.bytes, handle_);
    if (cleared != CUDA_SUCCESS) {
      recycle(tickets_.address, tickets_.bytes);
      tickets_ = {};
      context_.driver.fail(cleared, "clearing scratch memory");
    }
  }
  return {.scratch = scratch_.address, .tickets = tickets_.address};
}

FaultSlot GpuQueue::fault_slot() {
  if (fault_.record == nullptr) fault_ = context_.take_fault_slot();
  return fault_;
}

void GpuQueue::report_fault() {
  if (fault_.record == nullptr) return;
  if (const auto fault = context_.take_fault(fault_)) throw fault_error(*fault);
}

}  // namespace vecc::detail
