#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace vecc {

/// The most axes that an array may have.
inline constexpr int max_rank = 32;

/// One number an axis: a shape, strides or a list of axes. It never allocates.
class Dims {
 public:
  // Entries past size_ are never read, so they are neither cleared nor copied.
  Dims() {}  // NOLINT(modernize-use-equals-default)
  Dims(std::initializer_list<std::int64_t> values) { append({values.begin(), values.size()}); }
  explicit Dims(std::span<const std::int64_t> values) { append(values); }
  Dims(const Dims& other) noexcept { *this = other; }
  Dims& operator=(const Dims& other) noexcept {  // NOLINT(bugprone-unhandled-self-assignment)
    size_ = other.size_;
    for (std::size_t i = 0; i < size_; ++i) values_[i] = other.values_[i];
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const std::int64_t* begin() const { return values_.data(); }
  [[nodiscard]] const std::int64_t* end() const { return values_.data() + size_; }
  std::int64_t* begin() { return values_.data(); }
  std::int64_t* end() { return values_.data() + size_; }
  std::int64_t operator[](std::size_t axis) const { return values_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return values_[axis]; }

  /// These throw Error past `max_rank` entries.
  void push_back(std::int64_t value);
  void append(std::span<const std::int64_t> values);

  friend bool operator==(const Dims& a, const Dims& b);

 private:
  std::size_t size_ = 0;
  std::array<std::int64_t, max_rank> values_;
};

/// As NumPy writes a shape: "()", "(3,)", "(2, 3)".
std::string to_string(const Dims& dims);

}  // namespace vecc
