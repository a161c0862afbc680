#include "tools/bench/operations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>

#include <vecc/error.hpp>

namespace vecc::bench {
namespace {

using Values = std::vector<double>;

/// One row or column of a vector or matrix.
class Line {
 public:
  Line(const RandomArray& x, int axis, std::int64_t item)
      : x_(x),
        size_(x.length(axis)),
        start_(axis == 0 ? item : item * size_),
        step_(axis == 0 ? x.array().size() / size_ : 1) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  double operator[](std::int64_t i) const { return x_[start_ + i * step_]; }

 private:
  const RandomArray& x_;
  std::int64_t size_;
  std::int64_t start_;
  std::int64_t step_;
};

template <class Term>
double sum_over(std::int64_t count, const Term& term) {
  double total = 0;
  for (std::int64_t i = 0; i < count; ++i) total += term(i);
  return total;
}

/// The first position of the largest term.
template <class Term>
double argmax_over(std::int64_t count, const Term& term) {
  std::int64_t best = 0;
  double largest = term(0);
  for (std::int64_t i = 1; i < count; ++i) {
    if (const double value = term(i); value > largest) {
      best = i;
      largest = value;
    }
  }
  return static_cast<double>(best);
}

double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }

double squared_distance(const Inputs& in, std::int64_t point, std::int64_t other) {
  const Line p(in[0], -1, point);
  const Line q(in[1], -1, other);
  return sum_over(p.size(), [&](std::int64_t i) { return (p[i] - q[i]) * (p[i] - q[i]); });
}

/// The second operand may be one row, which is then used for every row of the first.
template <class Operator>
Values elementwise(const Inputs& in, int /*axis*/, std::int64_t item) {
  const double value = Operator{}(in[0][item], in[1][item % in[1].array().size()]);
  return {in[0].array().type() == DType::u8 ? std::fmod(value, 256) : value};
}

Values gelu(const Inputs& in, int /*axis*/, std::int64_t item) {
  return {in[0][item] * normal_cdf(in[0][item])};
}

Values black_scholes(const Inputs& in, int /*axis*/, std::int64_t item) {
  constexpr double rate = 0.02;
  constexpr double volatility = 0.3;
  const double price = in[0][item];
  const double discounted = in[1][item] * std::exp(-rate * in[2][item]);
  const double spread = volatility * std::sqrt(in[2][item]);
  const double d1 = std::log(price / discounted) / spread + spread / 2;
  const double d2 = d1 - spread;
  return {price * normal_cdf(d1) - discounted * normal_cdf(d2),
          discounted * normal_cdf(-d2) - price * normal_cdf(-d1)};
}

Values add_transposed(const Inputs& in, int /*axis*/, std::int64_t item) {
  const std::int64_t columns = in[0].length(1);
  return {in[0][item] + Line(in[1], 0, item / columns)[item % columns]};
}

Values difference(const Inputs& in, int /*axis*/, std::int64_t item) {
  return {in[0][item + 1] - in[0][item]};
}

Values sum(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  return {sum_over(x.size(), [&](std::int64_t i) { return x[i]; })};
}

Values dot(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  const Line y(in[1], axis, item);
  return {sum_over(x.size(), [&](std::int64_t i) { return x[i] * y[i]; })};
}

Values argmax(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  return {argmax_over(x.size(), [&](std::int64_t i) { return x[i]; })};
}

Values stats(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  double total = 0;
  double squares = 0;
  double least = x[0];
  double greatest = x[0];
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double value = x[i];
    total += value;
    squares += value * value;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  const auto count = static_cast<double>(x.size());
  const double mean = total / count;
  return {mean, squares / count - mean * mean, least, greatest};
}

Values softmax(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  Values shares(x.size());
  const double total =
      sum_over(x.size(), [&](std::int64_t i) { return shares[i] = std::exp(x[i]); });
  for (double& share : shares) share /= total;
  return shares;
}

Values nearest(const Inputs& in, int /*axis*/, std::int64_t item) {
  return {
      argmax_over(in[1].length(0), [&](std::int64_t j) { return -squared_distance(in, item, j); })};
}

Values kernel_sum(const Inputs& in, int /*axis*/, std::int64_t item) {
  return {sum_over(in[1].length(0),
                   [&](std::int64_t j) { return std::exp(-squared_distance(in, item, j)); })};
}

std::vector<Argument> as_they_are(const Inputs& in) {
  std::vector<Argument> arguments;
  for (const RandomArray& input : in) arguments.emplace_back(input.array());
  return arguments;
}

std::vector<Argument> second_transposed(const Inputs& in) {
  return {in[0].array(), in[1].array().transpose()};
}

std::vector<Argument> neighbours(const Inputs& in) {
  const AnyArray& x = in[0].array();
  return {x.slice(0, 1, x.size()), x.slice(0, 0, -1)};
}

constexpr std::array operations{
    Operation{"add", "add", elementwise<std::plus<>>, as_they_are},
    Operation{"multiply", "multiply", elementwise<std::multiplies<>>, as_they_are},
    Operation{"gelu", "gelu", gelu, as_they_are},
    Operation{"black_scholes", "black_scholes", black_scholes, as_they_are},
    Operation{"add_transposed", "add", add_transposed, second_transposed},
    Operation{"difference", "subtract", difference, neighbours},
    Operation{"sum", "total", sum, as_they_are},
    Operation{"dot", "dot", dot, as_they_are},
    Operation{"argmax", "peak", argmax, as_they_are},
    Operation{"stats", "stats", stats, as_they_are},
    Operation{"softmax", "softmax", softmax, as_they_are},
    Operation{"nearest", "nearest", nearest, as_they_are},
    Operation{"kernel_sum", "kernel_sum", kernel_sum, as_they_are}};

}  // namespace

const Operation& operation_named(std::string_view name) {
  const auto* found = std::ranges::find(operations, name, &Operation::name);
  if (found == operations.end()) throw Error("unknown operation " + std::string(name));
  return *found;
}

}  // namespace vecc::bench
