// Times CUB for compare.py. Each line of input is "OPERATION TYPE AXIS LOW HIGH ROWS COLUMNS LAW",
// where LAW is that of ragged rows, or "none". The answers follow the protocol of worker.py.

#include <cstdint>
#include <cstdio>
#include <iostream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "tools/bench/row_lengths.hpp"
#include "tools/vecc/timing.hpp"

namespace {

struct Request {
  std::string operation;
  std::string type;
  int axis = 0;
  float low = 0;
  float high = 0;
  int rows = 0;
  int columns = 0;
  std::string law;

  int size() const { return rows * columns; }
};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
auto allocate(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return std::unique_ptr<T, cudaError_t (*)(void*)>(memory, cudaFree);
}

template <class T>
struct Randomize {
  T* data;
  float low;
  float high;

  __device__ void operator()(int i) const {
    const auto bits = vecc::bench::random_bits(reinterpret_cast<std::uint64_t>(data + i));
    data[i] = static_cast<T>(low + (high - low) * 0x1p-24F * static_cast<float>(bits >> 40));
  }
};

template <class T>
auto random_array(const Request& request) {
  auto array = allocate<T>(request.size());
  check(cub::DeviceFor::Bulk(request.size(), Randomize<T>{array.get(), request.low, request.high}));
  return array;
}

template <class Call>
double time_call(const Call& call) {
  return vecc::cli::seconds_per_call([&] { check(call()); },
                                     [] { check(cudaDeviceSynchronize()); });
}

/// For algorithms that first say how much scratch they need. It is allocated once.
template <class Call>
double time_with_scratch(const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  const auto scratch = allocate<char>(bytes + 1);
  return time_call([&] { return call(scratch.get(), bytes); });
}

template <class T, class Operator, class... Inputs>
double time_transform(int count, Operator op, Inputs*... inputs) {
  const auto out = allocate<T>(count);
  return time_call([&] {
    return cub::DeviceTransform::Transform(cuda::std::tuple{inputs...}, out.get(), count, op);
  });
}

struct Gelu {
  __device__ __half operator()(__half stored) const {
    const float x = stored;
    return 0.5F * x * (1 + erff(x * 0.70710678F));
  }
};

struct Product {
  const float* x;
  const float* y;

  __host__ __device__ float operator()(int i) const { return x[i] * y[i]; }
};

struct RowStart {
  int columns;

  __host__ __device__ int operator()(int row) const { return row * columns; }
};

template <class T>
double time_add(const Request& request) {
  return time_transform<T>(request.size(), cuda::std::plus<T>{}, random_array<T>(request).get(),
                           random_array<T>(request).get());
}

/// Three plain copies of pageable memory, around a kernel on device arrays that already exist.
double time_host_add(const Request& request) {
  const int count = request.size();
  const std::size_t bytes = count * sizeof(float);
  const std::vector<float> a(count, request.low);
  const std::vector<float> b(count, request.high);
  std::vector<float> sum(count, 1);
  const auto x = allocate<float>(count);
  const auto y = allocate<float>(count);
  const auto z = allocate<float>(count);
  return time_call([&] {
    check(cudaMemcpy(x.get(), a.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(y.get(), b.data(), bytes, cudaMemcpyHostToDevice));
    check(cub::DeviceTransform::Transform(cuda::std::tuple{x.get(), y.get()}, z.get(), count,
                                          cuda::std::plus<float>{}));
    return cudaMemcpy(sum.data(), z.get(), bytes, cudaMemcpyDeviceToHost);
  });
}

double time_sums(const Request& request) {
  const auto x = random_array<float>(request);
  const auto out = allocate<float>(request.rows);
  const auto starts =
      thrust::make_transform_iterator(thrust::counting_iterator<int>(0), RowStart{request.columns});
  return time_with_scratch([&](void* scratch, std::size_t& bytes) {
    if (request.rows == 1) {
      return cub::DeviceReduce::Sum(scratch, bytes, x.get(), out.get(), request.size());
    }
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x.get(), out.get(), request.rows, starts,
                                           starts + 1);
  });
}

double time_ragged_sums(const Request& request) {
  const auto x = random_array<float>(request);
  const auto offsets = vecc::bench::RowLengths(request.law).offsets(request.size());
  const auto starts = allocate<std::int64_t>(offsets.size());
  check(cudaMemcpy(starts.get(), offsets.data(), offsets.size() * sizeof(std::int64_t),
                   cudaMemcpyHostToDevice));
  const int rows = static_cast<int>(offsets.size() - 1);
  const auto out = allocate<float>(rows);
  return time_with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x.get(), out.get(), rows, starts.get(),
                                           starts.get() + 1);
  });
}

double time_cumsum(const Request& request) {
  const auto x = random_array<float>(request);
  const auto out = allocate<float>(request.size());
  return time_with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, x.get(), out.get(), request.size());
  });
}

double time_dot(const Request& request) {
  const auto x = random_array<float>(request);
  const auto y = random_array<float>(request);
  const auto out = allocate<float>(1);
  return time_with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(scratch, bytes, thrust::counting_iterator<int>(0),
                                              out.get(), request.size(), cuda::std::plus<float>{},
                                              Product{x.get(), y.get()}, 0.0F);
  });
}

double time_argmax(const Request& request) {
  const auto x = random_array<float>(request);
  const auto value = allocate<float>(1);
  const auto position = allocate<std::int64_t>(1);
  return time_with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ArgMax(scratch, bytes, x.get(), value.get(), position.get(),
                                     request.size());
  });
}

/// Nothing where CUB has no ready algorithm.
std::optional<double> time_request(const Request& request) {
  const std::string what = request.operation + ' ' + request.type;
  if (request.law != "none") {
    return what == "sum f32" ? std::optional(time_ragged_sums(request)) : std::nullopt;
  }
  if (what == "sum f32" && request.axis == -1) return time_sums(request);
  if (request.rows > 1) return std::nullopt;
  if (what == "add f32") return time_add<float>(request);
  if (what == "add u8") return time_add<std::uint8_t>(request);
  if (what == "host_add_existing f32") return time_host_add(request);
  if (what == "dot f32") return time_dot(request);
  if (what == "argmax f32") return time_argmax(request);
  if (what == "cumsum f32") return time_cumsum(request);
  if (what == "gelu f16") {
    return time_transform<__half>(request.size(), Gelu{}, random_array<__half>(request).get());
  }
  if (what == "difference f32") {
    const auto x = random_array<float>(request);
    return time_transform<float>(request.size() - 1, cuda::std::minus<float>{}, x.get() + 1,
                                 x.get());
  }
  return std::nullopt;
}

}  // namespace

int main() {
  if (const cudaError_t status = cudaFree(nullptr); status != cudaSuccess) {
    std::cerr << cudaGetErrorString(status) << '\n';
    return 1;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::printf("{\"version\": \"%d.%d.%d\"}\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
              CUB_SUBMINOR_VERSION);
  for (Request request; std::cin >> request.operation >> request.type >> request.axis >>
                        request.low >> request.high >> request.rows >> request.columns >>
                        request.law;) {
    try {
      if (const std::optional<double> seconds = time_request(request)) {
        std::printf("{\"seconds\": %.9g}\n", *seconds);
      } else {
        std::puts("{}");
      }
    } catch (const std::exception& error) {
      std::printf("{\"error\": \"%s\"}\n", error.what());
    }
  }
}
