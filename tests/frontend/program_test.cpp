// What a Program says about its source, and how it reads the bytes.

#include <thread>

#include <gtest/gtest.h>

#include "tests/frontend/helpers.hpp"

namespace vecc::frontend {
namespace {

TEST(Program, DescribesPublicFunctionsInOrder) {
  const Program program(R"(# Not attached.

# First line.
#   Second line.
@fast
fn scale<T: f32 | f64>(
    p: (T, i32),  # A pair.
    m: T[r, c],
) -> (total: T, rest: (i32, T[c])) = (p.0, (p.1, m[0]));
fn _hidden(x: f32) -> f32 = x;
fn after(x: f32) -> f32 = x;)",
                        "test.vec");
  ASSERT_EQ(program.prototypes().size(), 2U);
  const detail::Prototype& scale = program.prototypes()[0];
  EXPECT_EQ(scale.declaration,
            "scale<T: f32 | f64>(p: (T, i32), m: T[r, c]) -> (total: T, rest: (i32, T[c]))");
  EXPECT_EQ(scale.documentation, "First line.\n  Second line.");
  EXPECT_EQ(scale.type_parameters.at(0).allowed, (std::vector{DType::f32, DType::f64}));
  ASSERT_EQ(scale.inputs.size(), 3U);
  EXPECT_EQ(scale.inputs[0].type_parameter, 0);
  EXPECT_EQ(scale.inputs[1].name, "p.1");
  EXPECT_EQ(scale.inputs[1].type, DType::i32);
  EXPECT_EQ(scale.inputs[2].rank, 2);
  ASSERT_EQ(scale.outputs.size(), 3U);
  EXPECT_EQ(scale.outputs[0].name, "total");
  EXPECT_EQ(scale.outputs[2].name, "rest.1");
  EXPECT_EQ(program.prototypes()[1].name, "after");
  EXPECT_EQ(program.prototypes()[1].outputs.at(0).name, "");
}

TEST(Program, RejectsTypesThatAreNotAllowed) {
  EXPECT_THROW(lower("fn f<T: float>(x: T) -> T = x;", {DType::i32}), Error);
  EXPECT_THROW(lower("fn f<T: float>(x: T) -> T = x;"), Error);
}

TEST(Program, ChecksOtherCombinationsOfTypesWhenAskedForThem) {
  const Program program("fn f<A: int, B: int>(a: A, b: B) -> bool = a + b > 0;", "test.vec");
  EXPECT_EQ(program.instantiate(0, std::vector{DType::i8, DType::i64}).signature.input_count, 2);
  EXPECT_THROW((void)program.instantiate(0, std::vector{DType::i32, DType::u32}), CompileError);
}

TEST(Program, InstantiatesOnSeveralThreads) {
  const Program program("fn f<T: float>(x: T[n]) -> T[n] = x / std(x - mean(x));", "test.vec");
  std::vector<std::size_t> phases(8);
  std::vector<std::jthread> threads;
  threads.reserve(phases.size());
  for (std::size_t& count : phases) {
    threads.emplace_back(
        [&] { count = program.instantiate(0, std::vector{DType::f32}).phases.size(); });
  }
  threads.clear();
  EXPECT_EQ(phases, std::vector<std::size_t>(8, 2));
}

TEST(Program, LetsItemsShadowBuiltinsWithoutChangingThePrelude) {
  const ir::Function function = lower(
      "fn exp(x: f32) -> f32 = x;\nfn sum(x: f32) -> f32 = x;\n"
      "fn f(x: f32[n]) -> f32 = sum(exp(logsumexp(x)));");
  EXPECT_EQ(count_ops(function, ir::Op::exp), 2);  // For a step, and for a merge.
  EXPECT_EQ(function.phases.size(), 1U);
}

TEST(Source, MayBeEmpty) { EXPECT_TRUE(Program("# Nothing.", "test.vec").prototypes().empty()); }

TEST(Source, MayHaveAByteOrderMarkCarriageReturnsAndAccents) {
  const Program program("\xef\xbb\xbf# Caf\xc3\xa9\r\nfn f(x: f32) -> f32 =\r\n\tx;\r\n",
                        "test.vec");
  EXPECT_EQ(program.prototypes()[0].documentation, "Caf\xc3\xa9");
}

TEST(Diagnostic, ShowsTheLineWithACaretUnderTabs) {
  EXPECT_EQ(diagnostics_of("\xef\xbb\xbf"
                           "fn f(size: f32) -> f32 =\r\n\t1 + sise;\r\n"),
            "test.vec:2:6: error: unknown name 'sise'\n"
            "  \t1 + sise;\n"
            "  \t    ^~~~\n"
            "  hint: did you mean 'size'?");
}

TEST(Diagnostic, CountsColumnsInCharactersAndPrintsValidText) {
  EXPECT_EQ(diagnostics_of("# \xc3\xa9\xc3\xa9 \xe9t\xe9\n"),
            "test.vec:1:6: error: the byte 0xe9 is not valid UTF-8\n"
            "  # \xc3\xa9\xc3\xa9 \xef\xbf\xbdt\xef\xbf\xbd\n"
            "       ^\n"
            "  hint: save the file as UTF-8");
}

TEST(Diagnostic, NamesBytesThatCannotBeShown) {
  using namespace std::string_literals;
  EXPECT_TRUE(diagnostics_of("fn f() -> f32 = \0;"s)
                  .starts_with("test.vec:1:17: error: unexpected byte 0x00"));
  EXPECT_TRUE(diagnostics_of("\xff\xfe"
                             "f\0n\0"s)
                  .ends_with("the file is UTF-16: save it as UTF-8"));
}

TEST(Diagnostic, ShowsOnlyPartOfALongLine) {
  const std::string padding(100'000, ' ');
  const std::string text = diagnostics_of("fn f() -> f32 =" + padding + "oops" + padding + ";");
  EXPECT_TRUE(text.starts_with("test.vec:1:100016: error: unknown name 'oops'"));
  EXPECT_LT(text.size(), 500U);
}

}  // namespace
}  // namespace vecc::frontend
