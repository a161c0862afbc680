#pragma once

#include "runtime/cuda/queue.hpp"

namespace vecc::detail {

/// One kernel, loaded into a context. Apart from the destructor, it needs the context current.
class GpuKernel : public Kernel {
 public:
  GpuKernel(Context& context, const KernelCode& code, int max_shared_bytes);
  GpuKernel(const GpuKernel&) = delete;
  GpuKernel& operator=(const GpuKernel&) = delete;
  ~GpuKernel() override;

  /// Runs the tiles that `words` name.
  [[nodiscard]] CUresult launch(const Launch& launch, ParameterWords& words,
                                const GpuQueue& queue) const;
  /// The launch's blocks that one processor runs at once.
  [[nodiscard]] int resident_blocks(const Launch& launch) const;

 private:
  Context& context_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  bool starts_early_;
};

}  // namespace vecc::detail
