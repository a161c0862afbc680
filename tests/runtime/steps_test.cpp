// Calls that keep reductions and loops in temporary arrays, so as not to repeat them.

#include <cmath>
#include <numeric>

#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

using ::testing::HasSubstr;

Exact sum_over(int count, const std::function<Exact(int)>& term) {
  Exact sum = 0;
  for (int i = 0; i < count; ++i) sum += term(i);
  return sum;
}

struct Matrix {
  Matrix(int row_count, int column_count, const std::function<Exact(int, int)>& element)
      : rows(row_count), columns(column_count) {
    for (int i = 0; i < rows * columns; ++i) values.push_back(element(i / columns, i % columns));
  }
  /// With the array's leading axes as rows.
  explicit Matrix(const AnyArray& array)
      : rows(static_cast<int>(array.size() / array.shape()[array.rank() - 1])),
        columns(static_cast<int>(array.size() / rows)),
        values(values_of(array)) {}

  Exact operator()(int row, int column) const { return values[(row * columns) + column]; }
  Matrix operator*(const Matrix& other) const {
    return {rows, other.columns, [&](int i, int j) {
              return sum_over(columns, [&](int k) { return (*this)(i, k) * other(k, j); });
            }};
  }
  [[nodiscard]] Matrix transposed() const {
    return {columns, rows, [&](int i, int j) { return (*this)(j, i); }};
  }
  [[nodiscard]] Matrix mean() const {
    return Matrix(1, rows, [&](int, int) { return Exact{1} / rows; }) * *this;
  }
  [[nodiscard]] Matrix centred() const {
    const Matrix centre = mean();
    return {rows, columns, [&](int i, int j) { return (*this)(i, j) - centre(0, j); }};
  }

  int rows;
  int columns;
  Exacts values;
};

class Steps : public OnTarget {
 protected:
  AnyArray floats(const Dims& shape) { return random_array(random, DType::f32, shape); }

  static Explanation explain(const Function& function, const std::vector<Argument>& arguments,
                             Options options = {}) {
    options.device = device();
    return function.explain(arguments, options);
  }

  /// The one f32 result of a call that must run in steps, written over NaNs on the device.
  static Exacts stepped(const Function& function, const std::vector<Argument>& arguments,
                        Options options = {}) {
    const Explanation plan = explain(function, arguments, options);
    EXPECT_EQ(plan.schedule, "steps") << function.name();
    const Dims& shape = plan.results[0].shape;
    const Exacts poison(std::reduce(shape.begin(), shape.end(), 1L, std::multiplies()), NAN);
    options.out = {array_of(DType::f32, shape, poison).copy_to(device())};
    return values_of(call(function, arguments, options)[0]);
  }

  Random random{5};
};

constexpr const char* spread_source = R"(
  fn spread(x: f32[n, d]) -> f32 { let m = mean(x); sum(sum((x[k] - m) ** 2) for k in 0..n) })";

TEST_P(Steps, StatisticsOfColumns) {
  const Module module = compile(std::string(spread_source) + R"(
    fn centre(x: f32[n, d]) -> f32[n, d] {
        let m = mean(x);
        [x[i] - m - mean(x[i]) + mean(m) for i in 0..n]
    }
    fn correlation(x: f32[n, d]) -> f32[d, d] {
        let (m, s) = (mean(x), std(x));
        let z = [(x[k] - m) / s for k in 0..n];
        [[mean(z[k, i] * z[k, j] for k in 0..n) for j in 0..d] for i in 0..d]
    })");
  constexpr int n = 301;
  constexpr int d = 37;
  const AnyArray x = floats({n, d});
  const Matrix centred = Matrix(x).centred();
  const Matrix products = centred.transposed() * centred;
  EXPECT_TRUE(near(stepped(module["spread"], {x}),
                   {sum_over(d, [&](int j) { return products(j, j); })}, 1e-6));
  EXPECT_TRUE(near(stepped(module["centre"], {x}),
                   centred.transposed().centred().transposed().values, 0, 1e-6));
  const Matrix correlation(d, d, [&](int i, int j) {
    return products(i, j) / std::sqrt(products(i, i) * products(j, j));
  });
  EXPECT_TRUE(near(stepped(module["correlation"], {x}), correlation.values, 0, 2e-6));
}

TEST_P(Steps, Attention) {
  const Function attend = compile(R"(
    fn attend(q: f32[d], keys: f32[n, d], values: f32[n, e]) -> f32[e] {
        let scores = [sum(q * keys[k]) for k in 0..n];
        let weights = exp(scores - max(scores));
        sum(weights[k] * values[k] for k in 0..n) / sum(weights)
    })")["attend"];
  const std::array arrays{floats({3, 35}), floats({130, 35}), floats({130, 41})};
  const Matrix scores = Matrix(arrays[0]) * Matrix(arrays[1]).transposed();
  const Matrix weights(3, 130, [&](int i, int k) {
    return 1 / sum_over(130, [&](int j) { return std::exp(scores(i, j) - scores(i, k)); });
  });
  EXPECT_TRUE(near(stepped(attend, {arrays.begin(), arrays.end()}),
                   (weights * Matrix(arrays[2])).values, 0, 5e-6));
}

TEST_P(Steps, WorkOnCommonOperandsIsDoneOnce) {
  const Function twice = compile(R"(
    fn twice(a: f32[r, m], b: f32[m, n], v: f32[n], scale: f32) -> f32[r] {
        let inner = [sum(b[j] * v) for j in 0..m];
        [scale * sum(a[i] * inner) for i in 0..r]
    })")["twice"];
  const AnyArray a = floats({4, 1, 33, 50});
  const AnyArray b = floats({50, 70});
  const AnyArray v = floats({3, 70});
  const Matrix product = Matrix(a) * Matrix(b) * Matrix(v).transposed();
  const Matrix want(12, 33,
                    [&](int item, int i) { return 2 * product(((item / 3) * 33) + i, item % 3); });
  EXPECT_TRUE(near(stepped(twice, {a, b, v, 2}), want.values, 0, 1e-4));
  EXPECT_EQ(explain(twice, {a, b, v, 2}).temporary_bytes, 3 * 50 * sizeof(float));
}

TEST_P(Steps, ItemsShareAReductionOfTheirCommonArgument) {
  const Function share = compile("fn share(x: f32, w: f32[n]) -> f32 = x / sum(w);")["share"];
  constexpr int n = 500'000;
  const AnyArray x = random_array(random, DType::f32, {n}, 0, 1);
  const Matrix xs(x);
  const Exact total = sum_over(n, [&](int i) { return xs(0, i); });
  const Matrix want(1, n, [&](int, int i) { return xs(0, i) / total; });
  EXPECT_TRUE(near(stepped(share, {x, x}), want.values, 1e-6));
  EXPECT_EQ(explain(share, {floats({500}), x.reshape({500, -1})}).temporary_bytes, 0);
}

TEST_P(Steps, TimeIsLinear) {
  const Module module = compile(std::string(spread_source) + R"(
    fn walk(next: i64[n, d], hops: i64) -> i64 {
        let best = max(next);
        let mut at: i64 = 0;
        for hop in 0..hops { at = best[at]; }
        at
    })");
  // Repeating the reductions would take hours.
  constexpr int n = 400'000;
  Exacts values(2 * n);
  for (int i = 0; i < 2 * n; ++i) values[i] = (i / 2) % 2 == 0 ? 1 : 3;
  EXPECT_TRUE(near(stepped(module["spread"], {array_of(DType::f32, {n, 2}, values)}), {2 * n}));
  for (int i = 0; i < 2 * n; ++i) values[i] = (i + 1) % 2;
  const std::vector<Argument> arguments{array_of(DType::i64, {n, 2}, values), n + 1};
  EXPECT_TRUE(near(values_of(call(module["walk"], arguments)[0]), {1}));
}

constexpr const char* lagged_source = R"(
  fn lagged(x: f32[n]) -> f32[n] {
      let lags = [sum(x[k] * x[(k + lag) % n] for k in 0..n) for lag in 0..n];
      [sum(lags[(i + j) % n] * x[j] for j in 0..n) for i in 0..n]
  })";

TEST_P(Steps, AxisAndWorkInPlace) {
  const Module module = compile(std::string(lagged_source) + R"(
    fn weigh(x: f32[n], w: f32[r, c]) -> f32[n] {
        let total = sum(sum(w));
        [x[i] * sum(w[k, 0] * i for k in 0..r) / total for i in 0..n]
    })");
  constexpr int n = 45;
  const AnyArray x = floats({n, 6});
  const Matrix xs(x);
  const Matrix lags(n, 6, [&](int lag, int item) {
    return sum_over(n, [&](int k) { return xs(k, item) * xs((k + lag) % n, item); });
  });
  const Matrix want(n, 6, [&](int i, int item) {
    return sum_over(n, [&](int j) { return lags((i + j) % n, item) * xs(j, item); });
  });
  EXPECT_TRUE(near(stepped(module["lagged"], {x}, {.axis = 0}), want.values, 0, 1e-4));
  const AnyArray both = x.copy_to(device());
  call(module["lagged"], {both}, {.axis = 0, .out = both});
  EXPECT_TRUE(near(values_of(both), want.values, 0, 1e-4));

  // This one needs no copy of its input.
  const AnyArray row = x.reshape({-1}).copy_to(device());
  const AnyArray ones = array_of(DType::f32, {40, 8}, Exacts(320, 1));
  EXPECT_EQ(explain(module["weigh"], {row, ones}, {.out = row}).schedule, "steps");
  call(module["weigh"], {row, ones}, {.out = row});
  const Matrix weighed(1, 6 * n, [&](int, int i) { return xs.values[i] * i / 8; });
  EXPECT_TRUE(near(values_of(row), weighed.values, 1e-6));
}

TEST_P(Steps, ManyItemsRunInChunks) {
  const Function sample = compile(R"(
    fn sample(x: f32[d], n: i64) -> f32[n] {
        let row = [sum(x * j) for j in 0..n];
        [sum(row[(i + j) % n] for j in 0..d) for i in 0..n]
    })")["sample"];
  // Each item has a temporary of 4 MB. Its result is long too, so this call is only planned.
  const Explanation plan = explain(sample, {floats({5000, 40}), 1'000'000});
  EXPECT_EQ(plan.schedule, "steps");
  EXPECT_LE(plan.temporary_bytes, 256 << 20);

  const Function windows = compile(R"(
    fn windows(x: f32[d], w: f32[d], times: f32[n]) -> f32[d] {
        let row = [sum(x * times[j]) for j in 0..n];
        let common = [sum(w * j) for j in 0..d];
        [sum(row[j] + common[(i + j) % d] for j in 0..n) for i in 0..d]
    })")["windows"];
  // A simulated card has so little memory that these take several chunks, on both axes.
  constexpr int d = 9;
  constexpr int n = 5 * d * 1000;
  const AnyArray x = floats({2, 25, d});
  const AnyArray w = floats({d});
  const AnyArray times = floats({n});
  const Exact mean_time = Matrix(times).transposed().mean()(0, 0);
  const Matrix xs(x);
  const Exact common = sum_over(d, [&](int k) { return values_of(w)[k]; }) * (d - 1) / 2;
  const Matrix want(50, d, [&](int item, int) {
    return n * ((mean_time * sum_over(d, [&](int k) { return xs(item, k); })) + common);
  });
  EXPECT_TRUE(near(stepped(windows, {x, w, times}), want.values, 1e-5));
  if (GetParam().place != Target::Place::h100_simulated) return;
  EXPECT_THAT(explain(windows, {x, w, times}).reasons,
              ::testing::Contains(HasSubstr("in 4 chunks")));
}

TEST_P(Steps, OnlyElementsThatAreReadFault) {
  const Function gather = compile(R"(
    fn gather(x: i64[n, d], at: i64[m]) -> f32[m] {
        let totals = sum(60 // x);
        [if at[i] < 0 { 0 } else { f32(totals[at[i]]) } for i in 0..m]
    })")["gather"];
  constexpr int n = 100;
  Exacts values(3 * n, 2);
  values[(3 * 57) + 1] = 0;
  values[2] = 1;
  const AnyArray x = array_of(DType::i64, {n, 3}, values);
  const auto positions = [](Exact last) {
    Exacts at(90);
    at[1] = -1;
    at.back() = last;
    return array_of(DType::i64, at);
  };
  Exacts want(90, 30 * n);
  want[1] = 0;
  want.back() += 30;
  EXPECT_TRUE(near(stepped(gather, {x, positions(2)}), want));
  EXPECT_THAT(error_of([&] { call(gather, {x, positions(1)}); }),
              ::testing::AllOf(HasSubstr("test.vec:3:"), HasSubstr("'gather'"), HasSubstr("zero")));
  EXPECT_THAT(error_of([&] { call(gather, {x, positions(3)}); }),
              HasSubstr("index 3 is out of range"));
}

TEST_P(Steps, SmallAndEmptyCallsRunWhole) {
  const Function spread = compile(spread_source)["spread"];
  for (const Dims& shape : {Dims{0, 50}, Dims{5000, 0}, Dims{0, 500, 50}, Dims{1000, 2, 2}}) {
    const AnyArray x = array_of(DType::f32, shape, Exacts(floats(shape).size(), 7));
    EXPECT_EQ(explain(spread, {x}).temporary_bytes, 0);
    EXPECT_THAT(values_of(call(spread, {x})[0]), ::testing::Each(0));
  }
}

VECC_ON_EVERY_TARGET(Steps);

}  // namespace
}  // namespace vecc::testing
