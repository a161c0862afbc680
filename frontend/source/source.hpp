#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vecc::frontend {

inline constexpr std::size_t max_source_bytes = std::size_t{16} << 20;
inline constexpr int max_nesting = 256;
inline constexpr int max_operations = 100'000;
inline constexpr std::size_t max_axes = 32;

/// A stretch of a Source's text.
using Span = std::string_view;

/// From the start of `first` to the start of `last`.
inline Span up_to(Span first, Span last) {
  return {std::to_address(first.begin()), std::to_address(last.begin())};
}

/// From the start of `first` to the end of `last`.
inline Span join(Span first, Span last) { return up_to(first, last.substr(last.size())); }

/// A file's text, without its byte order mark. It stays in place, as spans point into it.
class Source {
 public:
  Source(std::string text, std::string name);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// A NUL follows it.
  [[nodiscard]] Span text() const { return text_; }

  /// The line on which `span` starts, without its ending.
  [[nodiscard]] Span line_of(Span span) const;

  /// "file:line:column"
  [[nodiscard]] std::string location(Span span) const;

  /// The comment lines just above `span`, without their '#'.
  [[nodiscard]] std::string comment_above(Span span) const;

 private:
  [[nodiscard]] std::size_t line_index(Span span) const;
  [[nodiscard]] Span line(std::size_t index) const;

  std::string text_;
  std::string name_;
  std::vector<std::size_t> line_starts_{0};
  bool is_ascii_ = true;
};

/// Whether `byte` is the first of a UTF-8 character.
constexpr bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace vecc::frontend
