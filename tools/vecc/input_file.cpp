#include "tools/vecc/input_file.hpp"

#include <cerrno>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/interface/read_file.hpp"

namespace vecc::cli {

InputFile::InputFile(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw_file_error("read", path, errno);
  if (!S_ISREG(status.st_mode)) {
    // A growing string needs up to three times its size, and an endless pipe must not get it.
    const auto memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
    piped_ = detail::read_file(path, static_cast<std::size_t>(memory_bytes / 4));
    return;
  }
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 ||
      !mapping_.map(file, static_cast<std::size_t>(status.st_size), /*writable=*/false)) {
    throw_file_error("read", path, errno);
  }
}

std::string_view InputFile::bytes() const {
  if (mapping_.bytes().empty()) return piped_;
  return {mapping_.bytes().data(), mapping_.bytes().size()};
}

}  // namespace vecc::cli
