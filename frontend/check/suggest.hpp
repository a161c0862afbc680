#pragma once

#include <span>
#include <string>
#include <string_view>

namespace vecc::frontend {

/// A hint for the unknown `name`: vecc's way to say it, or the nearest of `known`. May be empty.
std::string suggest(std::string_view name, std::span<const std::string_view> known);

}  // namespace vecc::frontend
