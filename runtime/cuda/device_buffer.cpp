#include "runtime/cuda/device_buffer.hpp"

#include <algorithm>

namespace vecc::detail {
namespace {

/// An array that is only ever read must not keep every stream that read it.
constexpr std::size_t most_readers = 64;

}  // namespace

DeviceBuffer::DeviceBuffer(std::shared_ptr<GpuQueue> queue, CUdeviceptr memory, std::size_t bytes)
    : bytes_(bytes), writer_(std::move(queue)) {
  address = reinterpret_cast<void*>(memory);
}

DeviceBuffer::~DeviceBuffer() {
  Context& context = writer_->context();
  context.clean_up([&] {
    const auto memory = reinterpret_cast<CUdeviceptr>(address);
    if (readers_.empty() && writer_->keep_spare(memory, bytes_)) return;
    if (writer_->is_busy() || std::ranges::any_of(readers_, &GpuQueue::is_busy)) {
      auto successor = std::make_shared<DeviceBuffer>(writer_, memory, bytes_);
      successor->readers_ = readers_;
      return context.release_later(std::move(successor));
    }
    if (readers_.empty()) return writer_->recycle(memory, bytes_);
    writer_->precede(context.janitor);
    for (const auto& reader : readers_) reader->precede(context.janitor);
    context.free(memory, context.janitor);
  });
}

void DeviceBuffer::before_read(const std::shared_ptr<GpuQueue>& queue) {
  if (queue == writer_ || std::ranges::find(readers_, queue) != readers_.end()) return;
  if (readers_.size() == most_readers) return before_write(queue);
  writer_->precede(queue->handle());
  readers_.push_back(queue);
}

void DeviceBuffer::before_write(const std::shared_ptr<GpuQueue>& queue) {
  for (const auto& reader : readers_) {
    if (reader != queue) reader->precede(queue->handle());
  }
  if (queue != writer_) {
    writer_->precede(queue->handle());
    writer_ = queue;
  }
  readers_.clear();
}

}  // namespace vecc::detail
