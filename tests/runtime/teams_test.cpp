// Functions of rows, against plain loops in wider precision.

#include <cmath>
#include <numeric>

#include "tests/runtime/rows.hpp"

namespace vecc::testing {
namespace {

class Teams : public OnRows {};

TEST_P(Teams, Sum) {
  check_shapes({compile("fn total(x: f32[n]) -> f32 = sum(x);")["total"], DType::f32,
                [](Row row, auto& want) { want[0].push_back(total(row)); }, 4e-6});
}

TEST_P(Teams, SumAndArgmaxOfBytesWithTies) {
  check_shapes({compile("fn both(x: u8[n]) -> (i64, i64) = (i64(sum(x)), argmax(x));")["both"],
                DType::u8,
                [](Row row, auto& want) {
                  want[0].push_back(total(row));
                  want[1].push_back(row.empty() ? -1 : std::ranges::max_element(row) - row.begin());
                },
                0, 0, 256});
}

TEST_P(Teams, StatisticsFarFromZero) {
  check_shapes(
      {compile("fn stats(x: f32[n]) -> (f32, f32, f32, f32) = (mean(x), var(x), min(x), max(x));")
           ["stats"],
       DType::f32,
       [](Row row, auto& want) {
         const Exact mean = total(row) / row.size();
         Exact squares = 0;
         for (const Exact x : row) squares += (x - mean) * (x - mean);
         want[0].push_back(mean);
         want[1].push_back(squares / row.size());
         want[2].push_back(row.empty() ? INFINITY : std::ranges::min(row));
         want[3].push_back(row.empty() ? -INFINITY : std::ranges::max(row));
       },
       2e-5, 1000, 1001});
}

TEST_P(Teams, LogSumExp) {
  check_shapes({compile("fn f(x: f32[n]) -> f32 = logsumexp(x);")["f"], DType::f32,
                [](Row row, auto& want) {
                  Exact powers = 0;
                  for (const Exact x : row) powers += std::exp(x);
                  want[0].push_back(std::log(powers));
                },
                1e-6, 90, 120});
}

TEST_P(Teams, LogSumExpOfSlowlyRisingValues) {
  const Function ramp =
      compile("fn f(n: i64) -> f32 = logsumexp(f32(i) * 1e-6 for i in 0..n) - log(f32(n));")["f"];
  EXPECT_TRUE(near(values_of(call(ramp, {1'000'000})[0]), {std::log(std::expm1(1.0L))}, 1e-5));
}

TEST_P(Teams, MovingWindow) {
  const Function window = compile(
      "fn f<T: u8 | f32>(x: T[n]) -> f32[n - 12] = "
      "[sum(f32(x[i + j]) * j for j in 0..13) for i in 0..n - 12];",
      {DType::u8, DType::f32})["f"];
  Random random(13);
  for (const DType type : {DType::u8, DType::f32}) {
    for (const auto& [rows, n] : {std::pair(1, 12), {1, 19}, {1, 20'011}, {300, 48}, {5, 4099}}) {
      const AnyArray x = random_array(random, type, {rows, n}, 1, 100);
      const Exacts xs = values_of(x);
      Exacts want;
      for (int at = 0; at < rows * n; ++at) {
        if (at % n >= n - 12) continue;
        Exact& sum = want.emplace_back();
        for (int j = 0; j < 13; ++j) sum += xs[at + j] * j;
      }
      EXPECT_TRUE(near(values_of(call_poisoned(window, {x}, {})[0]), want, 4e-6)) << n;
    }
  }
}

TEST_P(Teams, ImageStencil) {
  const Function edges = compile(
      "fn f(m: i32[h, w]) -> i32[h - 2, w - 1] = "
      "[[m[y + 2, x] - 3 * m[y, x + 1] for x in 0..w - 1] for y in 0..h - 2];")["f"];
  Random random(14);
  for (const auto& [h, w] : {std::pair(2, 5), {3, 2}, {131, 257}, {70, 256}, {4, 50'001}}) {
    const AnyArray image = random_array(random, DType::i32, {h, w}, -999, 999);
    const Exacts m = values_of(image);
    Exacts want;
    for (int at = 0; at < (h - 2) * w; ++at) {
      if (at % w < w - 1) want.push_back(m[at + (2 * w)] - (3 * m[at + 1]));
    }
    EXPECT_TRUE(near(values_of(call_poisoned(edges, {image}, {})[0]), want)) << h;
  }
}

TEST_P(Teams, VolumeStencil) {
  const Function f = compile(R"(
    fn f(m: i32[d, h, w]) -> i32[d - 1, h - 1, w] =
        [[m[z + 1, y] - 3 * m[z, y + 1] for y in 0..h - 1] for z in 0..d - 1];)")["f"];
  Random random(16);
  for (const auto& [d, h, w] : {std::tuple(3, 1, 40), {2, 3, 5}, {4, 20, 33}, {30, 11, 301}}) {
    const AnyArray volumes = random_array(random, DType::i32, {2, d, h, w}, -999, 999);
    const Exacts m = values_of(volumes);
    Exacts want;
    for (int at = 0; at < std::ssize(m); ++at) {
      if (at / (h * w) % d < d - 1 && at / w % h < h - 1)
        want.push_back(m[at + (h * w)] - (3 * m[at + w]));
    }
    EXPECT_TRUE(near(values_of(call_poisoned(f, {volumes}, {})[0]), want)) << d;
  }
}

TEST_P(Teams, RowsMeetOneRowOfWeights) {
  const Function f =
      compile("fn f(x: i32[n], w: i32[n]) -> (i32[n], i64) = (x * w - max(x), sum(x * w));")["f"];
  Random random(17);
  for (const auto& [rows, n] : {std::pair(300, 7), {70, 151}, {40, 1024}}) {
    const AnyArray x = random_array(random, DType::i32, {rows, n}, -99, 99);
    const AnyArray w = random_array(random, DType::i32, {n}, -99, 99);
    const Exacts xs = values_of(x);
    const Exacts ws = values_of(w);
    std::array<Exacts, 2> want;
    for (int row = 0; row < rows; ++row) {
      const Row own = Row(xs).subspan(std::size_t{1} * row * n, n);
      const Exact top = std::ranges::max(own);
      for (int i = 0; i < n; ++i) want[0].push_back((own[i] * ws[i]) - top);
      want[1].push_back(std::inner_product(own.begin(), own.end(), ws.begin(), Exact{0}));
    }
    const std::vector<Argument> arguments{x.copy_to(device()), w.copy_to(device())};
    const std::vector<AnyArray> got = call_poisoned(f, arguments, {});
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(near(values_of(got[i]), want[i])) << n;
    if (!device().is_gpu()) continue;
    EXPECT_THAT(f.explain(arguments).variant, ::testing::HasSubstr("staged"));
  }
}

TEST_P(Teams, SumsOfShortVectors) {
  const Function pull = compile(
      "fn f(p: f32[2], q: f32[k, 2]) -> f32[2] = sum(q[j] * sum(p * q[j]) for j in 0..k);")["f"];
  Random random(15);
  for (const auto& [items, k] : {std::pair(1, 5000), {333, 0}, {333, 301}}) {
    const AnyArray points = random_array(random, DType::f32, {items, 2}, 0.5, 2);
    const AnyArray others = random_array(random, DType::f32, {k, 2}, 0.5, 2);
    const Exacts p = values_of(points);
    const Exacts q = values_of(others);
    Exacts want(p.size());
    for (std::size_t i = 0; i < p.size(); i += 2) {
      for (std::size_t j = 0; j < q.size(); ++j)
        want[i + (j % 2)] += q[j] * ((p[i] * q[j - (j % 2)]) + (p[i + 1] * q[j | 1]));
    }
    EXPECT_TRUE(near(values_of(call_poisoned(pull, {points, others}, {})[0]), want, 4e-6)) << k;
  }
}

TEST_P(Teams, Softmax) { check_shapes(softmax()); }

TEST_P(Teams, SoftmaxOfMoreHalvesThanAHalfCanCount) {
  const Function halves =
      compile("fn softmax<T: float>(x: T[n]) -> T[n] { let e = exp(x - max(x)); e / sum(e) }",
              {DType::f16})["softmax"];
  // The nearest f16 to 1 / 70,000.
  EXPECT_TRUE(near(values_of(call(halves, {array_of(DType::f16, Exacts(70'000, 0))})[0]),
                   Exacts(70'000, 240 * 0x1p-24)));
}

TEST_P(Teams, LayerNormOfHalves) {
  check_shapes({compile("fn norm(x: f16[n]) -> (f32, f16[n]) = (mean(x), (x - mean(x)) * "
                        "rsqrt(var(x) + 1) + 4);")["norm"],
                DType::f16,
                [](Row row, auto& want) {
                  const Exact mean = total(row) / row.size();
                  Exact squares = 0;
                  for (const Exact x : row) squares += (x - mean) * (x - mean);
                  want[0].push_back(mean);
                  for (const Exact x : row)
                    want[1].push_back(((x - mean) / std::sqrt((squares / row.size()) + 1)) + 4);
                },
                5e-4});
}

TEST_P(Teams, OrderedOperatorKeepsItsOrder) {
  const Module module = compile(R"(
    fn _then(f: (u32, u32), g: (u32, u32)) -> (u32, u32) = (f.0 * g.0, f.1 * g.0 + g.1);
    fn hash(x: u32[n]) -> u32 = reduce(_then, (1, 0), [(u32(31), x[i]) for i in 0..n]).1;)");
  check_shapes({module["hash"], DType::u32,
                [](Row row, auto& want) {
                  std::uint32_t hash = 0;
                  for (const Exact x : row) hash = (hash * 31) + static_cast<std::uint32_t>(x);
                  want[0].push_back(hash);
                },
                0, 0, 1e9});
}

TEST_P(Teams, OrderedOperatorNeverSeesItsSidesSwapped) {
  // A state is a run's first key, its last, and the steps between them. Swapped, it would not end.
  const Module module = compile(R"(
    fn _join(a: (i64, i64, i64), b: (i64, i64, i64)) -> (i64, i64, i64) {
        if a.0 < 0 { return b; }
        if b.0 < 0 { return a; }
        let mut key = a.1;
        let mut steps = a.2 + b.2;
        while key != b.0 {
            key += 1;
            steps += i64(sqrt(f64(key)) > 0);
        }
        (a.0, b.1, steps)
    }
    fn total(x: i64[n]) -> i64 = reduce(_join, (-1, -1, 0), [(x[i], x[i], 0) for i in 0..n]).2;
    fn running(x: i64[n]) -> i64[n] = scan(_join, (-1, -1, 0), [(x[i], x[i], 0) for i in 0..n]).2;)");
  for (const int length : {2, 64, 1000, 20'011}) {
    Exacts keys(length);
    std::ranges::iota(keys, 0);
    const AnyArray x = array_of(DType::i64, keys);
    EXPECT_TRUE(near(values_of(call_poisoned(module["total"], {x}, {})[0]), {keys.back()}));
    EXPECT_TRUE(near(values_of(call_poisoned(module["running"], {x}, {})[0]), keys));
  }
}

TEST_P(Teams, ScalarAndShiftedArrayResultsTogether) {
  check_shapes({compile("fn f(x: i32[n]) -> (i32, i32[n]) = (max(x), [x[n - 1 - i] - (if i + 1 < n "
                        "{ x[i + 1] } else { max(x) }) for i in 0..n]);")["f"],
                DType::i32,
                [](Row row, auto& want) {
                  const Exact most = row.empty() ? INT32_MIN : std::ranges::max(row);
                  want[0].push_back(most);
                  for (std::size_t i = 0; i < row.size(); ++i) {
                    want[1].push_back(row[row.size() - 1 - i] -
                                      (i + 1 < row.size() ? row[i + 1] : most));
                  }
                },
                0, -1000, 1000});
}

TEST_P(Teams, DotBroadcastsOneRowAndRepeatsItsBits) {
  const Function dot = compile("fn dot(x: f32[n], y: f32[n]) -> f32 = sum(x * y);")["dot"];
  Random random(8);
  const AnyArray x = random_array(random, DType::f32, {3, 50'000}, 0, 1);
  const AnyArray y = random_array(random, DType::f32, {50'000}, 0, 1);
  const Exacts xs = values_of(x);
  const Exacts ys = values_of(y);
  Exacts want(3);
  for (std::size_t i = 0; i < xs.size(); ++i) want[i / ys.size()] += xs[i] * ys[i % ys.size()];
  const Exacts first = values_of(call(dot, {x, y})[0]);
  EXPECT_TRUE(near(first, want, 4e-6));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(values_of(call(dot, {x, y})[0]), first);
}

TEST_P(Teams, SeveralAxesActAsOneAndResultsGoBackInPlace) {
  const Function centre =
      compile("fn centre(x: f64[n], by: f64) -> f64[n] = (x - max(x)) * by;")["centre"];
  Random random(9);
  const AnyArray x = random_array(random, DType::f64, {4, 3, 50});
  Exacts want = values_of(x);
  Exacts most(3, -INFINITY);
  for (std::size_t i = 0; i < want.size(); ++i)
    most[i / 50 % 3] = std::max(most[i / 50 % 3], want[i]);
  for (std::size_t i = 0; i < want.size(); ++i)
    want[i] = static_cast<double>(want[i] - most[i / 50 % 3]) * (1 << (i / 50 % 3));

  const AnyArray resident = x.copy_to(device());
  const AnyArray by = array_of(DType::f64, {1, 3, 1}, {1, 2, 4});
  EXPECT_TRUE(near(values_of(call(centre, {resident, by}, {.axis = {0, 2}})[0]), want, 1e-15));
  call(centre, {resident, by.reshape({3})}, {.axis = {2, 0}, .out = {resident}});
  EXPECT_TRUE(near(values_of(resident), want, 1e-15));
}

TEST_P(Teams, ManyItemsWalkTheSameRows) {
  const Function nearest = compile(
      "fn nearest(p: f32[d], centres: f32[k, d]) -> i64 = argmin(sum((p - centres[j]) ** 2) for j "
      "in 0..k);")["nearest"];
  Random random(10);
  for (const auto& [points, k, d] :
       {std::tuple(1001, 70, 8), {67, 1500, 3}, {200, 5, 40}, {3, 3000, 2}}) {
    // Whole numbers, so that distances are exact and ties are many.
    const auto sample = [&](int rows, int columns) {
      return array_of(DType::f32, {rows, columns},
                      values_of(random_array(random, DType::u8, {rows, columns}, 0, 20)));
    };
    const AnyArray p = sample(points, d);
    const AnyArray centres = sample(k, d);
    const Exacts ps = values_of(p);
    const Exacts cs = values_of(centres);
    Exacts want;
    for (int i = 0; i < points; ++i) {
      Exacts distances(k);
      for (int j = 0; j < k * d; ++j)
        distances[j / d] += std::pow(ps[(i * d) + (j % d)] - cs[j], 2);
      want.push_back(std::ranges::min_element(distances) - distances.begin());
    }
    EXPECT_TRUE(near(values_of(call(nearest, {p, centres})[0]), want)) << points << " points";
    if (!device().is_gpu() || points < 64 || d > 8) continue;
    const std::vector<Argument> arguments{p, centres};
    EXPECT_THAT(nearest.explain(arguments, {.device = device()}).variant,
                ::testing::HasSubstr("common"));
  }
}

TEST_P(Teams, ManyNumbersWalkTheSameRowFromAnyAddress) {
  const Function rank = compile("fn rank(x: i32, all: i32[k]) -> i64 = sum(all < x);")["rank"];
  Random random(11);
  const AnyArray x = random_array(random, DType::i32, {333}, -50, 50);
  const AnyArray all = random_array(random, DType::i32, {4001}, -50, 50).copy_to(device());
  for (const int first : {0, 1, 4}) {
    const AnyArray row = all.slice(0, first, 4001);
    const Exacts others = values_of(row);
    Exacts want;
    for (const Exact own : values_of(x))
      want.push_back(std::ranges::count_if(others, [&](Exact other) { return other < own; }));
    EXPECT_TRUE(near(values_of(call(rank, {x, row})[0]), want)) << "from " << first;
  }
}

TEST_P(Teams, EachElementOfASmallResultIsALongReduction) {
  const Function covariance = compile(R"(
    fn covariance(x: f32[n, d]) -> (i64, f32[d, d]) {
        let centre = mean(x);
        (argmax(x[k, 0] for k in 0..n),
         [[mean((x[k, i] - centre[i]) * (x[k, j] - centre[j]) for k in 0..n) for j in 0..d] for i in 0..d])
    })")["covariance"];
  Random random(11);
  for (const auto& [items, n, d] : {std::tuple(1, 20'000, 3), {2, 700, 9}, {5, 10, 2}}) {
    const AnyArray x = random_array(random, DType::f32, {items, n, d});
    const Exacts xs = values_of(x);
    Exacts means(static_cast<std::size_t>(items) * d);
    Exacts peaks(items);
    Exacts want(means.size() * d);
    for (int item = 0; item < items; ++item) {
      const auto at = [&](int k, int i) { return xs[(((item * n) + k) * d) + i]; };
      for (int k = 0; k < n * d; ++k) means[(item * d) + (k % d)] += at(k / d, k % d) / n;
      for (int k = 0; k < n; ++k) {
        if (at(k, 0) > at(static_cast<int>(peaks[item]), 0)) peaks[item] = k;
        for (int e = 0; e < d * d; ++e) {
          want[(item * d * d) + e] += (at(k, e / d) - means[(item * d) + (e / d)]) *
                                      (at(k, e % d) - means[(item * d) + (e % d)]) / n;
        }
      }
    }
    const std::vector<AnyArray> got = call(covariance, {x});
    EXPECT_TRUE(near(values_of(got[0]), peaks));
    EXPECT_TRUE(near(values_of(got[1]), want, 0, 2e-6)) << n << " rows";
  }
}

TEST_P(Teams, ReductionsThatManyElementsShareRunOnce) {
  const Module module = compile(R"(
    fn by_column(m: i64[r, c]) -> i64[r, c] { let top = max(m); [m[i] - top for i in 0..r] }
    fn by_row(m: i64[r, c]) -> i64[r, c] = [m[i] - max(m[i]) for i in 0..r];)");
  // Repeating a reduction for each element would take hours.
  constexpr std::int64_t n = 300'000;
  Exacts values(2 * n);
  std::ranges::iota(values, 0);
  Exacts want = values;
  for (std::int64_t i = 0; i < 2 * n; ++i) want[i] -= values[(2 * n) - 2 + (i % 2)];
  EXPECT_TRUE(
      near(values_of(call(module["by_column"], {array_of(DType::i64, {n, 2}, values)})[0]), want));
  for (std::int64_t i = 0; i < 2 * n; ++i) want[i] = (i % n) - (n - 1);
  EXPECT_TRUE(
      near(values_of(call(module["by_row"], {array_of(DType::i64, {2, n}, values)})[0]), want));
}

TEST_P(Teams, MatrixTimesVector) {
  const Function times = compile(
      "fn times(a: i64[r, c], v: i64[c]) -> i64[r] = [sum(a[i] * v) for i in 0..r];")["times"];
  Random random(12);
  for (const auto& [rows, columns] : {std::pair(3, 5000), {70, 131}, {129, 64}, {40, 7}}) {
    const AnyArray a = random_array(random, DType::i64, {2, rows, columns}, -99, 99);
    const AnyArray v = random_array(random, DType::i64, {columns}, -99, 99);
    const Exacts as = values_of(a);
    const Exacts vs = values_of(v);
    Exacts want(as.size() / columns);
    for (std::size_t i = 0; i < as.size(); ++i) want[i / columns] += as[i] * vs[i % columns];
    EXPECT_TRUE(near(values_of(call(times, {a, v})[0]), want)) << rows << " rows";
  }
}

TEST_P(Teams, WorkInPlace) {
  const Module module = compile(R"(
    fn centre(x: i64[n]) -> i64[n] = x - max(x);
    fn reversed(x: i64[n]) -> i64[n] = [x[n - 1 - i] for i in 0..n];)");
  Exacts values(40'000);
  std::ranges::iota(values, 0);
  const AnyArray x = array_of(DType::i64, values).copy_to(device());
  call(module["centre"], {x}, {.out = {x}});
  call(module["reversed"], {x}, {.out = {x}});
  for (Exact& value : values) value = -value;
  EXPECT_TRUE(near(values_of(x), values));
}

VECC_ON_EVERY_TARGET(Teams);
// Only code for a newer architecture has clusters.
INSTANTIATE_TEST_SUITE_P(
    Native, Teams,
    ::testing::Values(Target{"SimulatedH100AheadOfTime", Target::Place::h100_simulated, true},
                      Target{"GpuAheadOfTime", Target::Place::gpu, true, true}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace vecc::testing
