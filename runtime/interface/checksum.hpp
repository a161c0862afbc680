#pragma once

#include <string>
#include <string_view>

namespace vecc::detail {

/// 32 hexadecimal digits.
std::string checksum(std::string_view bytes);

}  // namespace vecc::detail
