#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Compile : public CommandTest {
 protected:
  Compile() {
    write("add.vec", "fn add<T: number>(a: T, b: T) -> T = a + b;\n");
    write("bad.vec", "\nfn f(x: f32) -> f32 = y;\n");
  }
};

TEST_F(Compile, WritesPortablePtxToTheCurrentDirectory) {
  EXPECT_EQ(output_of("mkdir here && cd here && vecc ../add.vec"), "");
  EXPECT_THAT(read("here/add.ptx"), HasSubstr(".target sm_50"));
}

TEST_F(Compile, HonoursArchitectureFormatAndOutput) {
  EXPECT_THAT(output_of("vecc add.vec --arch sm_90 -o -"), HasSubstr(".target sm_90"));
  output_of("vecc --emit llvm add.vec");
  EXPECT_THAT(read("add.ll"), HasSubstr("nvptx64"));
}

TEST_F(Compile, BuildsOnlyTheListedTypes) {
  EXPECT_THAT(output_of("vecc --types f32,f64 add.vec -o -"), HasSubstr("add.rn.f64"));
  EXPECT_THAT(output_of("vecc --types f32 add.vec -o -"), Not(HasSubstr("add.rn.f64")));
}

TEST_F(Compile, ReadsAPipe) {
  EXPECT_EQ(output_of("cat add.vec | vecc check /dev/stdin"), "");
  expect_failure("cat bad.vec | vecc check /dev/stdin", 1, "/dev/stdin:2:23: error:");
}

TEST_F(Compile, NeverLooksForTheDriver) {
  ASSERT_THAT(shell("LD_DEBUG=libs vecc devices").err, HasSubstr("libcuda"));
  for (const std::string command : {"vecc add.vec", "vecc check add.vec"}) {
    const Outcome outcome = shell("LD_DEBUG=libs " + command);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, Not(HasSubstr("libcuda")));
  }
}

TEST_F(Compile, AnErrorKeepsTheOldOutput) {
  write("bad.ptx", "old");
  const Outcome outcome = shell("vecc bad.vec");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, StartsWith("bad.vec:2:23: error:"));
  EXPECT_EQ(read("bad.ptx"), "old");
}

TEST_F(Compile, CheckReportsEveryFileAndWritesNothing) {
  EXPECT_EQ(output_of("vecc check add.vec k.vec"), "");
  const Outcome outcome = shell("vecc check gone.vec bad.vec add.vec");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot read gone.vec"));
  EXPECT_THAT(outcome.err, HasSubstr("bad.vec:2:23: error:"));
  EXPECT_THAT(listing(), ElementsAre("add.vec", "bad.vec", "k.vec"));
}

TEST_F(Compile, FailedJobsHaveStatusOne) {
  expect_failure("vecc gone.vec", 1, "cannot read gone.vec: No such file");
  expect_failure("mkdir d.vec; vecc d.vec", 1, "Is a directory");
  expect_failure("vecc check /dev/zero", 1, "16 MiB");
  expect_failure("vecc add.vec -o gone/add.ptx", 1, "cannot write gone/add.ptx: No such file");
  expect_failure("vecc add.vec -o - >/dev/full", 1, "No space left");
  expect_failure("CUDA_VISIBLE_DEVICES= vecc add.vec --arch native", 1, "vecc: error:");
}

TEST_F(Compile, WrongUsageHasStatusTwo) {
  expect_failure("vecc", 2, "expected a file or a command");
  expect_failure("vecc rnu add.vec add 1 2", 2, "'rnu' is neither a file nor a command");
  expect_failure("vecc add.vec k.vec", 2, "k.vec");
  expect_failure("vecc add.vec --fast", 2, "--fast");
  expect_failure("vecc add.vec --arch sm_91", 2, "unknown architecture 'sm_91'");
  expect_failure("vecc add.vec --emit sass", 2, "not 'sass'");
  expect_failure("vecc add.vec --emit cubin", 2, "--arch");
  expect_failure("vecc add.vec --types f32,float", 2, "unknown type 'float'");
  expect_failure("vecc add.vec -o ./add.vec", 2, "would overwrite add.vec");
  expect_failure("vecc -o x.npy run add.vec add 1 2", 2, "must come first");
  expect_failure("vecc check", 2, "FILE");
}

TEST_F(Compile, HelpAndVersionSucceed) {
  EXPECT_THAT(output_of("vecc --help"), HasSubstr("--arch"));
  EXPECT_THAT(output_of("vecc run --help"), HasSubstr("--keepdims"));
  EXPECT_EQ(output_of("vecc --version"), "vecc " VECC_VERSION "\n");
}

}  // namespace
}  // namespace vecc::test
