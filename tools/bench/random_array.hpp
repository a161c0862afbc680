#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <vecc/any_array.hpp>

#include "tools/bench/workload.hpp"

namespace vecc::bench {

/// Where the arrays of a call on `device` lie.
struct Place {
  enum class Memory : std::uint8_t { device, pageable, pinned };
  Device device;
  Memory memory = Memory::device;
};

/// The offsets of ragged rows, on the host.
class Rows {
 public:
  /// Cuts `total` elements by a law of RowLengths.
  Rows(const std::string& law, std::int64_t total);

  [[nodiscard]] std::int64_t count() const { return std::ssize(offsets_) - 1; }
  [[nodiscard]] std::int64_t start(std::int64_t row) const { return offsets_[row]; }
  [[nodiscard]] std::int64_t length(std::int64_t row) const { return start(row + 1) - start(row); }
  [[nodiscard]] std::int64_t row_at(std::int64_t position) const;
  [[nodiscard]] std::int64_t longest() const;
  [[nodiscard]] AnyArray offsets_on(Device device) const;

 private:
  std::vector<std::int64_t> offsets_;
};

/// Random values on a device that the host can look up without holding or fetching them all.
/// They repeat with a prime period, but for one peak above the range that tells a late position
/// from an early one.
class RandomArray {
 public:
  static constexpr std::int64_t period = 65'521;

  RandomArray(DType type, const Dims& shape, Range range, unsigned seed, Place place);

  [[nodiscard]] const AnyArray& array() const { return array_; }
  [[nodiscard]] std::int64_t length(int axis) const { return array_.shape()[from_front(axis)]; }
  [[nodiscard]] std::int64_t step(int axis) const { return array_.strides()[from_front(axis)]; }
  /// Positions are in C order.
  [[nodiscard]] std::int64_t peak() const { return peak_; }
  /// The element at a position, were there no peak.
  [[nodiscard]] double pattern(std::int64_t position) const { return values_[position % period]; }
  double operator[](std::int64_t position) const {
    return position == peak_ ? values_.back() : pattern(position);
  }

  /// Makes ragged rows the lines of a vector.
  void cut(std::shared_ptr<const Rows> rows) { rows_ = std::move(rows); }
  /// Null unless it was cut.
  [[nodiscard]] const Rows* rows() const { return rows_.get(); }

 private:
  [[nodiscard]] int from_front(int axis) const { return axis < 0 ? axis + array_.rank() : axis; }

  AnyArray array_;
  std::int64_t peak_;
  std::vector<double> values_;  ///< One period, then the peak.
  std::shared_ptr<const Rows> rows_;
};

/// An array of NaNs or all ones, so that an element which a kernel forgets cannot pass for right.
AnyArray poisoned_array(DType type, const Dims& shape, Place place);

/// `count` elements from a position in C order.
std::vector<double> fetch(const AnyArray& array, std::int64_t start, std::int64_t count);

}  // namespace vecc::bench
