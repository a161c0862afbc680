// The range prover decides which checks kernels leave out, so it must be both useful and sound.

#include "frontend/ir/ranges.hpp"

#include <array>
#include <random>

#include <gtest/gtest.h>

#include "frontend/ir/builder.hpp"
#include "frontend/ir/interpreter.hpp"
#include "runtime/interface/text.hpp"
#include "tests/frontend/helpers.hpp"

namespace vecc::frontend {
namespace {

using ir::NodeId;
using ir::Op;

bool can_fault(const char* body) {
  return !lower(formatted(
                    "fn f(x: i32[n], y: i32[w], table: i32[256], k: i64, byte: u8) -> i64 = {};",
                    body))
              .signature.fault_sites.empty();
}

TEST(Ranges, ProveCommonAccessesSafe) {
  for (const char* body : {
           "sum(x[i + 1] - x[i] for i in 0..n - 1)",
           "sum(x[n - 1 - i] + x[0] + x[i // 2] for i in 0..n)",
           "sum(sum(x[i + j] * y[j] for j in 0..w) for i in 0..n - w + 1)",
           "sum(sum(x[j] for j in i + 1..n) for i in 0..n)",
           "sum(x[2 * i + 1] for i in 0..n // 2)",
           "sum(x[(i + k) % n] + x[clamp(i + k, 0, n - 1)] for i in 0..n)",
           "sum(x[i] * y[i] for i in 0..min(n, w))",
           "sum(if i == 0 or i == n - 1 { 0 } else { x[i - 1] + x[i + 1] } for i in 0..n)",
           "if k >= 0 and k < n { x[k] } else { 0 }",
           "table[255] + table[byte] + table[k & 0xff] + table[k % 100] + table[byte >> 1]",
           "k // 3 + k % -7 + where(k != 0, 5 // k, 0) + k ** byte",
           "table[min(i64(clamp(f32(k), 0, 1) * n + sqrt(f32(k))), 255)]",
       }) {
    EXPECT_FALSE(can_fault(body)) << body;
  }
}

TEST(Ranges, KeepChecksThatCanFail) {
  for (const char* body : {
           "x[0]",
           "x[k % n]",
           "table[byte + 1]",
           "table[abs(k) & -2]",
           "table[min(abs(k), 9)]",
           "table[min(i64(clamp(f32(k), 0, 1) * (n - 1)), 255)]",
           "table[min(i64(abs(f32(k)) - 1), 255)]",
           "sum(x[i + 1] for i in 0..n)",
           "sum(y[i] for i in 0..n)",
           "sum(x[2 * i + 1] for i in 0..(n + 1) // 2)",
           "if k >= 0 and k + 1 < n { x[k] } else { 0 }",  // k + 1 wraps.
       }) {
    EXPECT_TRUE(can_fault(body)) << body;
  }
}

TEST(Ranges, FindTheLengthFromWhichAnAccessIsSafe) {
  const auto may_fault = [](const char* position, std::int64_t length) {
    const ir::Function function =
        lower(formatted("fn f(x: f32[n], k: i64) -> f32 = x[{}];", position));
    return detail::may_fault(function.signature, std::array{length});
  };
  for (const auto& [position, least] :
       {std::pair("0", 1), {"n - 1", 1}, {"40", 41}, {"clamp(k, 0, n - 2)", 2}}) {
    EXPECT_TRUE(may_fault(position, least - 1)) << position;
    EXPECT_FALSE(may_fault(position, least)) << position;
  }
  for (const char* position : {"k", "n", "min(k, n - 1)", "999"})
    EXPECT_TRUE(may_fault(position, 999)) << position;
}

// Random positions over a dimension, an index and an argument, tried on every small value.
class RandomPosition {
 public:
  explicit RandomPosition(unsigned seed) : random_(seed) {
    leaves_ = {b_.leaf(Op::dimension, DType::i64, 0), b_.leaf(Op::argument, DType::i64, 0)};
    index_ = b_.fresh_index(expression(1));
    leaves_.insert(leaves_.end(), 2, index_);
    position_ = expression(3);
    assumed_ = condition(1);
  }

  bool is_proved() {
    ir::RangeProver prover(b_.graph());
    prover.assume(assumed_);
    return prover.proves_within(position_, leaves_[0]);
  }

  bool holds(std::int64_t dimension, std::int64_t argument) {
    ir::Interpreter interpreter(
        b_.graph(),
        [&](const ir::Node& node, auto) { return node.op == Op::dimension ? dimension : argument; },
        100'000);
    const auto extent = static_cast<std::int64_t>(interpreter.evaluate(b_[index_].operands[0]));
    for (std::int64_t step = 0; step < std::min<std::int64_t>(extent, 8); ++step) {
      interpreter.bind(index_, step % 2 == 0 ? step / 2 : extent - 1 - (step / 2));
      if (interpreter.evaluate(assumed_) != 0 &&
          interpreter.evaluate(position_) >= static_cast<ir::Bits>(dimension))
        return false;
    }
    return true;
  }

 private:
  NodeId condition(int depth) {
    constexpr std::array ops{Op::less, Op::less_equal, Op::equal};
    const NodeId test =
        b_.apply(ops[random_() % ops.size()], {expression(depth), expression(depth)});
    return random_() % 2 == 0 ? test : b_.negation(test);
  }

  NodeId expression(int depth) {
    constexpr std::array ops{Op::add,     Op::subtract,    Op::subtract, Op::multiply,
                             Op::divide,  Op::remainder,   Op::min,      Op::max,
                             Op::bit_and, Op::shift_right, Op::select,   Op::cast};
    if (depth == 0 || random_() % 4 == 0) {
      return random_() % 3 == 0 ? b_.integer(static_cast<int>(random_() % 5) - 1)
                                : leaves_[random_() % leaves_.size()];
    }
    const Op op = ops[random_() % ops.size()];
    const NodeId first = expression(depth - 1);
    if (op == Op::cast)
      return b_.cast(DType::i64, b_.cast(all_dtypes[random_() % all_dtypes.size()], first));
    const NodeId second = expression(depth - 1);
    const bool suits_floats =
        op != Op::bit_and && op != Op::shift_right && op != Op::remainder && op != Op::select;
    if (suits_floats && random_() % 4 == 0)
      return b_.cast(DType::i64,
                     b_.apply(op, {b_.cast(DType::f32, first), b_.cast(DType::f32, second)}));
    return op == Op::select ? b_.select(condition(depth - 1), first, second)
                            : b_.apply(op, {first, second});
  }

  std::mt19937 random_;
  ir::Builder b_;
  std::vector<NodeId> leaves_;
  NodeId index_ = 0;
  NodeId position_ = 0;
  NodeId assumed_ = 0;
};

TEST(Ranges, NeverProveWhatAnExampleRefutes) {
  constexpr auto arguments =
      std::to_array<std::int64_t>({INT64_MIN, -300, -2, -1, 0, 1, 2, 5, INT64_MAX});
  int proved = 0;
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    RandomPosition position(seed);
    if (!position.is_proved()) continue;
    ++proved;
    for (const std::int64_t dimension : {0, 1, 2, 3, 7, 300}) {
      for (const std::int64_t argument : arguments) {
        ASSERT_TRUE(position.holds(dimension, argument))
            << "seed " << seed << ", n " << dimension << ", k " << argument;
      }
    }
  }
  EXPECT_GT(proved, 500);
}

}  // namespace
}  // namespace vecc::frontend
