#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace vecc::detail {

/// 32 hexadecimal digits.
std::string checksum(std::string_view bytes);
/// For hash tables. It takes half the time of std::hash.
std::size_t quick_hash(std::string_view bytes);

}  // namespace vecc::detail
