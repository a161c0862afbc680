#include "tools/bench/operations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <string>

#include <vecc/error.hpp>

#include "tools/bench/line.hpp"

namespace vecc::bench {
namespace {

using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double alpha = 0.1;
constexpr double capacity = 5;  ///< The mean level without a cap, so it is often reached.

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

/// In long double, which is wider than any type that is checked.
template <class Term>
long double sum_along(const Line& x, const Term& term) {
  long double total = 0;
  x.tally(
      [&](std::int64_t, long double value, std::int64_t copies) { total += term(value) * copies; });
  return total;
}

struct Moments {
  long double mean;
  long double variance;
};

Moments moments(const Line& x) {
  const long double mean = sum_along(x, std::identity()) / x.size();
  const auto squared_gap = [&](long double value) { return (value - mean) * (value - mean); };
  return {mean, sum_along(x, squared_gap) / x.size()};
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
  return {static_cast<double>(sum_along(Line(in[0], axis, item), std::identity()))};
}

Values dot(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  const Line y(in[1], axis, item);
  return {sum_over(x.size(), [&](std::int64_t i) { return x[i] * y[i]; })};
}

Values argmax(const Inputs& in, int axis, std::int64_t item) {
  std::int64_t best = -1;
  double largest = -infinity;
  Line(in[0], axis, item).tally([&](std::int64_t i, double value, std::int64_t) {
    if (value > largest) best = i;
    largest = std::max(largest, value);
  });
  return {static_cast<double>(best)};
}

Values stats(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  double least = infinity;
  double greatest = -infinity;
  x.tally([&](std::int64_t, double value, std::int64_t) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  });
  const auto [mean, variance] = moments(x);
  return {static_cast<double>(mean), static_cast<double>(variance), least, greatest};
}

/// An item is one element, since a line may be too long and too scattered to fetch.
Values layer_norm(const Inputs& in, int axis, std::int64_t item) {
  const auto [mean, variance] = moments(Line(in[0], axis, Line::number_at(in[0], axis, item)));
  return {static_cast<double>((in[0][item] - mean) / std::sqrt(variance + 1e-5))};
}

Values softmax(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, item);
  Values shares(x.size());
  const double total =
      sum_over(x.size(), [&](std::int64_t i) { return shares[i] = std::exp(x[i]); });
  for (double& share : shares) share /= total;
  return shares;
}

/// The same with one element as an item, for any axis and for lines too long to fetch.
Values softmax_share(const Inputs& in, int axis, std::int64_t item) {
  const Line x(in[0], axis, Line::number_at(in[0], axis, item));
  const long double total = sum_along(x, [](double value) { return std::exp(value); });
  return {static_cast<double>(std::exp(in[0][item]) / total)};
}

Values nearest(const Inputs& in, int /*axis*/, std::int64_t item) {
  return {
      argmax_over(in[1].length(0), [&](std::int64_t j) { return -squared_distance(in, item, j); })};
}

Values kernel_sum(const Inputs& in, int /*axis*/, std::int64_t item) {
  return {sum_over(in[1].length(0),
                   [&](std::int64_t j) { return std::exp(-squared_distance(in, item, j)); })};
}

/// In this and the recurrences, an item is one element.
Values cumsum(const Inputs& in, int axis, std::int64_t item) {
  return {static_cast<double>(sum_along(Line::up_to(in[0], axis, item), std::identity()))};
}

/// The last state of a recurrence that keeps at most 0.9 of each. That leaves 1e-46 of whatever
/// came before the last 1,000 steps, so only those are run.
template <class Step>
double last_state(const Line& x, const Step& step) {
  double state = 0;
  for (std::int64_t i = std::max<std::int64_t>(0, x.size() - 1000); i < x.size(); ++i) {
    state = step(state, x[i]);
  }
  return state;
}

Values smooth(const Inputs& in, int axis, std::int64_t item) {
  const auto step = [](double mean, double x) { return (1 - alpha) * mean + alpha * x; };
  return {last_state(Line::up_to(in[0], axis, item), step)};
}

Values bucket(const Inputs& in, int axis, std::int64_t item) {
  const auto step = [](double level, double rain) {
    return std::min(0.9 * level + rain, capacity);
  };
  return {last_state(Line::up_to(in[0], axis, item), step)};
}

std::vector<Argument> second_transposed(const Inputs& in) {
  return {in[0].array(), in[1].array().transpose()};
}

std::vector<Argument> neighbours(const Inputs& in) {
  const AnyArray& x = in[0].array();
  return {x.slice(0, 1, x.size()), x.slice(0, 0, -1)};
}

std::vector<Argument> with_alpha(const Inputs& in) { return {in[0].array(), alpha}; }

std::vector<Argument> with_capacity(const Inputs& in) { return {in[0].array(), capacity}; }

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
    Operation{"layer_norm", "layer_norm", layer_norm, as_they_are},
    Operation{"softmax", "softmax", softmax, as_they_are},
    Operation{"softmax_share", "softmax", softmax_share, as_they_are},
    Operation{"nearest", "nearest", nearest, as_they_are},
    Operation{"kernel_sum", "kernel_sum", kernel_sum, as_they_are},
    Operation{"cumsum", "running_total", cumsum, as_they_are},
    Operation{"smooth", "smooth", smooth, with_alpha},
    Operation{"bucket", "bucket", bucket, with_capacity}};

}  // namespace

std::vector<Argument> as_they_are(const Inputs& in) {
  std::vector<Argument> arguments;
  for (const RandomArray& input : in) arguments.emplace_back(input.array());
  return arguments;
}

const Operation& operation_named(std::string_view name) {
  const auto* found = std::ranges::find(operations, name, &Operation::name);
  if (found == operations.end()) throw Error("unknown operation " + std::string(name));
  return *found;
}

}  // namespace vecc::bench
