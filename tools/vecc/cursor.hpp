#pragma once

#include <charconv>
#include <memory>
#include <optional>
#include <string_view>

namespace vecc::cli {

/// The number that the whole of `text` spells, if it does and T holds it.
template <class T>
std::optional<T> parse_whole(std::string_view text) {
  T value{};
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

/// Reads the small Python-like notations of lists and .npy headers, ignoring white space.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool at_end() { return rest().empty(); }

  /// What is left to read.
  std::string_view rest() {
    advance(rest_.find_first_not_of(" \t\r\n"));
    return rest_;
  }

  /// Passes `symbol` if it comes next.
  bool take(char symbol) {
    if (!rest().starts_with(symbol)) return false;
    advance(1);
    return true;
  }

  /// Everything up to the next white space or punctuation.
  std::string_view take_word() { return advance(rest().find_first_of(" \t\r\n,:()[]{}")); }

  /// The contents of a quoted string, if one comes next.
  std::optional<std::string_view> take_string() {
    for (const char quote : {'\'', '"'}) {
      if (!take(quote)) continue;
      const std::string_view contents = advance(rest_.find(quote));
      if (take(quote)) return contents;
    }
    return std::nullopt;
  }

  /// Calls `take_item` for each item up to `closer`, which it passes; a last comma is optional.
  /// Returns false if the commas or the closer are missing.
  template <class TakeItem>
  bool take_items(char closer, const TakeItem& take_item) {
    while (!take(closer)) {
      if (at_end()) return false;
      take_item();
      if (!take(',')) return take(closer);
    }
    return true;
  }

 private:
  std::string_view advance(std::size_t count) {
    const std::string_view passed = rest_.substr(0, count);
    rest_.remove_prefix(passed.size());
    return passed;
  }

  std::string_view rest_;
};

}  // namespace vecc::cli
