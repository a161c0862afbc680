#include "runtime/cuda/launches.hpp"

#include "runtime/cuda/gpu_kernel.hpp"

namespace vecc::detail {

CUresult Launches::enqueue() const {
  Workspace workspace = queue.workspace(executable.plan);
  workspace.fault_lock = fault.lock;
  workspace.fault_record = reinterpret_cast<std::uint64_t>(fault.record);
  CUresult result = CUDA_SUCCESS;
  ParameterWords words;
  for (std::size_t i = 0; i < executable.kernels.size() && result == CUDA_SUCCESS; ++i) {
    const Launch& launch = executable.plan.launches[i];
    fill_parameters(executable, launch, bindings, workspace, words);
    result = static_cast<const GpuKernel&>(*executable.kernels[i]).launch(launch, words, queue);
    if (queue.is_captured()) queue.keep(executable.kernels[i]);
  }
  return result;
}

}  // namespace vecc::detail
