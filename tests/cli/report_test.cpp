#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class Report : public CommandTest {
 protected:
  Report() { write("x.npy", npy("<f4", "(2, 3)", bytes_of<float>({1, 2, 3, 4, 5, 6}))); }
};

TEST_F(Report, ExplainShowsThePlanAndRunsNothing) {
  EXPECT_THAT(output_of("vecc explain k.vec add x.npy 1 --device cpu -o y.npy"),
              AllOf(HasSubstr("function  add<f32>\n"), HasSubstr("result    f32 (2, 3)\n"),
                    HasSubstr("schedule  map\n"), ContainsRegex("grid [0-9]+, block [0-9]+")));
  EXPECT_THAT(output_of("vecc explain k.vec quotient 1 0 --device cpu"),
              HasSubstr("faults    possible"));
  EXPECT_THAT(listing(), ElementsAre("k.vec", "x.npy"));
}

TEST_F(Report, ExplainWritesJson) {
  EXPECT_THAT(output_of("vecc explain k.vec bounds x.npy --axis 0 --device cpu --json >plan.json &&"
                        "tr -d ' \\n' <plan.json"),
              AllOf(HasSubstr(R"({"name":"hi","type":"f32","shape":[3]})"),
                    HasSubstr(R"("bytes_moved":48,)"), HasSubstr(R"("may_fault":false})")));
}

TEST_F(Report, ExplainShowsSteps) {
  write("s.vec", R"(fn f(n: i64) -> i64[n] {
      let row = [sum(i ^ k for k in 0..n) for i in 0..n];
      [sum(row * i) for i in 0..n]
  })");
  EXPECT_THAT(output_of("vecc explain s.vec f 1000 --device cpu"),
              AllOf(HasSubstr("schedule  steps\n"), HasSubstr("step 1    writes 8000 bytes"),
                    HasSubstr("step 2    writes the results")));
  EXPECT_THAT(output_of("vecc explain s.vec f 1000 --device cpu --json"),
              HasSubstr(R"("temporary_bytes": 8000,)"));
}

TEST_F(Report, BenchComparesWithTheCopyRate) {
  EXPECT_THAT(output_of("vecc bench k.vec add x.npy 1"),
              AllOf(HasSubstr("add<f32> on "), ContainsRegex("[0-9.]+ µs a call"),
                    ContainsRegex("copy rate of [0-9.]+ GB/s")));
  expect_failure("vecc bench k.vec quotient 1 0", 1, "zero");
}

TEST_F(Report, LimitsTakeUnits) {
  for (const std::string command : {"run", "explain", "bench"}) {
    output_of("vecc " + command + " k.vec add x.npy 1 --memory-limit 256MB --launch-budget 50ms");
  }
  result_of("add 1 2 --memory-limit 2GiB --launch-budget 0");
  expect_failure(on_cpu("add 1 2 --memory-limit 5parsecs"), 2, "--memory-limit: parsecs unit");
  expect_failure(on_cpu("add 1 2 --memory-limit -5"), 2, "--memory-limit: it cannot be negative");
  expect_failure(on_cpu("add 1 2 --launch-budget=-1ms"), 2, "cannot be negative");
  expect_failure(on_cpu("add 1 2 --launch-budget 3MB"), 2, "--launch-budget: mb unit");
}

TEST_F(Report, DevicesSaysWhyThereIsNoGpu) {
  EXPECT_THAT(output_of("CUDA_VISIBLE_DEVICES= vecc devices"),
              ContainsRegex("^cpu +.* threads.*\nNote: there is no GPU: .+"));
}

}  // namespace
}  // namespace vecc::test
