#include "runtime/cuda/gpu_kernel.hpp"

#include <algorithm>
#include <array>

#include "runtime/interface/text.hpp"

namespace vecc::detail {

GpuKernel::GpuKernel(Context& context, const KernelCode& code, int max_shared_bytes)
    : context_(context), starts_early_(code.architecture >= dependent_launch_architecture) {
  const Driver& driver = context.driver;
  std::array<char, 2048> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  const auto load = [&](const std::string& image) {
    return driver.module_load(&module_, image.c_str(), options.size(), options.data(),
                              values.data());
  };
  // A driver that is older than the assembler refuses its cubins, but takes the PTX.
  CUresult result = code.cubin.empty() ? CUDA_ERROR_NO_BINARY_FOR_GPU : load(code.cubin);
  if (result != CUDA_SUCCESS) result = load(code.ptx);
  if (result == CUDA_SUCCESS) {
    result = driver.module_function(&function_, module_, code.entry.c_str());
    if (result == CUDA_SUCCESS) {
      result = driver.function_attribute(&max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                         function_);
    }
    if (result == CUDA_SUCCESS && max_shared_bytes > portable_shared_bytes) {
      result = driver.function_set(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   max_shared_bytes);
    }
    if (result != CUDA_SUCCESS) driver.module_unload(module_);
  }
  if (result != CUDA_SUCCESS) {
    driver.fail(result, formatted("loading the sm_{} kernel {}{}{}", code.architecture, code.entry,
                                  log[0] == 0 ? "" : ": ", log.data()));
  }
}

GpuKernel::~GpuKernel() {
  context_.clean_up([&] { context_.driver.module_unload(module_); });
}

int GpuKernel::resident_blocks(const Launch& launch) const {
  int blocks = 0;
  context_.driver.check(
      context_.driver.occupancy(&blocks, function_, launch.block, launch.shared_bytes),
      "sizing a launch");
  return std::max(blocks, 1);
}

CUresult GpuKernel::launch(const Launch& launch, ParameterWords& words,
                           const GpuQueue& queue) const {
  std::array<CUlaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (starts_early_ && !queue.is_captured()) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  if (launch.cluster > 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {static_cast<unsigned>(launch.cluster), 1, 1};
  }
  const std::uint64_t tiles =
      words[static_cast<int>(Word::end_tile)] - words[static_cast<int>(Word::first_tile)];
  const CUlaunchConfig configuration{
      .gridDimX = static_cast<unsigned>(std::min<std::uint64_t>(launch.grid, tiles)),
      .gridDimY = 1,
      .gridDimZ = 1,
      .blockDimX = static_cast<unsigned>(launch.block),
      .blockDimY = 1,
      .blockDimZ = 1,
      .sharedMemBytes = static_cast<unsigned>(launch.shared_bytes),
      .hStream = queue.handle(),
      .attrs = attributes.data(),
      .numAttrs = count};
  std::array<void*, 1> arguments{words.data()};
  return context_.driver.launch(&configuration, function_, arguments.data(), nullptr);
}

}  // namespace vecc::detail
