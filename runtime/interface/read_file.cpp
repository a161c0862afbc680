#include "runtime/interface/read_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::detail {

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto failure = [&] {
    return Error(
        formatted("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) throw failure();
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (std::feof(file.get()) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw failure();
    if (text.size() > max_bytes) {
      throw Error(formatted("{} is over the limit of {} MiB", path.string(), max_bytes >> 20));
    }
  }
  return text;
}

}  // namespace vecc::detail
