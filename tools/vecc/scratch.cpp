#include "tools/vecc/scratch.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

#include <fcntl.h>
#include <unistd.h>
#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::cli {
namespace {

/// Not /tmp, which is often in memory.
std::string scratch_directory() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

int open_nameless(const std::string& directory) {
  const int file = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (file >= 0 || errno != EOPNOTSUPP) return file;
  std::string name = directory + "/.vecc-XXXXXX";  // NFS needs a name for a moment.
  const int named = mkostemp(name.data(), O_CLOEXEC);
  if (named >= 0) unlink(name.c_str());
  return named;
}

}  // namespace

Scratch::Scratch(std::size_t size) : size_(size) {
  if (size <= most_in_memory) {
    if (!mapping_.map_anonymous(std::max<std::size_t>(size, 1))) throw std::bad_alloc();
    return;
  }
  const std::string directory = scratch_directory();
  const Descriptor file(open_nameless(directory));
  int failure = file.get() < 0 ? errno : posix_fallocate(file.get(), 0, static_cast<off_t>(size));
  if (failure == 0 && !mapping_.map(file, size, /*writable=*/true)) failure = errno;
  if (failure == 0) return;
  throw Error(formatted(
      "cannot make a temporary file of {} bytes in {}: {}; set TMPDIR to a directory with room",
      size, directory, std::strerror(failure)));
}

}  // namespace vecc::cli
