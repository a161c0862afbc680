// The shape of the IR, on which the speed of kernels depends.

#include <gtest/gtest.h>

#include "tests/frontend/helpers.hpp"

namespace vecc::frontend {
namespace {

using ir::Op;

TEST(Lowering, KeepsF32CodeFreeOfF64) {
  const ir::Function function = lower(R"(
    const SCALE = 1 / 3;
    fn _lerp<T: float>(a: T, b: T, t: T) -> T = a + (b - a) * t;
    fn f(x: f32, i: i32) -> f32 {
      let t = (i * 0.5) % 3;
      _lerp(x, 0.1, t) * SCALE + sqrt(i) + where(i < 2.5 and x > i, 1e-3, pi)
    })");
  EXPECT_EQ(count_nodes(function,
                        [](const ir::Node& node) { return node.type == DType::f64 || node.open; }),
            0);
}

TEST(Lowering, SquaresWithOneMultiplication) {
  const ir::Function function = lower("fn f(x: f32) -> f32 = x ** 2;");
  EXPECT_EQ(function.graph.size(), 2U);
  EXPECT_EQ(count_ops(function, Op::multiply), 1);
}

TEST(Lowering, MarksOnlyTheArithmeticOfFastFunctions) {
  const ir::Function function =
      lower("fn _exact(x: f32) -> f32 = log(x);\n@fast fn f(x: f32) -> f32 = exp(_exact(x));");
  EXPECT_EQ(count_nodes(function, [](const ir::Node& node) { return node.fast; }), 1);
  EXPECT_TRUE(function.graph[function.stores[0].values[0]].fast);
}

TEST(Lowering, MergesAVarianceWithoutAnExactDivision) {
  const ir::Function function = lower("fn f(x: f64[n]) -> f64 = var(x);");
  const auto is_exact_division = [](const ir::Node& node) {
    return node.op == Op::divide && !node.fast;
  };
  EXPECT_EQ(count_nodes(function, is_exact_division), 1);  // By the count, at the end.
}

TEST(Lowering, FusesADotProductAndWidensItsTotal) {
  const ir::Function function = lower("fn f(x: f32[n], y: f32[n]) -> f32 = sum(x * y);");
  const ir::Fold fold = function.graph.fold(function.phases.at(0).folds.at(0));
  EXPECT_EQ(function.graph[fold.step[0]].op, Op::fma);
  EXPECT_EQ(function.graph[fold.step[0]].type, DType::f32);
  EXPECT_EQ(function.signature.phases.at(0).state, std::vector{DType::f64});
  EXPECT_FALSE(function.signature.phases[0].ordered);
  EXPECT_FALSE(function.signature.has_loops);
}

TEST(Lowering, SharesOnePassAndOneLoadAmongIndependentReductions) {
  const ir::Function function = lower(
      "fn f(x: f32[n]) -> (f32, f32, f32, f32) = (mean(x), sum(x), max(x), max(x[i] for i in "
      "0..n));");
  ASSERT_EQ(function.phases.size(), 1U);
  EXPECT_EQ(function.phases[0].folds.size(), 2U);
  EXPECT_EQ(count_ops(function, Op::load), 1);
}

TEST(Lowering, SharesOnePassAmongTheComponentsOfAForce) {
  const ir::Function function = lower(
      "fn f(p: f32[3], q: f32[k, 3]) -> f32[3] = "
      "sum((q[j] - p) * rsqrt(sum((q[j] - p) ** 2)) for j in 0..k);");
  ASSERT_EQ(function.phases.size(), 1U);
  EXPECT_EQ(function.phases[0].folds.size(), 3U);
  EXPECT_EQ(count_ops(function, Op::rsqrt), 1);
}

TEST(Lowering, SharesSoftmaxsElementBetweenItsPhaseAndItsStore) {
  const ir::Function function =
      lower("fn f(x: f32[n]) -> f32[n] { let e = exp(x - max(x)); e / sum(e) }");
  ASSERT_EQ(function.phases.size(), 2U);
  EXPECT_EQ(function.stores.at(1).indices, std::vector{function.phases[1].index});
  EXPECT_EQ(count_ops(function, Op::exp), 1);
  EXPECT_FALSE(function.signature.operands[0].gathered);
}

TEST(Lowering, HoistsAReductionThatIgnoresTheEnclosingIndex) {
  const ir::Function function = lower(R"(
    fn f(x: f32[n], k: i64) -> f32[n] =
        [if x[i] > 0 { x[i] / sum(x[j] for j in 0..min(k, n)) } else { max(x) } for i in 0..n];)");
  EXPECT_EQ(function.phases.size(), 2U);
  EXPECT_FALSE(function.signature.has_loops);
}

TEST(Lowering, ComputesAnArrayOfReductionsOnceForTwoReaders) {
  const ir::Function function = lower(R"(
    fn f(p: f32[d], c: f32[k, d]) -> (f32, i64) {
      let distances = [sum((p - c[j]) ** 2) for j in 0..k];
      (min(distances), argmin(distances))
    })");
  EXPECT_EQ(count_ops(function, Op::fold), 3);
  EXPECT_TRUE(function.signature.has_loops);
  EXPECT_TRUE(function.signature.operands[1].gathered);
}

TEST(Lowering, GivesEachFoldItsOwnVariables) {
  const ir::Function function =
      lower("fn f(m: f32[r, c]) -> f32 { let s = [sum(m[i]) for i in 0..r]; s[0] + s[1] }");
  const std::vector<ir::NodeId>& folds = function.phases.at(0).folds;
  ASSERT_EQ(folds.size(), 2U);
  EXPECT_NE(function.graph.fold(folds[0]).partial[0], function.graph.fold(folds[1]).partial[0]);
}

TEST(Lowering, KeepsOrderUnlessTheOperatorCommutes) {
  const std::string rest =
      "fn _op(a: i32, b: i32) -> i32 = a | b;\nfn f(x: i32[n]) -> i32 = reduce(_op, 0, x);";
  EXPECT_TRUE(lower(rest).signature.phases.at(0).ordered);
  EXPECT_FALSE(lower("@commutative " + rest).signature.phases.at(0).ordered);
}

TEST(Lowering, DescribesDimensionsAndFormulas) {
  const detail::Signature signature =
      lower(
          "fn f(w: i64, x: f32[n]) -> f32[(n - w) // 3 + 1] = "
          "[sum(x[j] for j in 0..n - 1) for i in 0..(n - w) // 3 + 1];")
          .signature;
  ASSERT_EQ(signature.dimensions.size(), 2U);
  EXPECT_EQ(signature.dimensions[0].input, -1);
  EXPECT_EQ(signature.dimensions[1].name, "w");
  EXPECT_EQ(signature.dimensions[1].input, 0);
  const std::vector<std::int64_t> dimensions{10, 2};
  EXPECT_EQ(signature.outputs()[0].core.at(0).evaluate(dimensions), 3);
  EXPECT_EQ(signature.phases.at(0).extent.evaluate(dimensions), 9);
  EXPECT_TRUE(signature.fault_sites.empty());
}

TEST(Lowering, MarksInputsThatAreReadOutOfStep) {
  const auto operands =
      lower(
          "fn f(x: f32[n], y: f32[n], m: f32[n, n], v: f32[n]) -> (f32[n], f32[n, n]) = "
          "([x[i] + y[n - 1 - i] for i in 0..n], [m[i] + v for i in 0..n]);")
          .signature.operands;
  EXPECT_FALSE(operands[0].gathered);
  EXPECT_TRUE(operands[1].gathered);
  EXPECT_FALSE(operands[2].gathered);
  EXPECT_TRUE(operands[3].gathered);
}

TEST(Lowering, NamesFaultSites) {
  const auto sites =
      lower("fn f(x: i32[n], i: u64) -> i32 =\n  x[i] // x[0];").signature.fault_sites;
  ASSERT_EQ(sites.size(), 3U);
  EXPECT_EQ(sites[0].location, "test.vec:2:5");
  EXPECT_TRUE(sites[0].value_is_unsigned);
  EXPECT_EQ(sites[2].message, "integer division of {} by zero");
}

}  // namespace
}  // namespace vecc::frontend
