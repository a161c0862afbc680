#include "tools/vecc/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vecc/error.hpp>

#include "tools/vecc/progress_bar.hpp"

namespace vecc::cli {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw Error(std::strerror(errno));
}

/// Reads until `room` is full or the pipe ends, and returns the count of bytes.
std::size_t fill(std::span<char> room, const Descriptor& pipe, ProgressBar* bar = nullptr) {
  std::size_t filled = 0;
  while (filled < room.size()) {
    const ssize_t count = read(pipe.get(), &room[filled], room.size() - filled);
    require(count >= 0);
    if (count == 0) break;
    filled += static_cast<std::size_t>(count);
    if (bar != nullptr) bar->show(static_cast<double>(filled) / static_cast<double>(room.size()));
  }
  return filled;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path, SizeFromStart size_from_start) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  require(file.get() >= 0 && fstat(file.get(), &status) == 0);
  if (!S_ISREG(status.st_mode)) {
    read_pipe(file, size_from_start);
    return;
  }
  require(mapping_.map(file, static_cast<std::size_t>(status.st_size), /*writable=*/false));
  bytes_ = {mapping_.bytes().data(), mapping_.bytes().size()};
}

void InputFile::read_pipe(const Descriptor& pipe, SizeFromStart size_from_start) {
  const std::span<char> start = start_.emplace(Scratch::most_in_memory).bytes();
  bytes_ = {start.data(), fill(start, pipe)};
  if (bytes_.size() < start.size()) return;

  const std::size_t size = size_from_start(bytes_);
  if (size > start.size()) {
    const std::span<char> whole = whole_.emplace(size).bytes();
    std::ranges::copy(start, whole.begin());
    start_.reset();
    ProgressBar bar("reading");
    bytes_ = {whole.data(), start.size() + fill(whole.subspan(start.size()), pipe, &bar)};
  }
  char surplus = 0;
  if (bytes_.size() > size || fill({&surplus, 1}, pipe) > 0) {
    throw Error("it is damaged or holds several arrays: it is longer than its header says");
  }
}

}  // namespace vecc::cli
