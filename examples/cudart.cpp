// vecc beside the CUDA runtime: on its memory, on its stream, and in its graphs. No nvcc is needed.

#include <cstdio>
#include <stdexcept>

#include <cuda_runtime_api.h>
#include <cudart_kernels.hpp>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

int main() {
  int gpus = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpus); status != cudaSuccess) {
    std::printf("Skipped, since there is no usable GPU: %s\n", cudaGetErrorString(status));
    return 77;
  }

  constexpr int count = 1 << 20;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  void* memory = nullptr;
  check(cudaMalloc(&memory, (count + 1) * sizeof(float)));
  check(cudaMemsetAsync(memory, 0, count * sizeof(float), stream));

  // vecc asks the driver where a pointer points. Nothing is copied.
  const vecc::View<float> x(static_cast<float*>(memory), {count});
  const vecc::View<float> sum(x.data() + count, {});
  const auto step = [&] {
    kernels::shift(x, 1, {.out = x, .stream = stream});
    kernels::total(x, {.out = sum, .stream = stream});
  };
  const auto has_taken = [&](int steps) {
    float value = 0;
    check(cudaMemcpyAsync(&value, sum.data(), sizeof value, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    std::printf("After step %d, the sum is %.0f\n", steps, value);
    return value == static_cast<float>(steps * count);
  };

  // The first call loads the kernels, which must be done before a capture.
  step();
  bool right = has_taken(1);

  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step();
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t steps = nullptr;
  check(cudaGraphInstantiateWithFlags(&steps, graph, 0));
  for (int i = 0; i < 5; ++i) check(cudaGraphLaunch(steps, stream));
  right &= has_taken(6);

  check(cudaGraphExecDestroy(steps));
  check(cudaGraphDestroy(graph));
  check(cudaFree(memory));
  check(cudaStreamDestroy(stream));
  return right ? 0 : 1;
}
