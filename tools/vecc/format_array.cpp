#include "tools/vecc/format_array.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "runtime/interface/text.hpp"

namespace vecc::cli {
namespace {

constexpr std::int64_t max_shown_elements = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 100;

/// The fewest digits that read back as `value`.
template <class T>
std::string format_float(T value) {
  if (std::isnan(static_cast<double>(value))) return "nan";
  if constexpr (std::is_floating_point_v<T>) {
    // The fewest digits, with an exponent only where NumPy would have one.
    std::array<char, 32> digits{};
    char* end =
        std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific).ptr;
    double rounded = 0;
    std::from_chars(digits.begin(), end, rounded);
    if (rounded == 0 || (std::abs(rounded) >= 1e-4 && std::abs(rounded) < 1e16))
      end = std::to_chars(digits.begin(), digits.end(), rounded, std::chars_format::fixed).ptr;
    const std::string text(digits.begin(), end);
    return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
  } else {
    for (int digits = 1;; ++digits) {
      const double rounded = std::stod(formatted("{:.{}g}", static_cast<float>(value), digits));
      if (T(rounded).bits == value.bits) return format_float(rounded);
    }
  }
}

std::string format_element(const AnyArray& array, std::int64_t offset) {
  return visit(array.type(), [&]<class T>(std::type_identity<T>) -> std::string {
    const T* element = static_cast<const T*>(array.address()) + offset;
    if constexpr (std::is_same_v<T, bool>) {
      return *reinterpret_cast<const unsigned char*>(element) != 0 ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      return std::to_string(*element);
    } else {
      return format_float(*element);
    }
  });
}

class ArrayFormatter {
 public:
  ArrayFormatter(const AnyArray& array, std::string_view label)
      : array_(array), margin_(label.size()), positions_(array.shape().size()), text_(label) {
    choose_positions();
    measure(0, 0);
  }

  std::string format() && {
    append(0, 0);
    return std::move(text_);
  }

 private:
  static constexpr std::int64_t gap = -1;  ///< Stands for the positions that are left out.

  /// Abridged axes show both ends, and only their start once inner axes have used up the room.
  void choose_positions() {
    const bool abridged = array_.size() > max_shown_elements;
    std::int64_t shown = 1;
    for (std::size_t axis = positions_.size(); axis-- > 0;) {
      const std::int64_t length = array_.shape()[axis];
      std::int64_t head = length;
      std::int64_t tail = 0;
      if (abridged && length > 2 * edge_items) head = tail = edge_items;
      if (shown * (head + tail) > max_shown_elements) {
        head = 1;
        tail = 0;
      }
      shown *= head + tail;
      for (std::int64_t i = 0; i < head; ++i) positions_[axis].push_back(i);
      if (head + tail < length) positions_[axis].push_back(gap);
      for (std::int64_t i = length - tail; i < length; ++i) positions_[axis].push_back(i);
    }
  }

  void measure(std::size_t axis, std::int64_t offset) {
    if (axis == positions_.size()) {
      width_ = std::max(width_, format_element(array_, offset).size());
      return;
    }
    for (const std::int64_t position : positions_[axis]) {
      if (position != gap) measure(axis + 1, offset + position * array_.strides()[axis]);
    }
  }

  void append(std::size_t axis, std::int64_t offset) {
    if (axis == positions_.size()) {
      // One short row has no columns to align.
      const bool aligned = axis > 1 || array_.size() * (width_ + 2) > line_width;
      text_ += formatted("{:>{}}", format_element(array_, offset), aligned ? width_ : 1);
      return;
    }
    text_ += '[';
    for (const std::int64_t position : positions_[axis]) {
      if (position != 0) append_separator(axis);
      if (position == gap) {
        text_ += "...";
      } else {
        append(axis + 1, offset + position * array_.strides()[axis]);
      }
    }
    text_ += ']';
  }

  void append_separator(std::size_t axis) {
    const std::size_t inner_axes = positions_.size() - axis - 1;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (inner_axes == 0 && column + width_ + 3 <= line_width) {
      text_ += ", ";
      return;
    }
    text_ += inner_axes > 1 ? ",\n\n" : ",\n";
    text_.append(margin_ + axis + 1, ' ');
  }

  const AnyArray& array_;
  std::size_t margin_;
  std::vector<std::vector<std::int64_t>> positions_;
  std::size_t width_ = 1;
  std::string text_;
};

}  // namespace

std::string format_array(const AnyArray& array, std::string_view label) {
  const bool empty = array.size() == 0;
  const std::string text = empty ? formatted("{}[]", label) : ArrayFormatter(array, label).format();
  if (!empty && array.size() <= max_shown_elements) return text + '\n';
  return formatted("{}  # {} {}\n", text, name_of(array.type()), to_string(array.shape()));
}

}  // namespace vecc::cli
