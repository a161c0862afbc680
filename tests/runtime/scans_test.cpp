// Scans, and loops that give arrays, against plain loops.

#include <cmath>
#include <numeric>

#include "tests/runtime/rows.hpp"

namespace vecc::testing {
namespace {

class Scans : public OnRows {
 protected:
  /// A few shapes, for what check_shapes has covered with other functions.
  static void check_briefly(const Subject& subject) {
    Random random(3);
    for (const auto& [shape, axis] : std::vector<std::pair<Dims, int>>{
             {{2, 0}, 1}, {{20'011}, 0}, {{37, 130}, 1}, {{700, 12}, 0}}) {
      const AnyArray model = AnyArray::empty(DType::u8, shape);
      check(subject, random, {shape, model.strides(), 0, model.size()}, axis);
    }
  }

  static std::int64_t temporary_bytes(const Function& function, DType type, std::int64_t length) {
    const Argument row = AnyArray::empty(type, {length});
    return function.explain({&row, 1}, {.device = device()}).temporary_bytes;
  }

  static Exacts run(const Function& function, const AnyArray& x) {
    return values_of(call_poisoned(function, {x.copy_to(device())}, {})[0]);
  }
};

void running_total(Row row, std::vector<Exacts>& want) {
  Exact sum = 0;
  for (const Exact x : row) want[0].push_back(sum += x);
}

TEST_P(Scans, Cumsum) {
  check_shapes(
      {compile("fn f(x: f32[n]) -> f32[n] = cumsum(x);")["f"], DType::f32, running_total, 4e-6});
}

TEST_P(Scans, CumsumKeepsWhatItsResultsCannotShow) {
  const Function f = compile("fn f(x: f32[n]) -> f32[n] = cumsum(x);")["f"];
  // Far enough apart that no two share a partial.
  constexpr std::size_t apart = 1000;
  const auto check = [&](const Exacts& steps, const Exacts& sums) {
    Exacts x(steps.size() * apart);
    Exacts want;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      x[i * apart] = steps[i];
      want.insert(want.end(), apart, sums[i]);
    }
    EXPECT_TRUE(near(run(f, array_of(DType::f32, x)), want));
  };
  check({0x1p24, 1, 1}, {0x1p24, 0x1p24, 0x1p24 + 2});
  check({0x1p127, 0x1p127, -0x1p127}, {0x1p127, INFINITY, 0x1p127});
  check({1, -INFINITY, 1, INFINITY}, {1, -INFINITY, -INFINITY, NAN});
}

TEST_P(Scans, CumsumOfBytesHasSixtyFourBits) {
  check_briefly(
      {compile("fn f(x: u8[n]) -> i64[n] = cumsum(x);")["f"], DType::u8, running_total, 0, 0, 256});
}

TEST_P(Scans, CumsumOfHalvesRoundsOnce) {
  check_briefly(
      {compile("fn f(x: f16[n]) -> f16[n] = cumsum(x);")["f"], DType::f16, running_total, 5e-4});
}

TEST_P(Scans, OperatorThatDoesNotCommuteKeepsItsOrder) {
  const Module module = compile(R"(
    fn _then(f: (u32, u32), g: (u32, u32)) -> (u32, u32) = (f.0 * g.0, f.1 * g.0 + g.1);
    fn f(x: u32[n]) -> u32[n] = scan(_then, (1, 0), [(x[i] | 1, x[i]) for i in 0..n]).1 ^ x;)");
  check_shapes({module["f"], DType::u32,
                [](Row row, auto& want) {
                  std::uint32_t hash = 0;
                  for (const Exact element : row) {
                    const auto x = static_cast<std::uint32_t>(element);
                    hash = (hash * (x | 1)) + x;
                    want[0].push_back(hash ^ x);
                  }
                },
                0, 0, 1e9});
}

TEST_P(Scans, LoopRunsInOrder) {
  const Module module = compile(R"(
    fn f(x: i32[n]) -> i32[n] {
        let mut level: i32 = 7;
        for i in 0..n {
            level = min(level // 2 + x[i], 900);
            level + i32(i)
        }
    })");
  check_shapes({module["f"], DType::i32,
                [](Row row, auto& want) {
                  Exact level = 7;
                  for (std::size_t i = 0; i < row.size(); ++i) {
                    level = std::min<Exact>(std::floor(level / 2) + row[i], 900);
                    want[0].push_back(level + i);
                  }
                },
                0, 0, 1000});
}

TEST_P(Scans, FollowReductionsAndEachOtherInOnePass) {
  const Function f = compile(R"(
    fn f(x: i64[n]) -> (i64[n], bool[n], i64) {
        let walk = cumsum(x - max(x) // 2);
        (scan(max, -1000000, walk) - walk, cumsum(x) % 2 == 0, sum(x))
    })")["f"];
  EXPECT_EQ(temporary_bytes(f, DType::i64, 5000), 0);
  check_briefly({f, DType::i64,
                 [](Row row, auto& want) {
                   const Exact half = row.empty() ? 0 : std::floor(std::ranges::max(row) / 2);
                   Exact walk = 0;
                   Exact peak = -1000000;
                   Exact sum = 0;
                   for (const Exact x : row) {
                     peak = std::max(peak, walk += x - half);
                     want[0].push_back(peak - walk);
                     want[1].push_back(std::fmod(sum += x, 2) == 0 ? 1 : 0);
                   }
                   want[2].push_back(sum);
                 },
                 0, 0, 100});
}

TEST_P(Scans, AreReducedWithoutATemporary) {
  const Function f = compile(R"(
    fn f(x: f32[n]) -> (f32, i64, f32) {
        let fall = scan(max, -inf, x) - x;
        (max(fall), argmax(fall), mean(fall))
    })")["f"];
  EXPECT_EQ(temporary_bytes(f, DType::f32, 5000), 0);
  check_shapes({f, DType::f32,
                [](Row row, auto& want) {
                  Exact peak = -INFINITY;
                  Exacts falls;
                  for (const Exact x : row)
                    falls.push_back(static_cast<float>((peak = std::max(peak, x)) - x));
                  const auto worst = std::ranges::max_element(falls);
                  want[0].push_back(row.empty() ? -INFINITY : *worst);
                  want[1].push_back(row.empty() ? -1 : worst - falls.begin());
                  want[2].push_back(total(falls) / row.size());
                },
                4e-6});
}

TEST_P(Scans, RunAlongSeveralPhasesAndInOrder) {
  const Function f = compile(R"(
    fn _then(f: (u32, u32), g: (u32, u32)) -> (u32, u32) = (f.0 * g.0, f.1 * g.0 + g.1);
    fn f(x: i64[n]) -> u32 {
        let walk = cumsum(x - max(x) // 2);
        let gaps = scan(max, -1000000, walk) - max(walk);
        reduce(_then, (1, 0), [(u32(31), u32(gaps[i])) for i in 0..n]).1
    })")["f"];
  check_briefly({f, DType::i64,
                 [](Row row, auto& want) {
                   const Exact half = row.empty() ? 0 : std::floor(std::ranges::max(row) / 2);
                   Exact walk = 0;
                   Exacts peaks{-1000000};
                   for (const Exact x : row)
                     peaks.push_back(std::max(peaks.back(), walk += x - half));
                   std::uint32_t hash = 0;
                   for (const Exact peak : Row(peaks).subspan(1))
                     hash = (hash * 31) - static_cast<std::uint32_t>(peaks.back() - peak);
                   want[0].push_back(hash);
                 },
                 0, 0, 100});
}

TEST_P(Scans, ThatAllItemsSearchAreComputedOnce) {
  const Function f = compile("fn f(u: i64, w: i64[n]) -> i64 = sum(cumsum(w) < u);")["f"];
  const AnyArray twos = array_of(DType::i64, Exacts(500, 2));
  for (const int items : {2, 900}) {
    Exacts u(items);
    std::ranges::iota(u, 1);
    const std::vector<Argument> arguments{array_of(DType::i64, u), twos};
    EXPECT_EQ(f.explain(arguments, {.device = device()}).temporary_bytes, items == 2 ? 0 : 500 * 8);
    for (Exact& each : u) each = std::floor((each - 1) / 2);
    EXPECT_TRUE(near(values_of(call(f, arguments)[0]), u));
  }
}

TEST_P(Scans, CanBeIndexedAndReducedAgain) {
  const Function f = compile(R"(
    fn _then(f: (f64, f64), g: (f64, f64)) -> (f64, f64) = (f.0 * g.0, f.1 * g.0 + g.1);
    fn f(x: f64[n]) -> (drawdown: f64, window: f64[n], returns: f64[n]) {
        let c = cumsum(x);
        let backwards = scan(_then, (1, 0), [(0.5, x[n - 1 - i]) for i in 0..n]).1;
        (max(scan(max, 0, x) - x),
         [c[i] - (if i >= 5 { c[i - 5] } else { 0 }) for i in 0..n],
         [backwards[n - 1 - i] for i in 0..n])
    })")["f"];
  const std::int64_t bytes = temporary_bytes(f, DType::f64, 5000);
  EXPECT_GE(bytes, 2 * 5000 * 8);
  EXPECT_LE(bytes, 4 * 5000 * 8);
  check_briefly({f, DType::f64,
                 [](Row row, auto& want) {
                   Exact peak = 0;
                   Exact drawdown = -INFINITY;
                   Exacts returns(row.size() + 1);
                   for (std::size_t i = 0; i < row.size(); ++i) {
                     peak = std::max(peak, row[i]);
                     drawdown = std::max(drawdown, peak - row[i]);
                     want[1].push_back(
                         total(row.first(i + 1).last(std::min<std::size_t>(i + 1, 5))));
                     const std::size_t back = row.size() - 1 - i;
                     returns[back] = (returns[back + 1] / 2) + row[back];
                   }
                   want[0].push_back(drawdown);
                   want[2].insert(want[2].end(), returns.begin(), returns.end() - 1);
                 },
                 1e-10});
}

TEST_P(Scans, LoopLeavesItsVariablesAndMayLoopInside) {
  const Function f = compile(R"(
    fn f(x: i64[n]) -> (i64, i64[n]) {
        let mut carry: i64 = 0;
        let halvings = for i in 0..n {
            let mut steps: i64 = 0;
            carry += x[i];
            while carry > 10 { carry //= 2; steps += 1; }
            steps
        };
        (carry, cumsum(halvings))
    })")["f"];
  check_briefly({f, DType::i64,
                 [](Row row, auto& want) {
                   Exact carry = 0;
                   Exact steps = 0;
                   for (const Exact x : row) {
                     for (carry += x; carry > 10; ++steps) carry = std::floor(carry / 2);
                     want[1].push_back(steps);
                   }
                   want[0].push_back(carry);
                 },
                 0, 0, 100});
}

// Starting each scan again for each element would take hours.
TEST_P(Scans, InsideALoopTakeLinearTime) {
  const Function f = compile(R"(
    fn f(x: i64[n], k: i64) -> (i64, i64) {
        let mut top: i64 = 0;
        for round in 0..2 { top = max(scan(max, 0, cumsum(x + top % 3))); }
        (top, sum(cumsum(x[i] for i in 0..k)))
    })")["f"];
  constexpr std::int64_t n = 400'000;
  const std::vector<AnyArray> got = call(f, {array_of(DType::i64, Exacts(n, 1)), n - 1});
  EXPECT_EQ(values_of(got[0]), Exacts{n * (1 + (n % 3))});
  EXPECT_EQ(values_of(got[1]), Exacts{n * (n - 1.0L) / 2});
}

TEST_P(Scans, OfAMatrixWithoutColumnsLeaveTheOtherResultsRight) {
  const Module module = compile(R"(
    fn down(m: i64[n, d], x: i64[n]) -> (i64[n, d], i64) = (cumsum(m), sum(x));
    fn totals(m: i64[n, d], x: i64[n]) -> (i64[d], i64) = (sum(m), sum(x));)");
  constexpr std::int64_t n = 50'000;
  Random random(8);
  const AnyArray m = random_array(random, DType::i64, {n, 0}, 0, 1);
  const AnyArray x = array_of(DType::i64, Exacts(n, 2));
  const AnyArray offsets = array_of(DType::i64, {0, 3, n});
  for (const char* name : {"down", "totals"}) {
    EXPECT_EQ(values_of(call_poisoned(module[name], {m, x}, {})[1]), Exacts{2 * n});
    EXPECT_EQ(values_of(call_poisoned(module[name], {m, x}, {.offsets = offsets})[1]),
              (Exacts{6, 2 * (n - 3)}));
  }
}

TEST_P(Scans, BesideAnEmptyOneTakeLinearTime) {
  const Function f = compile(R"(
    fn f(x: i64[n], y: i64[k]) -> i64 {
        let c = cumsum(x);
        let e = cumsum(y);
        max(c[n - 1 - i] for i in 0..n) + sum(e[k - 1 - i] for i in 0..k)
    })")["f"];
  constexpr std::int64_t n = 1'000'000;
  const std::vector<Argument> arguments{array_of(DType::i64, Exacts(n, 1)),
                                        array_of(DType::i64, {})};
  EXPECT_EQ(values_of(call_poisoned(f, arguments, {})[0]), Exacts{n});
  const AnyArray offsets = array_of(DType::i64, {0, 3, n});
  EXPECT_EQ(values_of(call_poisoned(f, arguments, {.offsets = offsets})[0]), (Exacts{3, n - 3}));
}

TEST_P(Scans, BesideAReductionOfUnknownLengthStaySmall) {
  const Function f = compile(R"(
    fn f(x: i64[n]) -> (i64[n, n], i64) =
        ([cumsum(x * x[i]) for i in 0..n], sum(x[j] for j in 0..x[0]));)")["f"];
  const std::array<Argument, 1> x{AnyArray::empty(DType::i64, {200})};
  EXPECT_LT(f.explain(x, {.device = device()}).scratch_bytes, 4 << 20);
  const Function until =
      compile("fn f(x: i64[n]) -> i64 = sum(x[i] for i in 0..argmax(cumsum(x)));")["f"];
  EXPECT_EQ(until.explain(x, {.device = device()}).launches.at(0).grid, 1);
}

TEST_P(Scans, RunAlongEitherAxisOfAMatrix) {
  const Module module = compile(R"(
    fn down(x: i64[n, d]) -> i64[n, d] = cumsum(x);
    fn both(x: i64[n, d]) -> i64[n, d] { let c = cumsum(x); [cumsum(c[i]) for i in 0..n] }
    fn looped(x: i64[n, d]) -> i64[n, d] {
        let mut first: i64 = 0;
        for i in 0..n { first += sum(x[i]); x[i] + first }
    })");
  Random random(5);
  for (const auto& [n, d] : {std::pair{3000, 5}, {7, 300}}) {
    const AnyArray x = random_array(random, DType::i64, {2, n, d}, -99, 99);
    const Exacts xs = values_of(x);
    Exacts down = xs;
    Exacts both = xs;
    Exacts looped = xs;
    Exact first = 0;
    for (int i = 0; i < 2 * n * d; ++i) {
      if (i / d % n > 0) down[i] += down[i - d];
      both[i] = down[i] + (i % d > 0 ? both[i - 1] : 0);
      if (i % d == 0) first = (i / d % n > 0 ? first : 0) + total(Row(xs).subspan(i, d));
      looped[i] += first;
    }
    EXPECT_TRUE(near(run(module["down"], x), down));
    EXPECT_TRUE(near(run(module["both"], x), both));
    EXPECT_TRUE(near(run(module["looped"], x), looped));
  }
}

TEST_P(Scans, WorkInPlaceAndRepeatTheirBits) {
  const Function f = compile("fn f(x: f64[n]) -> f64[n] = cumsum(x);")["f"];
  Random random(6);
  const AnyArray x =
      random_array(random, DType::f64, {is_simulated() ? 70'001 : 3'000'001}, -1e6, 1e6);
  const Exacts first = run(f, x);
  for (int i = 0; i < 3; ++i) {
    const AnyArray resident = x.copy_to(device());
    const Options in_place{.out = {resident}, .device = device()};
    EXPECT_THAT(f.explain(std::array<Argument, 1>{resident}, in_place).reasons,
                ::testing::Each(::testing::Not(::testing::HasSubstr("copied"))));
    call(f, {resident}, in_place);
    EXPECT_TRUE(values_of(resident) == first);
  }
}

TEST_P(Scans, LeaveTheirInputUnchanged) {
  const AnyArray ones = array_of(DType::f32, Exacts(41'000, 1)).copy_to(device());
  const AnyArray counted = call(compile("fn f(x: f32[n]) -> f32[n] = cumsum(x);")["f"], {ones})[0];
  EXPECT_EQ(values_of(counted).back(), 41'000);
  EXPECT_TRUE(near(values_of(ones), Exacts(41'000, 1)));
}

TEST_P(Scans, ReportFaultsOfElementsAndOfNothingElse) {
  const Module module = compile(R"(
    fn look_up(at: i64[n], table: i64[k]) -> i64[n] = cumsum(table[at[i]] for i in 0..n);
    fn chase(x: i64[n], next: i64[k]) -> i64[n] {
        let mut at: i64 = 0;
        for i in 0..n { at = next[at + x[i]]; at }
    }
    fn quotients(x: i32[n]) -> i32[n] = 1000 // scan(max, 0, x);)");
  const AnyArray table = array_of(DType::i64, {1, 0});
  Exacts at(9000, 0);
  at[8765] = 77;
  for (const char* name : {"look_up", "chase"}) {
    EXPECT_THAT(error_of([&] { call(module[name], {array_of(DType::i64, at), table}); }),
                ::testing::ContainsRegex("index 7[78] is out of range"));
  }
  // The lanes before a misaligned row would divide by the identity.
  const AnyArray twos = array_of(DType::i32, Exacts(3001, 2)).copy_to(device()).slice(0, 1, 3001);
  call(module["quotients"], {twos}, {.out = {twos}});
  EXPECT_TRUE(near(values_of(twos), Exacts(3000, 500)));
}

VECC_ON_EVERY_TARGET(Scans);

}  // namespace
}  // namespace vecc::testing
