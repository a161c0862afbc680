#include <csignal>
#include <cstdint>

#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using testing::ElementsAre;

using Output = CommandTest;

std::string scalar_file(float value) { return npy("<f4", "()", bytes_of<float>({value})); }

TEST_F(Output, IsWhatNumpyWouldSave) {
  EXPECT_EQ(result_of("add -o y.npy '[[1,2],[3,4]]' 10"), "");
  EXPECT_EQ(read("y.npy"), npy("<i8", "(2, 2)", bytes_of<std::int64_t>({11, 12, 13, 14})));
  result_of("flip '[true]' -o y.npy");
  EXPECT_EQ(read("y.npy"), npy("|b1", "(1,)", std::string(1, '\0')));
  result_of("flip '[[],[]]' -o y.npy");
  EXPECT_EQ(read("y.npy"), npy("|b1", "(2, 0)", ""));
}

TEST_F(Output, TakesOneFileForEachResult) {
  result_of("bounds '[3,1,2]' -o lo.npy -o hi.npy");
  EXPECT_EQ(read("lo.npy"), scalar_file(1));
  EXPECT_EQ(read("hi.npy"), scalar_file(3));
  expect_failure(on_cpu("bounds '[1]' -o a.npy"), 2, "bounds has 2 results");
  expect_failure(on_cpu("bounds '[1]' -o a.npy -o ./a.npy"), 2, "cannot both go to");
  expect_failure(on_cpu("same 1 -o k.vec"), 2, "would overwrite k.vec");
}

TEST_F(Output, MayBeAnInput) {
  write("x.npy", npy("<f4", "(2,)", bytes_of<float>({1, 2})));
  result_of("add x.npy x.npy -o x.npy");
  EXPECT_EQ(read("x.npy"), npy("<f4", "(2,)", bytes_of<float>({2, 4})));
}

TEST_F(Output, SurvivesAFailedRun) {
  write("y.npy", "old");
  expect_failure(on_cpu("quotient '[4,4]' '[2,0]' -o y.npy"), 1, "zero");
  expect_failure(on_cpu("bounds '[1]' -o y.npy -o gone/hi.npy"), 1, "cannot write gone/hi.npy");
  expect_failure(on_cpu("bounds '[1]' -o y.npy -o ."), 1, "Is a directory");
  EXPECT_EQ(read("y.npy"), "old");
  EXPECT_THAT(listing(), ElementsAre("k.vec", "y.npy"));
}

TEST_F(Output, LackOfSpaceIsAnError) {
  write("x.npy", npy("|u1", "(4000000,)", std::string(4'000'000, 'x')));
  write("y.npy", "old");
  expect_failure("ulimit -f 1000; " + on_cpu("same x.npy -o y.npy"), 1,
                 "cannot write y.npy: File too large");
  EXPECT_EQ(read("y.npy"), "old");
  EXPECT_THAT(listing(), ElementsAre("k.vec", "x.npy", "y.npy"));
}

TEST_F(Output, AnInterruptedRunLeavesNothing) {
  // Opening the pipe blocks, once the first result's temporary file exists.
  const Outcome outcome =
      shell("mkfifo pipe; " + on_cpu("bounds '[1]' -o lo.npy -o pipe") +
            " & while kill -0 $! && ! [ -s .vecc-* ]; do sleep 0.02; done; kill $!; wait $!");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_THAT(listing(), ElementsAre("k.vec", "pipe"));
}

TEST_F(Output, KeepsLinksAndPermissions) {
  output_of("echo old >real.npy; chmod 640 real.npy; ln -s real.npy link.npy");
  output_of("umask 022; " + on_cpu("bounds '[1,2]' -o link.npy -o new.npy"));
  EXPECT_EQ(read("real.npy"), scalar_file(1));
  EXPECT_EQ(output_of("stat -c %a real.npy new.npy; readlink link.npy"), "640\n644\nreal.npy\n");
}

TEST_F(Output, GoesIntoPipesWithoutReplacingThem) {
  EXPECT_EQ(output_of(on_cpu("total '[1,2]' -o - | cat")), scalar_file(3));
  EXPECT_EQ(output_of("mkfifo pipe; timeout 20 cat pipe & " + on_cpu("total '[1,2]' -o pipe") +
                      "; wait; test -p pipe"),
            scalar_file(3));
}

}  // namespace
}  // namespace vecc::test
