// Large and deep sources either compile or get a diagnostic.

#include <gtest/gtest.h>

#include "runtime/interface/text.hpp"
#include "tests/frontend/helpers.hpp"

namespace vecc::frontend {
namespace {

// In `pattern`, {0} counts from 0 and {1} from 1.
std::string repeat(std::string_view pattern, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += filled_in(pattern, i, i + 1);
  return text;
}

std::string function_of(const std::string& body) {
  return "fn f(x: f32, v: f32[n]) -> f32 { " + body + " }";
}

testing::AssertionResult is_rejected(const std::string& source, std::string_view message) {
  const std::string text = diagnostics_of(source);
  return testing::AssertionResult(text.contains(message)) << text;
}

TEST(Limits, SourceSize) {
  EXPECT_EQ(diagnostics_of(std::string(16 << 20, ' ')), "");
  EXPECT_TRUE(is_rejected(std::string((16 << 20) + 1, ' '), "over 16 MiB"));
}

TEST(Limits, Nesting) {
  const auto nest = [](const char* open, const char* close, int depth) {
    return function_of(repeat(open, depth) + "x" + repeat(close, depth));
  };
  for (const auto& [open, close] : {std::pair("(", ")"),
                                    {"-", ""},
                                    {"sin(", ")"},
                                    {"{{", "}}"},
                                    {"x ** ", ""},
                                    {"x + x * (", ")"},
                                    {"if x > {0} {{ x }} else {{", "}}"}}) {
    EXPECT_EQ(diagnostics_of(nest(open, close, 250)), "") << open;
    EXPECT_TRUE(is_rejected(nest(open, close, 260), "nesting is over 256")) << open;
  }
  for (const char* open : {"[", "not ", "if ", "while ", "for i in ", "if x {{}} else "}) {
    EXPECT_TRUE(is_rejected(nest(open, "", 100'000), "nesting is over 256")) << open;
  }
  EXPECT_TRUE(is_rejected(nest("", ".0", 100'000), "nesting is over 256"));
  EXPECT_TRUE(is_rejected(function_of("let " + repeat("(", 100'000)), "nesting is over 256"));
  EXPECT_TRUE(is_rejected("fn f(x: " + repeat("(", 100'000), "nesting is over 256"));
}

TEST(Limits, NestingOfCallsAndConstants) {
  const auto calls = [](int depth) {
    return repeat("fn g{0}(x: f32) -> f32 = g{1}(x) + 1;\n", depth) +
           formatted("fn g{}(x: f32) -> f32 = x;", depth);
  };
  EXPECT_EQ(diagnostics_of(calls(200)), "");
  EXPECT_TRUE(is_rejected(calls(20'000), "nesting is over 256"));
  EXPECT_TRUE(is_rejected(repeat("const C{0} = C{1};\n", 20'000) + "const C20000 = 1;",
                          "nesting is over 256"));
}

TEST(Limits, LongFlatCodeIsNotNesting) {
  EXPECT_EQ(count_ops(lower(function_of("x" + repeat(" + x", 99'000))), ir::Op::add), 99'000);
  const std::string chain = "let a = v;" + repeat("let a = sin(a);", 20'000) + "a[0] + sum(a)";
  EXPECT_EQ(count_ops(lower(function_of(chain)), ir::Op::sin), 40'000);
}

TEST(Limits, Operations) {
  const std::string message = "over 100000 operations";
  EXPECT_TRUE(is_rejected(function_of("x" + repeat(" + x", 100'001)), message));
  EXPECT_TRUE(is_rejected(
      repeat("fn g{0}(x: f32) -> f32 = g{1}(x) + g{1}(-x);\n", 60) + "fn g60(x: f32) -> f32 = x;",
      message));
  EXPECT_TRUE(
      is_rejected(function_of("let t = x;" + repeat("let t = (t, t);", 60) + "x"), message));
  EXPECT_TRUE(is_rejected(
      function_of(repeat("let v = [v[i // 2] + v[i // 3] for i in 0..n];", 60) + "sum(v)"),
      message));
}

TEST(Limits, OperationsOfAWholeFile) {
  const std::string large = "fn _large(x: f32) -> f32 { let t = (" + repeat("x, ", 2000) + ");" +
                            repeat("let t = t;", 1000) + "t.0 }\n";
  EXPECT_TRUE(is_rejected(large + repeat("fn g{0}(x: f32) -> f32 = _large(x);\n", 1000),
                          "the file has too many operations"));
}

TEST(Limits, Constants) {
  EXPECT_EQ(
      diagnostics_of("const A = (2 ** 1023 - 1) * 2 + 1; const B = 1 ** A + (0 << A) + (A >> A);"),
      "");
  for (const char* value :
       {"2 ** 1024", "1 << 1024", "1 << 10 ** 30", "9 ** 9 ** 9", "-(2 ** 1023) * 2"}) {
    EXPECT_TRUE(is_rejected(formatted("const A = {};", value), "over 1024 bits")) << value;
  }
  EXPECT_TRUE(is_rejected("const A = " + std::string(6'000'000, '7') + ";", "over 1024 bits"));
  EXPECT_TRUE(is_rejected("const A = 1e999;", "does not fit in f64"));
}

TEST(Limits, OperandsAndAxes) {
  const auto inputs = [](int count) {
    return "fn f(" + repeat("x{0}: f32, ", count) + ") -> f32 = 1;";
  };
  EXPECT_EQ(diagnostics_of(inputs(63)), "");
  EXPECT_TRUE(is_rejected(inputs(64), "limit of 64 operands"));
  const auto axes = [](int count) {
    return "fn f(x: f32[" + repeat("n{0}, ", count) + "]) -> f32 = 1;";
  };
  EXPECT_EQ(diagnostics_of(axes(32)), "");
  EXPECT_TRUE(is_rejected(axes(33), "at most 32 axes"));
  EXPECT_TRUE(
      is_rejected(function_of("let a = x;" + repeat("let a = [a];", 33) + "x"), "at most 32 axes"));
}

TEST(Limits, Errors) {
  EXPECT_TRUE(diagnostics_of(repeat("fn g{0}() -> f32 = y;\n", 10'000))
                  .ends_with("stopped after 20 errors"));
}

}  // namespace
}  // namespace vecc::frontend
