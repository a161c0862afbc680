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

DeviceBuffer::DeviceBuffer(std::shared_ptr<GpuQueue> queue, Block memory)
    : context_(queue->context()), memory_(memory), writer_(std::move(queue)) {
  address = reinterpret_cast<void*>(memory.address);
}

DeviceBuffer::~DeviceBuffer() {
  bool is_spare = false;
  silently([&] {
    context_.driver.require_usable();  // A forked child may have inherited the lock.
    const std::scoped_lock lock(context_.mutex);
    is_spare = readers_.empty() && writer_->keep_spare(memory_);
  });
  if (is_spare) return;
  context_.clean_up([&] {
    const std::scoped_lock lock(context_.mutex);
    if (writer_->is_busy() || std::ranges::any_of(readers_, &GpuQueue::is_busy)) {
      auto successor = std::make_shared<DeviceBuffer>(writer_, memory_);
      successor->readers_ = readers_;
      return context_.release_later(std::move(successor));
    }
    if (readers_.empty()) return writer_->recycle(memory_);
    writer_->precede_janitor();
    for (const auto& reader : readers_) reader->precede_janitor();
    context_.memory.free(memory_, context_.janitor);
  });
}

void DeviceBuffer::report_fault() const {
  const Context::Scope scope(context_);
  const std::scoped_lock lock(context_.mutex);
  std::shared_ptr(writer_)->report_fault();  // Another thread may replace the writer meanwhile.
}

void DeviceBuffer::before_read(const std::shared_ptr<GpuQueue>& queue) {
  if (queue == writer_ || std::ranges::contains(readers_, queue)) return;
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
