// Ways to read a scan that would take hours if each read started it again.

#include <cmath>
#include <numeric>

#include "tests/runtime/rows.hpp"

namespace vecc::testing {
namespace {

Exacts running_totals(Row row, Exact added = 0) {
  Exacts totals;
  Exact sum = 0;
  for (const Exact x : row) totals.push_back(sum += x + added);
  return totals;
}

class ScanReads : public OnRows {
 protected:
  [[nodiscard]] Exacts run(const Function& function, std::int64_t k) const {
    return values_of(call_poisoned(function, {x, k}, {})[0]);
  }

  const std::int64_t n = is_simulated() ? 4000 : 400'000;
  Random random{11};
  AnyArray x = random_array(random, DType::i64, {n}, 0, 9);
  Exacts xs = values_of(x);
};

TEST_P(ScanReads, BackwardsWhenDataGivesTheLength) {
  const Module module = compile(R"(
    fn _back(c: i64[m]) -> i64 = sum(c[m - 1 - i] * (i % 3) for i in 0..m);
    fn head(x: i64[n], w: i64) -> i64 = _back(cumsum(x[i] for i in 0..n - w));
    fn tail(x: i64[n], w: i64) -> i64 = _back(cumsum(x[i] for i in w..n));
    fn looped(x: i64[n], w: i64) -> i64 {
        let mut s: i64 = 0;
        let c = for i in 0..min(n - w, n) { s += x[i]; s };
        _back(scan(max, 0, c))
    })");
  const auto back = [](Row row) {
    const Exacts c = running_totals(row);
    Exact sum = 0;
    for (std::size_t i = 0; i < c.size(); ++i) sum += c[c.size() - 1 - i] * (i % 3);
    return Exacts{sum};
  };
  for (const std::int64_t w : {std::int64_t{0}, std::int64_t{77}, n}) {
    EXPECT_EQ(run(module["head"], w), back(Row(xs).first(n - w)));
    EXPECT_EQ(run(module["tail"], w), back(Row(xs).subspan(w)));
    EXPECT_EQ(run(module["looped"], w), back(Row(xs).first(n - w)));
  }
  EXPECT_THAT(error_of([&] { std::ignore = run(module["head"], -9); }),
              ::testing::HasSubstr("index " + std::to_string(n) + " is out of range for [n]"));
  EXPECT_THAT(error_of([&] { std::ignore = run(module["tail"], -9); }),
              ::testing::HasSubstr("index -9 is out of range for [n]"));
}

TEST_P(ScanReads, PastTheEndOfItsInputUnderACondition) {
  const Function f = compile(R"(
    fn f(x: i64[n], k: i64) -> i64 {
        let c = cumsum(if i < n { x[i] } else { 1 } for i in 0..k);
        sum(c[i] - c[i // 2] for i in 1..k)
    })")["f"];
  xs.resize(n + 99, 1);
  const Exacts c = running_totals(xs);
  Exact want = 0;
  for (std::size_t i = 1; i < c.size(); ++i) want += c[i] - c[i / 2];
  EXPECT_EQ(run(f, n + 99), Exacts{want});
}

TEST_P(ScanReads, ForwardsWhenItDependsOnALoop) {
  const Function f = compile(R"(
    fn f(x: i64[n], k: i64) -> i64 {
        let mut s: i64 = 0;
        for round in 0..2 {
            let c = scan(max, 0, cumsum(x + s % 3));
            let mut at: i64 = 0;
            while at < n { s += c[at]; at += k; }
            s += sum(c[i - 1] for i in 1..n) + sum(c[n - 1 - i] for i in 0..min(n, 3));
        }
        s
    })")["f"];
  Exact s = 0;
  for (int round = 0; round < 2; ++round) {
    const Exacts c = running_totals(xs, std::fmod(s, 3));
    for (std::int64_t at = 0; at < n; at += 2) s += c[at];
    s += total(Row(c).first(n - 1)) + total(Row(c).last(3));
  }
  EXPECT_EQ(run(f, 2), Exacts{s});
}

TEST_P(ScanReads, AsReductionsOverGrowingRanges) {
  const Module module = compile(R"(
    fn f(x: i64[n], k: i64) -> i64[n] = [sum(x[j] for j in k..i) for i in 0..n];
    fn g(x: i64[n], k: i64) -> i64 = sum(sum(x[j] for j in 0..i + 1) for i in 0..n - k);)");
  Exacts want(n);
  std::exclusive_scan(xs.begin() + 5, xs.end(), want.begin() + 5, Exact{0});
  EXPECT_TRUE(near(run(module["f"], 5), want));
  EXPECT_EQ(run(module["g"], 5), Exacts{total(running_totals(Row(xs).first(n - 5)))});
}

TEST_P(ScanReads, AsLoopsThatShareAVariable) {
  const Function f = compile(R"(
    fn f(m: i64[r, d]) -> i64[r, d] {
        let mut s: i64 = 0;
        for i in 0..r { for j in 0..d { s = (s * 3 + m[i, j]) % 1001; s } }
    })")["f"];
  Exacts want;
  Exact s = 0;
  for (const Exact element : xs) want.push_back(s = std::fmod((s * 3) + element, 1001));
  for (const std::int64_t rows : {2, 2000}) {
    const AnyArray m = x.restride({rows, n / rows}, {n / rows, 1});
    EXPECT_TRUE(near(values_of(call_poisoned(f, {m}, {})[0]), want));
  }
}

TEST_P(ScanReads, OverRaggedRowsWhateverTheFormulaOfItsLength) {
  const Function f = compile(R"(
    fn f(x: i64[n]) -> i64 {
        let c = cumsum(x[i] for i in n // 3..n);
        sum(c[n - 1 - i] for i in n // 3..n)
    })")["f"];
  const std::vector<std::size_t> offsets{0, 1, 1, 3, 8, xs.size() - 4, xs.size()};
  Exacts want;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const Row whole = Row(xs).first(offsets[row + 1]).subspan(offsets[row]);
    want.push_back(total(running_totals(whole.subspan(whole.size() / 3))));
  }
  const Options options{.offsets = array_of(DType::i64, Exacts(offsets.begin(), offsets.end()))};
  EXPECT_EQ(values_of(call_poisoned(f, {x}, options)[0]), want);
}

VECC_ON_EVERY_TARGET(ScanReads);

}  // namespace
}  // namespace vecc::testing
