// Smooths a signal, fills buckets, finds a drawdown, and multiplies a sparse matrix by a vector.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>

#include <series_kernels.hpp>

namespace {

constexpr int count = 100'000;

bool report(const char* name, bool right) {
  std::cout << name << (right ? ": right\n" : ": WRONG\n");
  return right;
}

bool follows_a_signal() {
  std::vector<float> signal(count);
  for (int i = 0; i < count; ++i) signal[i] = static_cast<float>(1 + std::sin(i / 50.0));
  const std::vector<float> smoothed = kernels::smooth(signal, 0.25F).to_vector();
  const std::vector<float> levels = kernels::bucket(signal, 12).to_vector();
  double mean = 0;
  double level = 0;
  bool right = std::abs(kernels::drawdown(signal).item() - 2) < 1e-3;
  for (int i = 0; i < count; ++i) {
    mean += 0.25 * (signal[i] - mean);
    level = std::min((0.9 * level) + signal[i], 12.0);
    right &= std::abs(smoothed[i] - mean) < 1e-4 && std::abs(levels[i] - level) < 1e-4;
  }
  return right;
}

/// Row r has a 2 in each of its first r columns.
bool multiplies_a_triangle() {
  constexpr int rows = 500;
  std::vector<std::int32_t> columns;
  std::vector<std::int64_t> starts{0};
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < row; ++column) columns.push_back(column);
    starts.push_back(std::ssize(columns));
  }
  const std::vector<float> values(columns.size(), 2);
  const std::vector<float> x(rows, 3);
  const std::vector<float> y =
      kernels::sparse_dot(values, columns, x, {.offsets = vecc::View(starts)}).to_vector();
  bool right = y.size() == rows;
  for (int row = 0; right && row < rows; ++row) right = y[row] == static_cast<float>(6 * row);
  return right;
}

}  // namespace

int main() {
  bool right = report("smoothing, buckets and drawdown", follows_a_signal());
  right &= report("sparse matrix", multiplies_a_triangle());
  return right ? 0 : 1;
}
