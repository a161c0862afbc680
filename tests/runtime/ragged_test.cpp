// Functions over ragged rows, against plain loops over each row.

#include <cmath>
#include <numeric>

#include <vecc/jit.hpp>

#include "tests/runtime/rows.hpp"

namespace vecc::testing {
namespace {

using ::testing::HasSubstr;
using Lengths = std::vector<std::int64_t>;

Exacts offsets_of(const Lengths& lengths, std::int64_t first) {
  Exacts offsets{static_cast<Exact>(first)};
  for (const std::int64_t length : lengths) offsets.push_back(offsets.back() + length);
  return offsets;
}

/// Empty and tiny rows among rows at the edges of each size, in a random order.
Lengths mixed_lengths(Random& random, std::int64_t longest) {
  Lengths lengths{31, 32, 33, 64, 65, 256, 257, 512, 513, 1025, 8192, 8193, longest};
  for (int i = 0; i < 150; ++i)
    lengths.push_back(static_cast<std::int64_t>(random() % (1U << (random() % 9))));
  std::erase_if(lengths, [&](std::int64_t length) { return length > longest; });
  std::ranges::shuffle(lengths, random);
  return lengths;
}

class Ragged : public OnRows {
 protected:
  struct Cut {
    Lengths lengths;
    std::int64_t first = 0;  ///< Positions before the first row, and after the last.
    std::int64_t width = 1;  ///< Above 1, the rows run down that many columns.
    DType type = DType::i64;
  };

  void check_cut(const Subject& subject, const Cut& cut) {
    SCOPED_TRACE(std::to_string(cut.lengths.size()) + " rows from " + std::to_string(cut.first) +
                 ", " + std::to_string(cut.width) + " wide");
    const Exacts offsets = offsets_of(cut.lengths, cut.first);
    const std::int64_t whole = static_cast<std::int64_t>(offsets.back()) + cut.first;
    const AnyArray x =
        random_array(random, subject.type, {whole, cut.width}, subject.low, subject.high);
    const std::vector<AnyArray> got =
        call_poisoned(subject.function, {x.copy_to(device())},
                      {.axis = 0, .offsets = array_of(cut.type, offsets).copy_to(device())});
    const Exacts columns = values_of(x.transpose());
    std::vector<Exacts> want(got.size());
    for (std::int64_t column = 0; column < cut.width; ++column) {
      for (std::size_t row = 0; row < cut.lengths.size(); ++row) {
        subject.reference(
            Row(columns).subspan((column * whole) + static_cast<std::int64_t>(offsets[row]),
                                 cut.lengths[row]),
            want);
      }
    }
    for (std::size_t i = 0; i < got.size(); ++i) {
      EXPECT_TRUE(
          near(values_of(got[i].copy_to(Device::cpu()).transpose()), want[i], subject.tolerance))
          << "result " << i;
    }
  }

  void check_cuts(const Subject& subject) {
    check_cut(subject, {mixed_lengths(random, is_simulated() ? 40'003 : 700'003)});
    check_cut(subject, {mixed_lengths(random, 9001), 3, 1, DType::i32});
    check_cut(subject, {mixed_lengths(random, 5000), 0, 12});
    // Tiny rows, with a longer one in some of their tiles.
    Lengths tiny(1500);
    for (std::int64_t& length : tiny) length = static_cast<std::int64_t>(random() % 20);
    tiny[300] = 100;
    tiny[900] = 9000;
    check_cut(subject, {tiny, 1});
    check_cut(subject, {{0, 0, 0}});
    check_cut(subject, {{}, 2});
  }

  static AnyArray integers(const Exacts& values) { return array_of(DType::i64, values); }

  Random random{11};
};

TEST_P(Ragged, ReduceWithPositionsFromTheRowsStart) {
  check_cuts({compile("fn f(x: f32[n]) -> (f32, i64, i64) = (sum(x), argmax(x), n);")["f"],
              DType::f32,
              [](Row row, auto& want) {
                want[0].push_back(total(row));
                want[1].push_back(row.empty() ? -1 : std::ranges::max_element(row) - row.begin());
                want[2].push_back(row.size());
              },
              4e-6});
}

TEST_P(Ragged, TakeSeveralPhases) { check_cuts(softmax()); }

TEST_P(Ragged, ScanAndReduceInOrder) {
  const Module module = compile(R"(
    fn _then(f: (u32, u32), g: (u32, u32)) -> (u32, u32) = (f.0 * g.0, f.1 * g.0 + g.1);
    fn scanned(x: u32[n]) -> u32[n] = scan(_then, (1, 0), [(u32(31), x[i]) for i in 0..n]).1 ^ max(x);
    fn reduced(x: u32[n]) -> u32 = reduce(_then, (1, 0), [(u32(31), x[i]) for i in 0..n]).1;)");
  for (const bool scans : {true, false}) {
    check_cuts({module[scans ? "scanned" : "reduced"], DType::u32,
                [&](Row row, auto& want) {
                  const auto most =
                      static_cast<std::uint32_t>(row.empty() ? 0 : std::ranges::max(row));
                  std::uint32_t hash = 0;
                  for (const Exact x : row) {
                    hash = (hash * 31) + static_cast<std::uint32_t>(x);
                    if (scans) want[0].push_back(hash ^ most);
                  }
                  if (!scans) want[0].push_back(hash);
                },
                0, 0, 1e9});
  }
}

TEST_P(Ragged, ReduceAScanOfAnyLength) {
  const Module module = compile(R"(
    fn once(x: i64[n]) -> i64 = max(cumsum(x));
    fn twice(x: i64[n]) -> i64 = max(cumsum(x[i // 2] for i in 0..2 * n));)");
  for (const int times : {1, 2}) {
    check_cuts({module[times == 1 ? "once" : "twice"], DType::i64,
                [&](Row row, auto& want) {
                  Exact sum = 0;
                  want[0].push_back(INT64_MIN);
                  for (std::size_t i = 0; i < times * row.size(); ++i)
                    want[0].back() = std::max(want[0].back(), sum += row[i / times]);
                },
                0, -49, 51});
  }
}

TEST_P(Ragged, ShareAScannedRowBesideAShortReduction) {
  const Function f =
      compile("fn f(x: i64[n], w: i64[k]) -> i64 = max(cumsum(x * w[0])) + sum(w * x[0]);")["f"];
  const std::vector<Argument> arguments{integers(Exacts(100'000, 1)), integers({2, 3})};
  const Options options{.device = device(), .offsets = integers({0, 100'000})};
  EXPECT_THAT(f.explain(arguments, options).launches.back().work, HasSubstr("in parts"));
  EXPECT_TRUE(near(values_of(call(f, arguments, options)[0]), {200'005}));
}

TEST_P(Ragged, LoopAlongAnotherDimensionForEachRow) {
  const Function f = compile(R"(
    fn f(x: i32[n], w: i32[k]) -> (i32[n, k], i32[n]) =
        ([{ let mut s = i32(n) - 1; for j in 0..k { s += 1; s } } for i in 0..n], x);)")["f"];
  Exacts want;
  for (const int length : {1, 2, 2}) {
    for (int j = 0; j < 9; ++j) want.push_back(length + j);
  }
  const std::vector<Argument> arguments{array_of(DType::i32, {5, 6, 7}),
                                        array_of(DType::i32, Exacts(9))};
  EXPECT_TRUE(near(values_of(call(f, arguments, {.offsets = integers({0, 1, 1, 3})})[0]), want));
}

TEST_P(Ragged, LoopAndUseTemporaries) {
  const Module module = compile(R"(
    fn f(x: i64[n]) -> (i64, i64) {
        let mut level: i64 = 0;
        let levels = for i in 0..n { level = max(level + x[i], 0); level };
        let rises = cumsum(x[i + 1] > x[i] for i in 0..n - 1);
        (sum(levels), sum(rises))
    })");
  check_cuts({module["f"], DType::i64,
              [](Row row, auto& want) {
                std::array<Exact, 2> state{};
                for (Exacts& result : want) result.push_back(0);
                for (std::size_t i = 0; i < row.size(); ++i) {
                  want[0].back() += state[0] = std::max<Exact>(state[0] + row[i], 0);
                  if (i > 0) want[1].back() += state[1] += row[i] > row[i - 1] ? 1 : 0;
                }
              },
              0, -50, 50});
}

TEST_P(Ragged, ScanAShareOfEachRowInLinearTime) {
  const Function f = compile(R"(
    fn f(x: i64[n]) -> i64 {
        let c = cumsum(x[2 * i] for i in 0..n // 2);
        sum(c[n // 2 - 1 - i] for i in 0..n // 2)
    })")["f"];
  for (const std::int64_t longest : {9, 400'000}) {
    const Exacts offsets = offsets_of(mixed_lengths(random, longest), 3);
    const AnyArray x =
        random_array(random, DType::i64, {static_cast<std::int64_t>(offsets.back())}, -9, 9);
    const Exacts values = values_of(x);
    Exacts wanted(offsets.size() - 1);
    for (std::size_t row = 0; row < wanted.size(); ++row) {
      Exact total = 0;
      for (auto i = static_cast<std::size_t>(offsets[row]); i + 1 < offsets[row + 1]; i += 2)
        wanted[row] += total += values[i];
    }
    EXPECT_EQ(values_of(call_poisoned(f, {x}, {.offsets = array_of(DType::i64, offsets)})[0]),
              wanted);
  }
}

TEST_P(Ragged, JoinResultsOfOtherLengths) {
  const Function f = compile(R"(
    fn f(x: i64[n]) -> (i64[n - 1], i64[2 * n + 1]) =
        ([x[i + 1] - x[i] for i in 0..n - 1], cumsum(if i < 2 * n { x[i // 2] } else { 1 } for i in 0..2 * n + 1));)")
      ["f"];
  Lengths lengths = mixed_lengths(random, 9001);
  std::erase(lengths, 0);
  check_cut({f, DType::i64,
             [](Row row, auto& want) {
               Exact sum = 0;
               for (std::size_t i = 0; i < row.size(); ++i) {
                 if (i > 0) want[0].push_back(row[i] - row[i - 1]);
                 for (int twice = 0; twice < 2; ++twice) want[1].push_back(sum += row[i]);
               }
               want[1].push_back(sum + 1);
             },
             0, -50, 50},
            {lengths, 5});
  EXPECT_THAT(error_of([&] { call(f, {integers({1, 2, 3})}, {.offsets = integers({0, 3, 3})}); }),
              HasSubstr("offsets[2] ends a row that is so short"));
}

TEST_P(Ragged, MultiplyASparseMatrixByAVector) {
  const Function f = compile(R"(
    fn f(values: f32[n], columns: i32[n], x: f32[k], scale: f32) -> f32 =
        scale * sum(values[i] * x[columns[i]] for i in 0..n) / sum(x);)")["f"];
  const Lengths lengths = mixed_lengths(random, 20'000);
  const Exacts offsets = offsets_of(lengths, 0);
  const auto count = static_cast<std::int64_t>(offsets.back());
  const AnyArray values = random_array(random, DType::f32, {count}, 0.5, 2);
  const AnyArray columns = random_array(random, DType::i32, {count}, 0, 999);
  const AnyArray x = random_array(random, DType::f32, {1000}, 0.5, 2);
  const AnyArray scales = random_array(random, DType::f32, {std::ssize(lengths)}, 0.5, 2);
  const Exacts weights = values_of(values);
  const Exacts places = values_of(columns);
  const Exacts xs = values_of(x);
  Exacts want = values_of(scales);
  for (std::size_t row = 0, i = 0; row < lengths.size(); ++row) {
    Exact sum = 0;
    for (; i < offsets[row + 1]; ++i) sum += weights[i] * xs[static_cast<std::size_t>(places[i])];
    want[row] *= sum / total(xs);
  }
  const Options options{.offsets = integers(offsets)};
  EXPECT_TRUE(
      near(values_of(call_poisoned(f, {values, columns, x, scales}, options)[0]), want, 1e-5));
  EXPECT_THAT(error_of([&] { call(f, {values, columns, x.slice(0, 0, 500), 1}, options); }),
              HasSubstr("is out of range"));
}

TEST_P(Ragged, HaveFurtherCoreAndBatchAxes) {
  const Module module = compile(R"(
    fn totals(x: i64[n, d]) -> i64[d] = sum(x);
    fn down(x: i64[n, d]) -> i64[n, d] = cumsum(x);
    fn across(x: i64[n, d]) -> i64[n, d] = [cumsum(x[i]) for i in 0..n];
    fn last(x: i64[n, d]) -> i64 = if n > 0 { x[n - 1, d - 1] } else { -1 };)");
  constexpr std::int64_t d = 11;
  const Lengths lengths{3, 0, 700, 1, 5000, 40};
  const std::int64_t n = std::reduce(lengths.begin(), lengths.end());
  const AnyArray x = random_array(random, DType::i64, {2, n, d}, -99, 99);
  Exacts down = values_of(x);
  Exacts across = down;
  Exacts totals;
  Exacts last;
  for (std::int64_t row = 0, i = 0; row < 2 * std::ssize(lengths); ++row) {
    const std::int64_t length = lengths[row % lengths.size()];
    last.push_back(length > 0 ? down[i + (length * d) - 1] : -1);
    for (std::int64_t done = 0; done < length * d; ++done, ++i) {
      if (done >= d) down[i] += down[i - d];
      if (done % d > 0) across[i] += across[i - 1];
    }
    for (std::int64_t back = d; back > 0; --back) totals.push_back(length > 0 ? down[i - back] : 0);
  }
  for (const auto& [name, want] :
       {std::pair{"totals", totals}, {"down", down}, {"across", across}, {"last", last}}) {
    EXPECT_TRUE(near(values_of(call_poisoned(module[name], {x},
                                             {.offsets = integers(offsets_of(lengths, 0))})[0]),
                     want))
        << name;
  }
}

TEST_P(Ragged, RepeatTheirBitsAndWorkInPlace) {
  const Module module = compile(R"(
    fn total(x: f64[n]) -> f64 = sum(x);
    fn running(x: f64[n]) -> f64[n] = cumsum(x);)");
  const AnyArray tenths = array_of(DType::f64, Exacts(250'000, 0.1)).copy_to(device());
  const Options one_row{.offsets = integers({0, 250'000}).copy_to(device())};
  const Exacts first = values_of(call(module["total"], {tenths}, one_row)[0]);
  EXPECT_TRUE(near(first, {25'000}, 1e-13));
  for (int i = 0; i < (is_simulated() ? 2 : 100); ++i)
    ASSERT_EQ(values_of(call(module["total"], {tenths}, one_row)[0]), first);

  Lengths lengths = mixed_lengths(random, 20'000);
  lengths.insert(lengths.end(), 2000, 3);
  lengths[1000] = 70;
  const Exacts offsets = offsets_of(lengths, 0);
  const AnyArray x = random_array(random, DType::f64, {static_cast<std::int64_t>(offsets.back())})
                         .copy_to(device());
  const Exacts apart = values_of(call(module["running"], {x}, {.offsets = integers(offsets)})[0]);
  call(module["running"], {x}, {.out = {x}, .offsets = integers(offsets)});
  EXPECT_TRUE(values_of(x) == apart);
}

TEST_P(Ragged, EmptyOutputsMayCoverPartOfTheLength) {
  const Function f = compile("fn f(x: i64[n]) -> i64[n] = cumsum(x);")["f"];
  const Options options{.out = {AnyArray::empty(DType::i64, {0, 3})}, .offsets = integers({1, 4})};
  EXPECT_EQ(call(f, {AnyArray::empty(DType::i64, {0, 9})}, options)[0].shape(), (Dims{0, 3}));
}

TEST_P(Ragged, BadOffsetsNameTheirPlaceAndWriteNothing) {
  const Function f = compile("fn f(x: i64[n]) -> i64[n] = cumsum(x);")["f"];
  const AnyArray x = integers(Exacts(10'000, 1)).copy_to(device());
  const auto error_with = [&](const Exacts& offsets) {
    return error_of([&] { call(f, {x}, {.out = {x}, .offsets = integers(offsets)}); });
  };
  EXPECT_THAT(error_with({0, 9, 8, 10'000}),
              HasSubstr("in 'f': offsets[2] is less than the one before"));
  EXPECT_THAT(error_with({-1, 10'000}), HasSubstr("offsets[0] is negative or past the end"));
  EXPECT_THAT(error_with({0, 5, 1e18, 10'000}),
              HasSubstr("offsets[2] is negative or past the end"));
  EXPECT_THAT(error_with({10'001}), HasSubstr("offsets[0] is negative or past the end"));
  EXPECT_THAT(error_with({0, 5, 9000}), HasSubstr("offsets[2] ends the rows at another length"));
  // Each rise is a long row, so there are far more of those than could be.
  Exacts zigzag;
  for (int i = 0; i < 3000; ++i) zigzag.push_back(i % 2 * 10'000);
  EXPECT_THAT(error_with(zigzag), HasSubstr("is less than the one before"));
  const AnyArray no_items = AnyArray::empty(DType::i64, {0, 10}, device());
  EXPECT_THAT(error_of([&] { call(f, {no_items}, {.offsets = integers({0, 9, 8, 10})}); }),
              HasSubstr("offsets[2] is less than the one before"));
  EXPECT_EQ(call(f, {no_items}, {.offsets = integers({0, 8, 10})})[0].size(), 0);
  EXPECT_TRUE(near(values_of(x), Exacts(10'000, 1)));
  EXPECT_EQ(error_with({0, 4, 10'000}), "no error");
  EXPECT_EQ(values_of(x).back(), 9996);
}

VECC_ON_EVERY_TARGET(Ragged);

TEST(Offsets, ThatDoNotSuitTheFunctionAreRefused) {
  const Module module = vecc::compile(R"(
    fn add(a: i64, b: i64) -> i64 = a + b;
    fn shifted(x: i64[n], by: i64) -> i64 = sum(x) + by;
    fn outer(x: i64[n]) -> i64[n, n] = [x * x[i] for i in 0..n];
    fn half(x: i64[n]) -> i64[n // 2] = [x[i] for i in 0..n // 2];)");
  const AnyArray x = array_of(DType::i64, {1, 2, 3, 4});
  const AnyArray offsets = array_of(DType::i64, {0, 1, 4});
  const auto error = [&](const char* name, const std::vector<Argument>& arguments,
                         const AnyArray& cut) {
    return error_of([&] { std::ignore = module[name].call(arguments, {.offsets = cut}); });
  };
  EXPECT_THAT(error("add", {x, x}, offsets), HasSubstr("first dimension of array parameters"));
  EXPECT_THAT(error("shifted", {x, x}, offsets),
              HasSubstr("'by' has shape (4,), with 4 where the offsets give 2 rows"));
  EXPECT_THAT(error("shifted", {x, 1}, array_of(DType::f32, {0, 4})),
              HasSubstr("i32 or i64, not f32"));
  EXPECT_THAT(error("shifted", {x, 1}, x.reshape({2, 2})), HasSubstr("their shape is (2, 2)"));
  for (const char* name : {"outer", "half"})
    EXPECT_THAT(error(name, {x}, offsets), HasSubstr("offsets cannot cut result 1"));
}

}  // namespace
}  // namespace vecc::testing
