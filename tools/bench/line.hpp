#pragma once

#include <algorithm>
#include <cstdint>

#include "tools/bench/random_array.hpp"

namespace vecc::bench {

/// The elements along one axis of an array, such as a row or a column, or one ragged row.
class Line {
 public:
  /// Lines are numbered in C order of the other axes.
  Line(const RandomArray& x, int axis, std::int64_t number)
      : x_(x),
        size_(x.rows() != nullptr ? x.rows()->length(number) : x.length(axis)),
        step_(x.step(axis)),
        start_(x.rows() != nullptr ? x.rows()->start(number)
                                   : number / step_ * step_ * size_ + number % step_) {}

  /// The number of the line that holds a position in C order.
  static std::int64_t number_at(const RandomArray& x, int axis, std::int64_t position) {
    if (x.rows() != nullptr) return x.rows()->row_at(position);
    const std::int64_t step = x.step(axis);
    return position / (step * x.length(axis)) * step + position % step;
  }

  /// The start of the line that holds a position, up to and including it.
  static Line up_to(const RandomArray& x, int axis, std::int64_t position) {
    Line line(x, axis, number_at(x, axis, position));
    line.size_ = (position - line.start_) / line.step_ + 1;
    return line;
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  double operator[](std::int64_t i) const { return x_[start_ + i * step_]; }

  /// Calls `visit(index, value, copies)` for the first period and then for the array's peak, if
  /// it is here. That accounts for every element of a line of any length.
  template <class Visit>
  void tally(const Visit& visit) const {
    constexpr std::int64_t period = RandomArray::period;
    const std::int64_t peak = (x_.peak() - start_) / step_;
    const bool has_peak = peak >= 0 && peak < size_ && start_ + peak * step_ == x_.peak();
    const std::int64_t displaced = has_peak ? peak % period : -1;
    for (std::int64_t i = 0; i < std::min(size_, period); ++i) {
      const std::int64_t copies = (size_ - i + period - 1) / period - (i == displaced);
      if (copies > 0) visit(i, x_.pattern(start_ + i * step_), copies);
    }
    if (has_peak) visit(peak, (*this)[peak], 1);
  }

 private:
  const RandomArray& x_;
  std::int64_t size_;
  std::int64_t step_;
  std::int64_t start_;
};

}  // namespace vecc::bench
