#include "runtime/cuda/device_buffer.hpp"

#include <algorithm>

#include <vecc/error.hpp>

namespace vecc::detail {
namespace {

/// An array that is only ever read must not keep every stream that read it.
constexpr std::size_t most_readers = 64;

void order(GpuQueue& earlier, const GpuQueue& later) {
  if (earlier.is_busy()) {
    throw Error(
        "the array was last used on a stream that cannot be waited for during a graph capture; "
        "make this call before or after the capture");
  }
  earlier.precede(later.handle());
}

}  // namespace

DeviceBuffer::DeviceBuffer(std::shared_ptr<GpuQueue> queue, CUdeviceptr memory, std::size_t bytes)
    : context_(queue->context()), bytes_(bytes), writer_(std::move(queue)) {
  address = reinterpret_cast<void*>(memory);
}

DeviceBuffer::~DeviceBuffer() {
  context_.clean_up([&] {
    const auto memory = reinterpret_cast<CUdeviceptr>(address);
    if (readers_.empty() && writer_->keep_spare(memory, bytes_)) return;
    if (writer_->is_busy() || std::ranges::any_of(readers_, &GpuQueue::is_busy)) {
      auto successor = std::make_shared<DeviceBuffer>(writer_, memory, bytes_);
      successor->readers_ = readers_;
      return context_.release_later(std::move(successor));
    }
    if (readers_.empty()) return writer_->recycle(memory, bytes_);
    writer_->precede(context_.janitor);
    for (const auto& reader : readers_) reader->precede(context_.janitor);
    context_.free(memory, context_.janitor);
  });
}

void DeviceBuffer::report_fault() const {
  const Context::Scope scope(context_);
  const std::scoped_lock lock(context_.mutex);
  writer_->report_fault();
}

void DeviceBuffer::before_read(const std::shared_ptr<GpuQueue>& queue) {
  if (queue == writer_ || std::ranges::find(readers_, queue) != readers_.end()) return;
  if (readers_.size() == most_readers) return before_write(queue);
  order(*writer_, *queue);
  readers_.push_back(queue);
}

void DeviceBuffer::before_write(const std::shared_ptr<GpuQueue>& queue) {
  for (const auto& reader : readers_) {
    if (reader != queue) order(*reader, *queue);
  }
  if (queue != writer_) {
    order(*writer_, *queue);
    writer_ = queue;
  }
  readers_.clear();
}

}  // namespace vecc::detail
