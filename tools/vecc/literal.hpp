#pragma once

// Values that are typed on a command line.

#include <string_view>

#include <vecc/argument.hpp>

namespace vecc::cli {

/// Whether `text` is meant as a number or a list, well formed or not, rather than a file's name.
bool is_literal(std::string_view text);

// These throw UsageError if the text is malformed.

/// "-2.5", "true" or "[[1, 2], [3, 4]]".
Argument parse_literal(std::string_view text);
/// "0", "-1,-2" or "all".
Axes parse_axes(std::string_view text);
/// "f32".
DType parse_type(std::string_view text);

}  // namespace vecc::cli
