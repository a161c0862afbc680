#pragma once

// Ragged rows for vecc_bench and cub_bench. peers/row_lengths.py makes the same ones in NumPy.

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/vecc/cursor.hpp"

namespace vecc::bench {

/// SplitMix64's output for a counter. It is constexpr so that nvcc lets kernels call it.
constexpr std::uint64_t random_bits(std::uint64_t counter) {
  std::uint64_t bits = counter * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  return (bits ^ bits >> 27) * 0x94d049bb133111eb;
}

/// A law for the lengths of rows: "LOW-HIGH" is uniform, and "power" is min(3e7, 4 / u).
class RowLengths {
 public:
  /// Throws std::invalid_argument if there is no such law.
  explicit RowLengths(const std::string& law) : power_(law == "power") {
    if (power_) return;
    const std::size_t dash = law.find('-');
    const auto low = cli::parse_whole<std::uint32_t>(law.substr(0, dash));
    const auto high = cli::parse_whole<std::uint32_t>(law.substr(dash + 1));
    if (dash == std::string::npos || !low || !high || *low > *high || *high == 0) {
      throw std::invalid_argument("expected lengths such as 0-31, or power, not '" + law + "'");
    }
    low_ = *low;
    choices_ = *high - low_ + 1;
  }

  /// From 0 to `total`. The last row is cut short to end there.
  [[nodiscard]] std::vector<std::int64_t> offsets(std::int64_t total) const {
    std::vector<std::int64_t> ends{0};
    while (ends.back() < total) ends.push_back(std::min(total, ends.back() + length(ends.size())));
    return ends;
  }

 private:
  [[nodiscard]] std::int64_t length(std::uint64_t row) const {
    const double u = 0x1p-53 * static_cast<double>(random_bits(row) >> 11);
    if (power_) return static_cast<std::int64_t>(std::min(3e7, 4 / (1 - u)));
    return low_ + static_cast<std::int64_t>(u * static_cast<double>(choices_));
  }

  bool power_;
  std::int64_t low_ = 0;
  std::int64_t choices_ = 0;
};

}  // namespace vecc::bench
