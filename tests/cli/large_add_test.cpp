#include <algorithm>
#include <functional>
#include <random>

#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

/// More elements than an old card's largest grid has threads.
class LargeAdd : public CommandTest {
 protected:
  void expect_exact_sum(const std::string& module, const std::string& device) const {
    const std::vector<float> a = random_floats(1);
    std::vector<float> b = random_floats(2);
    write("a.npy", file_of(a));
    write("b.npy", file_of(b));
    output_of("vecc run " + module + " add a.npy b.npy -o c.npy --device " + device);
    std::ranges::transform(a, b, b.begin(), std::plus{});
    const std::string expected = file_of(b);
    const std::string actual = read("c.npy");
    ASSERT_EQ(actual.size(), expected.size());
    const auto first_wrong_byte = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    EXPECT_EQ(first_wrong_byte, std::ssize(actual));
  }

 private:
  static std::vector<float> random_floats(unsigned seed) {
    std::mt19937 generator(seed);
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::vector<float> values(32'000'000);
    std::ranges::generate(values, [&] { return uniform(generator); });
    return values;
  }

  static std::string file_of(const std::vector<float>& values) {
    return npy("<f4", "(32000000,)", bytes_of(values));
  }
};

class GpuLargeAdd : public LargeAdd {
 protected:
  void SetUp() override {
    if (!output_of("vecc devices").starts_with("cuda:0")) GTEST_SKIP() << "no GPU";
  }
};

TEST_F(LargeAdd, OnTheCpu) { expect_exact_sum("k.vec", "cpu"); }

TEST_F(GpuLargeAdd, FromSource) { expect_exact_sum("k.vec", "cuda"); }

TEST_F(GpuLargeAdd, FromPortablePtx) {
  output_of("vecc k.vec && rm k.vec");
  expect_exact_sum("k.ptx", "cuda");
}

TEST_F(GpuLargeAdd, FromNativePtx) {
  output_of("vecc k.vec --arch native && rm k.vec");
  expect_exact_sum("k.ptx", "cuda:0");
}

}  // namespace
}  // namespace vecc::test
