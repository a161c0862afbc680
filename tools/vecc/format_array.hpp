#pragma once

#include <string>
#include <string_view>

#include <vecc/any_array.hpp>

namespace vecc::cli {

/// A host array as nested lists in aligned columns, after `label` and ending in a newline.
/// A large one is abridged and followed by its type and shape.
std::string format_array(const AnyArray& array, std::string_view label);

}  // namespace vecc::cli
