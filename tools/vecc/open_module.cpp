#include "tools/vecc/open_module.hpp"

#include <vecc/jit.hpp>

#include "runtime/interface/read_file.hpp"

namespace vecc::cli {

std::string read_source(const std::filesystem::path& path) {
  constexpr std::size_t max_source_bytes = std::size_t{16} << 20;
  return detail::read_file(path, max_source_bytes);
}

bool is_compiled(const std::filesystem::path& path) {
  return path.extension() == ".ptx" || path.extension() == ".cubin";
}

Module open_module(const std::filesystem::path& path) {
  return is_compiled(path) ? load(path) : compile(read_source(path), path.string());
}

}  // namespace vecc::cli
