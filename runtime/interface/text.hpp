#pragma once

// std::format takes seconds to compile, so all files share the one copy in text.cpp.

#include <format>
#include <string>
#include <string_view>

namespace vecc {

std::string format_arguments(std::string_view pattern, std::format_args arguments);

template <class... Arguments>
std::string formatted(std::format_string<const Arguments&...> pattern,
                      const Arguments&... arguments) {
  return format_arguments(pattern.get(), std::make_format_args(arguments...));
}

/// For a pattern that is not a literal.
template <class... Arguments>
std::string filled_in(std::string_view pattern, const Arguments&... arguments) {
  return format_arguments(pattern, std::make_format_args(arguments...));
}

std::string joined(const auto& parts, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& part : parts) {
    text += formatted("{}{}", before, part);
    before = separator;
  }
  return text;
}

}  // namespace vecc
