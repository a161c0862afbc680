#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace vecc::detail {

/// The whole file, which may be a pipe. Throws Error if it cannot be read or exceeds `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace vecc::detail
