#pragma once

#include "runtime/cuda/queues.hpp"

namespace vecc::detail {

/// A CUDA event. Only the constructor needs the context current and locked.
class GpuMarker : public Marker {
 public:
  GpuMarker(Queues& queues, std::shared_ptr<GpuQueue> queue);
  GpuMarker(const GpuMarker&) = delete;
  GpuMarker& operator=(const GpuMarker&) = delete;
  ~GpuMarker() override;

  [[nodiscard]] bool done() const override;
  void synchronize() const override;
  void precede(const Stream& stream) const override;
  [[nodiscard]] double seconds_since(const Marker& earlier) const override;

 private:
  Queues& queues_;
  std::shared_ptr<GpuQueue> queue_;
  Context& context_;
  Health::Point point_;
  CUevent event_ = nullptr;
};

}  // namespace vecc::detail
