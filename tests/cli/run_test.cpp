#include <cstdint>
#include <numeric>

#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using RunCommand = CommandTest;

TEST_F(RunCommand, TakesNumbersThatLookLikeOptions) {
  EXPECT_EQ(result_of("add -2.5 -.25"), "-2.75\n");
  EXPECT_EQ(result_of("add -inf +1e3"), "-inf\n");
  EXPECT_EQ(result_of("add -7 2"), "-5\n");
}

TEST_F(RunCommand, KeepsIntegersExact) {
  EXPECT_EQ(result_of("add 9007199254740993 0"), "9007199254740993\n");
  write("zero.npy", npy("<u8", "()", bytes_of<std::uint64_t>({0})));
  EXPECT_EQ(result_of("add zero.npy 18446744073709551615"), "18446744073709551615\n");
}

TEST_F(RunCommand, TakesLists) {
  EXPECT_EQ(result_of("add '[1,2,3]' 0.5"), "[1.5, 2.5, 3.5]\n");
  EXPECT_EQ(result_of("add ' [ [1, -2], [3, 4,], ]' '[10,200]'"), "[[ 11, 198],\n [ 13, 204]]\n");
  EXPECT_EQ(result_of("flip '[true,False]'"), "[false, true]\n");
  EXPECT_EQ(result_of("total '[]'"), "0.0\n");
}

TEST_F(RunCommand, ChoosesAxes) {
  const std::string call = "total '[[1,2],[3,4]]' ";
  EXPECT_EQ(result_of(call), "[3.0, 7.0]\n");
  EXPECT_EQ(result_of(call + "--axis -2"), "[4.0, 6.0]\n");
  EXPECT_EQ(result_of(call + "--axis 0 --keepdims"), "[[4.0, 6.0]]\n");
  EXPECT_EQ(result_of(call + "--axis -2,-1"), "10.0\n");
  EXPECT_EQ(result_of(call + "--axis=all"), "10.0\n");
}

TEST_F(RunCommand, LabelsSeveralResults) {
  EXPECT_EQ(result_of("bounds '[3,0.1,2]'"), "lo = 0.1\nhi = 3.0\n");
  // The function also has the name of a command.
  EXPECT_EQ(result_of("check 2"), "result 0 = 2.0\nresult 1 = -2.0\n");
}

TEST_F(RunCommand, AbridgesLargeResults) {
  std::vector<std::int32_t> values(2000);
  std::ranges::iota(values, 0);
  write("x.npy", npy("<i4", "(2, 1000)", bytes_of(values)));
  EXPECT_EQ(result_of("same x.npy"),
            "[[   0,    1,    2, ...,  997,  998,  999],\n"
            " [1000, 1001, 1002, ..., 1997, 1998, 1999]]  # i32 (2, 1000)\n");
}

TEST_F(RunCommand, AbridgesManyShortAxes) {
  write("x.npy", npy("|u1", "(4, 4, 4, 4, 4, 4, 4, 4, 4)", std::string(1 << 18, '\7')));
  const std::string text = result_of("same x.npy");
  EXPECT_EQ(std::ranges::count(text, '7'), 256);
}

TEST_F(RunCommand, NamesWhatIsWrongWithAnArgument) {
  expect_failure(on_cpu("same '[[1,2],[3]]'"), 2, "differ in shape: (2,) and (1,)");
  expect_failure(on_cpu("same '[1,[2]]'"), 2, "differ in shape: () and (1,)");
  expect_failure(on_cpu("same '[1,' '2]'"), 2, "a ']' is missing");
  expect_failure(on_cpu("same '[1 2]'"), 2, "expected ',' or ']' before '2]'");
  expect_failure(on_cpu("same '[1,,2]'"), 2, "expected a number before ',2]'");
  expect_failure(on_cpu("same '[1,x]'"), 2, "'x' is not a number");
  expect_failure(on_cpu("same '[1]]'"), 2, "unexpected ']'");
  expect_failure(on_cpu("same 1e999"), 2, "range of f64");
  expect_failure(on_cpu("same 1,5"), 2, "'1,5' is not a file, a number");
  expect_failure(on_cpu("same '" + std::string(10'000, '[') + "'"), 2, "more than 32 axes");
  expect_failure(on_cpu("same gone.npy"), 1, "cannot read gone.npy: No such file");
}

TEST_F(RunCommand, WrongOptionsHaveStatusTwo) {
  expect_failure("vecc run k.vec", 2, "FUNCTION");
  expect_failure("vecc run k.vec same 1 --device gpu", 2, "not 'gpu'");
  expect_failure("vecc run k.vec same 1 --device cuda:x", 2, "not 'cuda:x'");
  expect_failure(on_cpu("total '[1]' --axis 0,"), 2, "--axis");
  expect_failure(on_cpu("total '[1]' --axis last"), 2, "not 'last'");
  expect_failure(on_cpu("total '[1]' --json"), 2, "--json");
}

TEST_F(RunCommand, FailedCallsHaveStatusOne) {
  expect_failure(on_cpu("subtract 1 2"), 1, "quotient");  // It lists the functions.
  expect_failure(on_cpu("add 1"), 1, "add");
  expect_failure(on_cpu("add '[1,2]' '[1,2,3]'"), 1, "(3,)");
  expect_failure(on_cpu("quotient 2.5 1"), 1, "2.5");
  expect_failure(on_cpu("quotient '[1,2]' '[1,0]'"), 1, "k.vec:7");
  expect_failure(on_cpu("add 1 2 >/dev/full"), 1, "No space left");
  expect_failure("echo junk >k.ptx; vecc run k.ptx add 1 2", 1, "k.ptx");
}

TEST_F(RunCommand, OnlyAutoFallsBackToTheCpu) {
  const std::string without_gpu = "CUDA_VISIBLE_DEVICES= vecc run k.vec add 1 2";
  EXPECT_EQ(output_of(without_gpu), "3\n");
  expect_failure(without_gpu + " --device cuda", 1, "vecc: error:");
}

}  // namespace
}  // namespace vecc::test
