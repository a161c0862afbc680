#pragma once

#include <string>
#include <string_view>

namespace vecc::detail {

/// Undoes raw DEFLATE. Throws Error if the bytes are damaged.
std::string inflated(std::string_view bytes);

}  // namespace vecc::detail
