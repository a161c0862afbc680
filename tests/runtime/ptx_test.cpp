// What the compiler writes for GPUs, and how the runtime reads it.

#include <filesystem>

#include <boost/algorithm/string/replace.hpp>

#include "codegen/compiler.hpp"
#include "codegen/toolchain/cuda_tools.hpp"
#include "codegen/toolchain/unit.hpp"
#include "runtime/interface/ptx_module.hpp"
#include "runtime/interface/read_file.hpp"
#include "runtime/modules/built_source.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string ptx_of(const std::string& source, int architecture = 50) {
  return codegen::build(source, "test.vec", {.architecture = architecture, .types = {DType::f32}});
}

constexpr const char* add = "fn add<T: number>(a: T, b: T) -> T = a + b;";

class Ptxas : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (!codegen::ptxas_path()) GTEST_SKIP() << "there is no ptxas";
  }
};

TEST_P(Ptxas, AcceptsEveryExample) {
  const auto examples =
      std::filesystem::canonical("/proc/self/exe").parent_path() / "../share/vecc/examples/";
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(examples)) {
    if (entry.path().extension() != ".vec") continue;
    const std::string ptx = ptx_of(detail::read_file(entry.path(), 1 << 20), GetParam());
    EXPECT_THAT(codegen::assemble(ptx, GetParam()), ::testing::StartsWith("\177ELF"))
        << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST_P(Ptxas, AcceptsPortableCodeThatSharesPrivateSymbols) {
  const std::string ptx =
      ptx_of("fn ld(x: f64) -> f64 = sin(x); fn entry(x: f64) -> bf16 = bf16(sin(x));");
  EXPECT_THAT(codegen::assemble(ptx, GetParam()), ::testing::StartsWith("\177ELF"));
}

INSTANTIATE_TEST_SUITE_P(Architectures, Ptxas, ::testing::Values(75, 80, 90, 100, 120));

TEST(Ptx, KeepsF32CodeInF32AndUnfused) {
  EXPECT_THAT(ptx_of("fn f(x: f32, i: i32) -> f32 = 0.1 * x + i / 3;"),
              AllOf(Not(HasSubstr(".f64")), Not(HasSubstr("fma.")), HasSubstr("div.rn.f32"),
                    HasSubstr("ld.global.v4")));
  EXPECT_THAT(ptx_of("@fast fn f(x: f32) -> f32 = 0.1 * x + 1 / exp(x);"),
              AllOf(HasSubstr("fma."), HasSubstr("ex2.approx"), Not(HasSubstr("div.rn"))));
}

TEST(Ptx, IsAVersionThatTheOldestDriverAccepts) {
  // Release 525 knows PTX 8.0. Later GPUs run these tiers too.
  for (const int tier : {50, 80, 90}) {
    EXPECT_THAT(ptx_of("fn f(x: f32[n]) -> bf16 = bf16(sum(exp(x)));", tier),
                ::testing::ContainsRegex("\\.version ([67]\\.[0-9]|8\\.0)\n"));
  }
}

TEST(Ptx, HoldsAFileNameAsAsciiText) {
  const std::string ptx = codegen::build("fn f(a: i32, b: i32) -> i32 = a // b;",
                                         "caf\xc3\xa9\n*/ .entry \xff.vec", {});
  EXPECT_TRUE(std::ranges::all_of(ptx, [](char c) { return c > 0; }));
  EXPECT_THAT(detail::read_ptx_module(ptx).manifest.instances[0].signature.fault_sites[0].location,
              HasSubstr("caf\xc3\xa9\n"));
}

TEST(Ptx, OpensAsEditorsSaveIt) {
  const std::string ptx = ptx_of(add);
  const auto first_kernel = [](std::string text) {
    const auto source = detail::open_ptx(std::move(text), "m.ptx");
    const auto instance = source->instantiate(0, std::array{DType::f32});
    const DeviceProperties gpu{.model = "", .architecture = 90};
    return instance->code(instance->offered(gpu)->back(), gpu).ptx;
  };
  EXPECT_EQ(first_kernel("\xEF\xBB\xBF" + boost::replace_all_copy(ptx, "\n", "\r\n")),
            first_kernel(ptx));
  EXPECT_EQ(first_kernel(ptx.substr(0, ptx.size() - 1)), first_kernel(ptx));
}

TEST(Ptx, IsRefusedWhenDamagedOrNewer) {
  const std::string ptx = ptx_of(add);
  const auto refusal = [](const std::string& text) {
    return error_of([&] { detail::open_ptx(text, "m.ptx"); });
  };
  EXPECT_THAT(refusal(ptx.substr(0, ptx.size() / 2)),
              AllOf(HasSubstr("m.ptx"), HasSubstr("damaged")));
  EXPECT_THAT(refusal(boost::replace_last_copy(ptx, "add.rn", "sub.rn")), HasSubstr("checksum"));
  EXPECT_THAT(refusal(boost::replace_first_copy(ptx, "format 1", "format 2")),
              HasSubstr("format 2"));
  EXPECT_THAT(refusal(".version 6.0\n"), HasSubstr("not a module"));

  detail::PtxModule module = detail::read_ptx_module(ptx);
  module.manifest.instances[0].kernels[0].images[0].offset = ptx.size();
  EXPECT_THAT(refusal(write_ptx_module(module)), HasSubstr("does not hold"));
  module.manifest.instances[0].signature.input_count = 9;
  EXPECT_THAT(refusal(write_ptx_module(module)), HasSubstr("wrong operand count"));
}

TEST(Ptx, SaysWhatItHoldsWhenThatDoesNotFit) {
  const auto source = detail::open_ptx(ptx_of(add, 90), "m.ptx");
  const auto instance = source->instantiate(0, std::array{DType::f32});
  EXPECT_THAT(
      error_of([&] { (void)instance->offered({.model = "GTX 1080", .architecture = 61}); }),
      AllOf(HasSubstr("GTX 1080 (sm_61)"), HasSubstr("PTX for sm_90"), HasSubstr("--arch sm_61")));
  EXPECT_THAT(error_of([&] { (void)instance->offered({}); }), HasSubstr("CPU"));
  EXPECT_THAT(error_of([&] { (void)source->instantiate(0, std::array{DType::u8}); }),
              AllOf(HasSubstr("no add<u8>"), HasSubstr("add<f32>"), HasSubstr("--types")));
}

TEST(Llvm, FailuresBecomeErrorsAndCompilingGoesOn) {
  const auto bad_passes = [] {
    codegen::Unit::run(90, [](codegen::Unit& unit) {
      unit.optimize("function(trigger-verifier-error),trigger-verifier-error,verify");
      return unit.machine_code();
    });
  };
  EXPECT_THAT(error_of(bad_passes), HasSubstr("internal compiler error"));
  EXPECT_THAT(ptx_of(add), HasSubstr("add.rn.f32"));
}

}  // namespace
}  // namespace vecc::testing
