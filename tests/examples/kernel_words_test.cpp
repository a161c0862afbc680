// The driver example needs a GPU, but the CPU's kernels read the same words.

#include <numeric>

#include <gtest/gtest.h>
#include <vecc/jit.hpp>

#include "examples/driver_api_words.hpp"
#include "runtime/interface/kernel_source.hpp"
#include "runtime/interface/parameters.hpp"
#include "runtime/interface/read_file.hpp"
#include "runtime/interface/standard_variants.hpp"
#include "runtime/interface/tuning.hpp"

namespace vecc::detail {
namespace {

TEST(KernelInterface, TheDriverExampleFillsInTheRightWords) {
  const auto programs = std::filesystem::canonical("/proc/self/exe").parent_path();
  const auto source = compile_on_demand(
      read_file(programs / "../share/vecc/examples/driver_api.vec", 1 << 20), "driver_api.vec");
  const auto saxpy = source->instantiate(0, {});
  EXPECT_TRUE(standard_variants(saxpy->signature(), {}).front().strides);

  const DeviceProperties& cpu = Device::cpu().properties();
  const Variant variant =
      standard_variants(saxpy->signature(), Tuning::for_cpu(cpu.vector_bytes)).front();
  const KernelCode code = saxpy->code(variant, cpu);

  constexpr int count = 1003;
  std::vector<float> x(count);
  std::ranges::iota(x, 0);
  const std::vector<float> y(count, 0.5F);
  std::vector<float> result(count + 1, -1);
  const auto address = [](const auto& values) {
    return reinterpret_cast<std::uint64_t>(values.data());
  };
  const example::Words words = example::saxpy_words(2, address(x), address(y), address(result),
                                                    count, variant.lanes, variant.groups);
  ASSERT_EQ(words[ParameterLayout(saxpy->signature()).base(1)], address(x))
      << "the words have moved: update the example and docs/kernel-interface.md";
  code.host(words.data(), 0, 1);

  for (int i = 0; i < count; ++i) ASSERT_EQ(result[i], 2 * x[i] + y[i]) << i;
  EXPECT_EQ(result[count], -1);
}

}  // namespace
}  // namespace vecc::detail
