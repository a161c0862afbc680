#pragma once

#include "runtime/cuda/context.hpp"
#include "runtime/devices/backend.hpp"

namespace vecc::detail {

/// One kernel, loaded into a context. Apart from the destructor, it needs the context current.
class GpuKernel : public Kernel {
 public:
  GpuKernel(Context& context, const KernelCode& code);
  GpuKernel(const GpuKernel&) = delete;
  GpuKernel& operator=(const GpuKernel&) = delete;
  ~GpuKernel() override;

  [[nodiscard]] CUresult launch(const Launch& launch, ParameterWords& words, CUstream stream) const;

 private:
  Context& context_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  bool starts_early_;
};

}  // namespace vecc::detail
