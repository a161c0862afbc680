// Calls that are captured in a CUDA graph.

#include <dlfcn.h>
#include <vecc/jit.hpp>

#include "runtime/cuda/driver.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

template <class Signature, class... Arguments>
void cuda(const char* symbol, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  ASSERT_EQ(reinterpret_cast<Signature>(dlsym(driver, symbol))(arguments...), CUDA_SUCCESS)
      << symbol;
}

/// The parameter says whether the stream is the caller's own blocking one, or vecc's.
class Graphs : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!Device::automatic().is_gpu()) GTEST_SKIP() << "there is no GPU";
    CUcontext context = nullptr;
    cuda<PFN_cuDevicePrimaryCtxRetain_v7000>("cuDevicePrimaryCtxRetain", &context, 0);
    cuda<PFN_cuCtxSetCurrent_v4000>("cuCtxSetCurrent", context);
    CUstream handle = nullptr;
    if (GetParam()) cuda<PFN_cuStreamCreate_v2000>("cuStreamCreate", &handle, 0U);
    stream = GetParam() ? Stream(handle) : Stream(Device::cuda());
  }

  void TearDown() override {
    if (executable_ != nullptr)
      cuda<PFN_cuGraphExecDestroy_v10000>("cuGraphExecDestroy", executable_);
  }

  void capture(const std::function<void()>& work) {
    Device::cuda().synchronize();
    CUgraph graph = nullptr;
    cuda<PFN_cuStreamBeginCapture_v10010>("cuStreamBeginCapture_v2", stream.handle(),
                                          CU_STREAM_CAPTURE_MODE_GLOBAL);
    work();
    cuda<PFN_cuStreamEndCapture_v10000>("cuStreamEndCapture", stream.handle(), &graph);
    cuda<PFN_cuGraphInstantiateWithFlags_v11040>("cuGraphInstantiateWithFlags", &executable_, graph,
                                                 0ULL);
    cuda<PFN_cuGraphDestroy_v10000>("cuGraphDestroy", graph);
  }

  void launch() { cuda<PFN_cuGraphLaunch_v10000>("cuGraphLaunch", executable_, stream.handle()); }

  static Module module() {
    return compile(R"(
      fn add(a: f32, b: f32) -> f32 = a + b;
      fn centre(x: f32[n]) -> f32[n] = x - max(x) + sum(x) / n;
      fn ratio(a: i32, b: i32) -> i32 = a // b;)");
  }

  Stream stream;

 private:
  CUgraphExec executable_ = nullptr;
};

TEST_P(Graphs, KeepTheirTemporariesScratchAndKernels) {
  constexpr std::int64_t n = 1 << 20;
  const auto x = Array<float>::full({n}, 0, Device::cuda());
  auto unrelated = Array<float>::full({n}, 0, Device::cuda());
  Array<float> latest;
  {
    const Module kernels = module();
    const auto step = [&] {
      latest = kernels["centre"](kernels["add"](x, 1, {.stream = stream}), {.stream = stream});
      kernels["add"](latest, 1, {.out = x, .stream = stream});
    };
    step();
    capture([&] {
      unrelated = {};
      step();
    });
  }
  std::vector<Array<float>> others;
  for (int i = 0; i < 3; ++i) {
    others.push_back(Array<float>::full({n}, -7, Device::cuda()));
    launch();
  }
  stream.synchronize();
  EXPECT_THAT(x.to_vector(), Each(8));
  EXPECT_THAT(latest.to_vector(), Each(7));
  for (const Array<float>& other : others) EXPECT_THAT(other.to_vector(), Each(-7));
}

TEST_P(Graphs, KeepTheArraysBetweenSteps) {
  const Function twice = compile(R"(fn twice(m: f32[n, n], v: f32[n]) -> f32[n] {
      let once = [sum(m[i] * v) for i in 0..n];
      [sum(m[i] * once) for i in 0..n]
  })")["twice"];
  const auto m = Array<float>::full({256, 256}, 1.0F / 128, Device::cuda());
  const auto v = Array<float>::full({256}, 1, Device::cuda());
  twice(m, v, {.out = v, .stream = stream});
  capture([&] { twice(m, v, {.out = v, .stream = stream}); });
  const auto other = Array<float>::full({256}, -7, Device::cuda());
  launch();
  launch();
  stream.synchronize();
  EXPECT_THAT(v.to_vector(), Each(64));
  EXPECT_THAT(other.to_vector(), Each(-7));
}

TEST_P(Graphs, ReportFaultsAndRefuseHostArrays) {
  const Module kernels = module();
  const auto divisors = Array<std::int32_t>::full({5}, 2, Device::cuda());
  Array<std::int32_t> result = kernels["ratio"](8, divisors, {.stream = stream});
  const std::vector<float> host(3);
  kernels["add"](host, 1, {.stream = stream});
  capture([&] {
    EXPECT_THAT(error_of([&] { kernels["add"](host, 1, {.stream = stream}); }),
                HasSubstr("cannot capture"));
    result = kernels["ratio"](12, divisors, {.stream = stream});
  });
  launch();
  stream.synchronize();
  EXPECT_THAT(result.to_vector(), Each(6));
  divisors.assign(Array<std::int32_t>::full({5}, 0));
  launch();
  EXPECT_THAT(error_of([&] { stream.synchronize(); }), HasSubstr("zero"));
}

INSTANTIATE_TEST_SUITE_P(Gpu, Graphs, ::testing::Bool());

}  // namespace
}  // namespace vecc::testing
