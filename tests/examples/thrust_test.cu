// Thrust's containers and pointers as arguments and outputs, in a file that nvcc compiles.

#include <cudart_kernels.hpp>
#include <gtest/gtest.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>

namespace {

constexpr int count = 100'000;

class GpuThrust : public ::testing::Test {
  void SetUp() override {
    if (!vecc::Device::automatic().is_gpu()) GTEST_SKIP() << "there is no GPU";
  }
};

TEST_F(GpuThrust, WritesIntoADeviceVectorWithoutACopy) {
  thrust::device_vector<float> x(count, 1);
  const vecc::Array<float> result = kernels::shift(x, 2, {.out = x});
  EXPECT_TRUE(result.device().is_gpu());
  EXPECT_EQ(result.data(), x.data().get());
  EXPECT_EQ(thrust::count(x.begin(), x.end(), 3.0F), count);
}

TEST_F(GpuThrust, ReadsAConstDeviceVectorAndLeavesTheResultThere) {
  const thrust::device_vector<float> x(count, 1);
  const vecc::Array<float> sum = kernels::total(x);
  EXPECT_TRUE(sum.device().is_gpu());
  EXPECT_EQ(sum.item(), count);
  EXPECT_THROW(kernels::shift(x, 1, {.out = x}), vecc::Error);
}

TEST_F(GpuThrust, ViewsADevicePointer) {
  thrust::device_vector<float> x(count, 1);
  const thrust::device_ptr<float> second = x.data() + 1;
  const vecc::View<float> odd(second, {count / 2}, vecc::Dims{2});
  EXPECT_EQ(odd.data(), second.get());
  kernels::shift(odd, 1, {.out = odd});
  const thrust::host_vector<float> back = x;
  for (int i = 0; i < count; ++i) ASSERT_EQ(back[i], 1 + i % 2) << i;
}

TEST_F(GpuThrust, TakesAResultOnTheSameStream) {
  const vecc::Stream stream(vecc::Device::cuda());
  const auto x = vecc::Array<float>::full({count}, 1, vecc::Device::cuda(), stream);
  const vecc::Array<float> y = kernels::shift(x, 2, {.stream = stream});
  const thrust::device_ptr<float> first(y.data());
  EXPECT_EQ(thrust::reduce(thrust::cuda::par.on(stream.handle()), first, first + count), 3 * count);
}

TEST(Thrust, AHostVectorIsAHostArray) {
  const thrust::host_vector<float> x(count, 1);
  const vecc::Array<float> sum = kernels::total(x);
  EXPECT_FALSE(sum.device().is_gpu());
  EXPECT_EQ(sum.item(), count);
}

}  // namespace
