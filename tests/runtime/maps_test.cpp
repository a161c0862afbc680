// Elementwise functions over every kind of layout.

#include <cmath>

#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

class Maps : public OnTarget {
 protected:
  /// Checks `a + 2 * b` and `a > b`, and that nothing around the results is written.
  static void check(const Function& function, Random& random, DType type, const Layout& a,
                    const Layout& b, const Layout& out) {
    SCOPED_TRACE(std::string(name_of(type)) + " " + to_string(a.shape) + to_string(a.strides) +
                 " and " + to_string(b.shape) + to_string(b.strides) + " to " +
                 to_string(out.shape) + to_string(out.strides) + "+" + std::to_string(out.offset));
    // Whole numbers, whose sums every type holds.
    const auto sample = [&](const Layout& layout) {
      return array_of(type, values_of(random_array(random, DType::u8, {layout.block_size}, 0, 40)));
    };
    const AnyArray a_block = sample(a);
    const AnyArray b_block = sample(b);
    const AnyArray out_block = array_of(type, Exacts(out.block_size, 125)).copy_to(device());
    const AnyArray greater = AnyArray::empty(DType::boolean, out.shape, device());
    call(function, {a.in(a_block.copy_to(device())), b.in(b_block.copy_to(device()))},
         {.out = {out.in(out_block), greater}});

    Exacts sums = values_of(a.in(a_block), out.shape);
    Exacts comparisons = sums;
    const Exacts b_values = values_of(b.in(b_block), out.shape);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      comparisons[i] = sums[i] > b_values[i] ? 1 : 0;
      sums[i] += 2 * b_values[i];
    }
    const AnyArray written = out_block.copy_to(Device::cpu());
    EXPECT_TRUE(near(values_of(out.in(written)), sums));
    EXPECT_TRUE(near(values_of(greater), comparisons));
    EXPECT_EQ(std::ranges::count(values_of(written), 125), out.block_size - std::ssize(sums));
  }

  static Function mix() {
    return compile("fn mix<T: number>(a: T, b: T) -> (T, bool) = (T(a + 2 * b), a > b);",
                   {DType::u8, DType::f16, DType::f32, DType::f64})["mix"];
  }
};

TEST_P(Maps, ReadShortRowsFromAnyAddress) {
  const Function weigh =
      compile("fn weigh<T: number>(p: T[3]) -> T = T(p[0] + 2 * p[1] + 3 * p[2]);",
              {DType::u8, DType::f32, DType::f64})["weigh"];
  Random random(11);
  for (const DType type : {DType::u8, DType::f32, DType::f64}) {
    for (const std::int64_t n : {1, 17, 4099}) {
      for (const auto& [in, out] : {std::pair(0, 0), {3, 1}, {1, 0}, {0, 3}}) {
        const Exacts all = values_of(random_array(random, DType::u8, {(3 * n) + in}, 0, 40));
        const AnyArray rows = array_of(type, all).copy_to(device()).restride({n, 3}, {3, 1}, in);
        const AnyArray sums =
            array_of(type, Exacts(n + out, 255)).copy_to(device()).slice(0, out, n + out);
        call(weigh, {rows}, {.out = {sums}});
        Exacts want;
        for (auto p = all.begin() + in; p != all.end(); p += 3)
          want.push_back(p[0] + (2 * p[1]) + (3 * p[2]));
        EXPECT_TRUE(near(values_of(sums), want)) << name_of(type) << ' ' << n << ' ' << in;
      }
    }
  }
}

TEST_P(Maps, CoverEveryLengthAndAlignment) {
  const Function function = mix();
  Random random(1);
  for (const DType type : {DType::u8, DType::f32}) {
    for (const std::int64_t n : {0, 1, 3, 4, 15, 16, 17, 255, 1024, 1025, 4099, 20'011}) {
      for (const auto& [in, out] : {std::pair(0, 0), {1, 1}, {1, 0}, {0, 3}}) {
        check(function, random, type, {{n}, {1}, in, n + 8}, {{n}, {1}, in, n + 8},
              {{n}, {1}, out, n + 8});
      }
    }
  }
}

TEST_P(Maps, BroadcastOverAnyStrides) {
  const Function function = mix();
  Random random(2);
  for (int round = 0; round < 60; ++round) {
    Dims shape;
    std::int64_t size = 1;
    for (int axis = pick(random, {0, 1, 2, 2, 2, 3, 3, 5}); axis > 0; --axis) {
      shape.push_back(size > 300 ? pick(random, {1, 2, 3})
                                 : pick(random, {1, 2, 3, 8, 16, 37, 64, 130}));
      size *= shape[shape.size() - 1];
    }
    Dims smaller;
    for (std::size_t axis = random() % 4 == 0 ? shape.size() / 2 : 0; axis < shape.size(); ++axis) {
      smaller.push_back(random() % 4 == 0 ? 1 : shape[axis]);
    }
    const Layout a = random_layout(random, shape);
    const Layout b = random_layout(random, smaller);
    const Layout out = random_layout(random, shape);
    check(function, random, pick(random, {DType::u8, DType::f16, DType::f32, DType::f64}), a, b,
          out);
  }
}

TEST_P(Maps, TurnTilesOfEveryShape) {
  const Function function = mix();
  Random random(3);
  for (const auto& [m, n] : {std::pair<std::int64_t, std::int64_t>(64, 64),
                             {65, 129},
                             {3, 1000},
                             {1000, 3},
                             {700, 9},
                             {17, 300}}) {
    const Layout rows{{2, m, n}, {m * n, n, 1}, 0, 2 * m * n};
    check(function, random, DType::f32, rows, {{2, m, n}, {m * n, 1, m}, 0, 2 * m * n}, rows);
  }
}

TEST_P(Maps, HandleThirtyTwoAxes) {
  Random random(4);
  Dims shape;
  for (int axis = 0; axis < max_rank; ++axis) shape.push_back(axis % 3 == 0 ? 2 : 1);
  Layout turned{shape, shape, 0, 1};
  for (int axis = 0; axis < max_rank; ++axis)
    turned.strides[axis] = std::exchange(turned.block_size, turned.block_size * shape[axis]);
  const Layout plain{shape, AnyArray::empty(DType::u8, shape).strides(), 0, turned.block_size};
  check(mix(), random, DType::f32, plain, turned, plain);
}

TEST_P(Maps, TakeHostArraysOfAnyLayoutAndNarrowerTypes) {
  const Function function =
      compile("fn scale(a: f64, b: f64, c: f64) -> f64 = a * b + c;")["scale"];
  Random random(5);
  for (const DType type :
       {DType::boolean, DType::i8, DType::u16, DType::i32, DType::f16, DType::bf16, DType::f32}) {
    const Layout a = random_layout(random, {5, 1, 33});
    const Layout out = random_layout(random, {5, 2, 33});
    const AnyArray x =
        a.in(random_array(random, type, {a.block_size}, 0, type == DType::boolean ? 2 : 100));
    const AnyArray result = out.in(array_of(DType::f64, Exacts(out.block_size, NAN)));
    call(function, {x, 0.5, NumberList{{2, 1}, {1.0, std::int64_t{-2}}}}, {.out = {result}});
    Exacts want = values_of(x, out.shape);
    for (std::size_t i = 0; i < want.size(); ++i)
      want[i] = static_cast<double>((want[i] / 2) + (i / 33 % 2 == 0 ? 1 : -2));
    EXPECT_TRUE(near(values_of(result), want)) << name_of(type);
  }
}

TEST_P(Maps, GiveOverlappingOutputsTheResultOfSeparateMemory) {
  const Function add = compile("fn add(a: i64, b: i64) -> i64 = a + b;")["add"];
  Exacts counting(10'000);
  std::ranges::iota(counting, 0);
  const auto fresh = [&] { return array_of(DType::i64, counting).copy_to(device()); };

  const AnyArray square = fresh().reshape({100, 100});
  call(add, {square, square.transpose()}, {.out = {square}});
  Exacts want = counting;
  for (int i = 0; i < 10'000; ++i) want[i] += counting[(i % 100 * 100) + (i / 100)];
  EXPECT_TRUE(near(values_of(square), want));

  const AnyArray line = fresh();
  call(add, {line.slice(0, 0, -1), line.slice(0, 0, 1)}, {.out = {line.slice(0, 1, 10'000)}});
  for (int i = 0; i < 10'000; ++i) want[i] = std::max(i - 1, 0);
  EXPECT_TRUE(near(values_of(line), want));

  const AnyArray same = fresh();
  call(add, {same, same}, {.out = {same}});
  for (int i = 0; i < 10'000; ++i) want[i] = 2 * i;
  EXPECT_TRUE(near(values_of(same), want));
}

TEST_P(Maps, RunEachLanesOwnLoop) {
  const Function steps = compile(R"(
    fn steps(start: i64, table: i64[n]) -> i64 {
        let mut x = start;
        let mut count = sum(table[i] for i in 0..min(start, n));
        while x > 1 { x = if x % 2 == 0 { x // 2 } else { 3 * x + 1 }; count += 1; }
        count
    })")["steps"];
  Exacts starts;
  Exacts want;
  for (std::int64_t start = -3; start < 200; ++start) {
    starts.push_back(start);
    want.push_back(1000 * std::clamp<std::int64_t>(start, 0, 70));
    for (std::int64_t x = start; x > 1; x = x % 2 == 0 ? x / 2 : (3 * x) + 1) ++want.back();
  }
  EXPECT_TRUE(near(values_of(call(steps, {array_of(DType::i64, starts),
                                          array_of(DType::i64, Exacts(70, 1000))})[0]),
                   want));
}

TEST_P(Maps, KeepANumberInF32BesideHalfArrays) {
  const Function times = compile("fn times(x: f16, y: f16) -> f32 = x * y;")["times"];
  EXPECT_TRUE(near(values_of(call(times, {array_of(DType::f16, {1, 2}), 0.1})[0]), {0.1F, 0.2F}));
}

VECC_ON_EVERY_TARGET(Maps);

}  // namespace
}  // namespace vecc::testing
