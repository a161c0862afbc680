// Which functions get steps, and what their temporaries are.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/frontend/helpers.hpp"
#include "tests/frontend/verify.hpp"

namespace vecc::frontend {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

/// "f32[n]" for each, if its extents are plain dimensions.
std::vector<std::string> temporaries(const std::string& source) {
  const ir::Function function = lower(source);
  std::vector<std::string> found;
  for (const ir::Function& step : function.steps) {
    cases::verify(step);
    if (&step == &function.steps.back()) break;
    for (const auto& array : step.signature.outputs()) {
      std::string& text = found.emplace_back(name_of(array.type));
      for (const detail::Extent& extent : array.core)
        text += "[" + step.signature.dimensions[extent.terms[0].value].name + "]";
    }
  }
  return found;
}

TEST(Steps, AreNotForWorkThatIsDoneOnceOrAFewTimes) {
  for (const char* source : {
           "fn f(p: f32[d], c: f32[k, d]) -> i64 = argmin(sum((p - c[j]) ** 2) for j in 0..k);",
           "fn f(x: f32[n, d]) -> f32[n, d] = [(x[i] - mean(x)) / std(x) for i in 0..n];",
           "fn f(x: f32[n, d]) -> f32[n, d] = [x[i] - max(x[i]) for i in 0..n];",
           "fn f(m: f32[r, n], v: f32[n]) -> f32[r] = [sum(m[i] * v) / sum(v) for i in 0..r];",
           "fn f(x: f32[n, 3]) -> f32 { let m = mean(x); sum(sum(x[k] - m) for k in 0..n) }",
           "fn f(x: f32[n, d]) -> f32[3] = sum([1, 2, 3] * sum(x[k]) for k in 0..n);",
           R"(fn f(x: f32[n, d]) -> f32[d - 1] {
                  let m = sum(x);
                  [m[j + 1] - m[j] for j in 0..d - 1]
              })",
           R"(fn f(a: f32[n, d], b: f32[m, d]) -> f32[n, m] {
                  let gaps = [[sum((a[i] - b[j]) ** 2) for j in 0..m] for i in 0..n];
                  [[gaps[i, j] + gaps[n - 1 - i, j] for j in 0..m] for i in 0..n]
              })",
       }) {
    EXPECT_THAT(temporaries(source), IsEmpty()) << source;
  }
}

TEST(Steps, KeepOneArrayForAllItsUses) {
  EXPECT_THAT(temporaries(R"(fn f(x: f32[n, d]) -> f32[d, d] {
      let m = mean(x);
      [[mean((x[k, i] - m[i]) * (x[k, j] - m[j]) for k in 0..n) for j in 0..d] for i in 0..d]
  })"),
              ElementsAre("f32[d]"));
}

TEST(Steps, KeepOnlyThePartThatIsUsed) {
  const std::string product = R"(fn f(a: f32[n, n], x: f32[m]) -> f32[m] {
      let p = [[sum(a[i] * a[j]) for j in 0..n] for i in 0..n];)";
  EXPECT_THAT(temporaries(product + "[sum(p[i, i] * x[k] for i in 0..n) for k in 0..m] }"),
              ElementsAre("f32[n]"));
  EXPECT_THAT(temporaries(product + "[p[0, k % n] for k in 0..m] }"), ElementsAre("f32[n]"));
}

TEST(Steps, KeepPhasesThatEachElementWouldRunAgain) {
  EXPECT_THAT(
      temporaries("fn f(x: f32[n, d]) -> f32[n] = [max(x[i]) / sum(sum(x)) for i in 0..n];"),
      ElementsAre("f32"));
}

TEST(Steps, KeepWhatItemsMayShare) {
  EXPECT_THAT(temporaries("fn f(x: f32, w: f32[n]) -> f32 = x / sum(w);"), ElementsAre("f32"));
  EXPECT_THAT(temporaries("fn f(p: f32[d], x: f32[n, d]) -> f32 = sum((p - mean(x)) ** 2);"),
              ElementsAre("f32[d]"));
  for (const char* source : {
           "fn f(x: f32[n], y: f32[n]) -> f32 = sum(x * y) / sqrt(sum(y * y));",
           "fn f(x: f32[n], gain: f32[n]) -> f32[n] = (x - mean(x)) * gain;",
           R"(fn f(p: f32[d], c: f32[k, d], rate: f32) -> f32 =
                  sum(exp(rate * sum((p - c[j]) ** 2)) for j in 0..k);)",
       }) {
    EXPECT_THAT(temporaries(source), IsEmpty()) << source;
  }
}

TEST(Steps, ServeSeveralResults) {
  EXPECT_THAT(temporaries(R"(fn f(x: f32[n, d]) -> (f32[d], f32[n, d]) {
      let (m, top) = (mean(x), argmax(x));
      (m, [x[i] - m * top for i in 0..n])
  })"),
              UnorderedElementsAre("f32[d]", "f32[d]"));
}

TEST(Steps, RunALoopThatMayNotEndOnlyWhereTheProgramDoes) {
  const std::string halvings = R"(
      fn _halvings(x: f32) -> i32 {
          let mut (y, count): (f32, i32) = (x, 0);
          while y > 1 { y /= 2; count += 1; }
          count
      }
      fn f(x: f32[n], at: u8[m]) -> i64[m] { let counts = _halvings(x);)";
  EXPECT_THAT(temporaries(halvings + "[sum(counts * at[k]) for k in 0..m] }"),
              ElementsAre("i32[n]"));
  EXPECT_THAT(temporaries(halvings + "[i64(counts[at[k]]) for k in 0..m] }"), IsEmpty());
  EXPECT_THAT(temporaries(halvings + "[sum(where(x < at[k], counts, 0)) for k in 0..m] }"),
              IsEmpty());
}

}  // namespace
}  // namespace vecc::frontend
