#pragma once

#include <memory>
#include <vector>

#include "runtime/cuda/queue.hpp"

namespace vecc::detail {

/// Device memory that orders its reads, writes and release across the streams that use it.
/// Its constructor and `before_` methods need the context current and locked.
class DeviceBuffer : public Buffer {
 public:
  /// Owns `memory`, which came from `queue`'s `allocate`, or which is ready for any stream.
  DeviceBuffer(std::shared_ptr<GpuQueue> queue, Block memory);
  ~DeviceBuffer() override;

  void before_read(const std::shared_ptr<GpuQueue>& queue);
  void before_write(const std::shared_ptr<GpuQueue>& queue);
  void report_fault() const override;

 private:
  Context& context_;
  Block memory_;
  std::shared_ptr<GpuQueue> writer_;
  std::vector<std::shared_ptr<GpuQueue>> readers_;  // Others, which have waited for the writer.
};

}  // namespace vecc::detail
