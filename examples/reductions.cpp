// Four reductions: a k-means assignment, N-body forces, a layer norm and a Monte Carlo estimate.

#include <cmath>
#include <cstdint>
#include <iostream>
#include <numbers>
#include <numeric>
#include <vector>

#include <reductions_kernels.hpp>

namespace {

constexpr std::int64_t count = 4096;

bool report(const char* name, bool right) {
  std::cout << name << (right ? ": right\n" : ": WRONG\n");
  return right;
}

/// Points 0, 1, 2, ... on a line, with a centre at 3.5, 11.5, 19.5, ...
bool assigns_points() {
  std::vector<float> points(count);
  std::ranges::iota(points, 0);
  std::vector<float> centres;
  for (std::int64_t i = 0; i < count; i += 8) centres.push_back(static_cast<float>(i) + 3.5F);
  const std::vector<std::int64_t> nearest =
      kernels::nearest(vecc::View(points).reshape({-1, 1}), vecc::View(centres).reshape({-1, 1}))
          .to_vector();
  bool right = true;
  for (std::int64_t i = 0; i < count; ++i) right &= nearest[i] == i / 8;
  return right;
}

/// Each body of a ring is pulled straight towards its middle, by as much as any other.
bool pulls_a_ring_inwards() {
  std::vector<float> bodies;
  double expected = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / count;
    bodies.insert(bodies.end(),
                  {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle)), 0, 1});
    const double inwards = 1 - std::cos(angle);
    expected += inwards / std::pow((2 * inwards) + 0.01, 1.5);
  }
  const vecc::Array<float> rows = vecc::to_device(bodies).reshape({-1, 4});
  const std::vector<float> pull = kernels::gravity(rows.slice(1, 0, 3), rows).to_vector();
  bool right = true;
  for (std::int64_t i = 0; i < 3 * count; ++i) {
    right &= std::abs(pull[i] + (expected * bodies[(i / 3 * 4) + (i % 3)])) < 1e-3 * expected;
  }
  return right;
}

/// Rows of two alternating values become -1 and 1, whatever those values are.
bool normalises_rows() {
  std::vector<float> x(count * 100);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t row = i / 100;
    x[i] = static_cast<float>(row + (i % 2 * 50));
  }
  const std::vector<float> gain(100, 2);
  const std::vector<float> bias(100, 3);
  const std::vector<float> y =
      kernels::layer_norm(vecc::View(x).reshape({count, 100}), gain, bias).to_vector();
  bool right = true;
  for (std::size_t i = 0; i < y.size(); ++i)
    right &= std::abs(y[i] - (i % 2 == 0 ? 1.0F : 5.0F)) < 1e-4;
  return right;
}

}  // namespace

int main() {
  bool right = report("k-means", assigns_points());
  right &= report("N-body", pulls_a_ring_inwards());
  right &= report("layer norm", normalises_rows());
  right &=
      report("pi", std::abs(kernels::monte_carlo_pi(100'000'000).item() - std::numbers::pi) < 1e-3);
  return right ? 0 : 1;
}
