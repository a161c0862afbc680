#include "tools/vecc/output_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/vecc/signals.hpp"

namespace vecc::cli {
namespace {

namespace fs = std::filesystem;

fs::perms new_file_permissions() {
  const mode_t mask = umask(0);
  umask(mask);
  return static_cast<fs::perms>(DEFFILEMODE & ~mask);
}

/// The absolute path with links followed, as far as it exists.
fs::path resolved(const fs::path& path) {
  std::error_code failure;
  const fs::path result = fs::weakly_canonical(fs::absolute(path, failure), failure);
  return failure ? path : result;
}

}  // namespace

OutputFile::Temporary::~Temporary() {
  if (!name.empty()) unlink(name.c_str());
}

OutputFile::OutputFile(fs::path path, std::size_t size)
    : path_(std::move(path)), target_(resolved(path_)) {
  std::error_code absent;
  const fs::file_status status = fs::status(path_, absent);
  if (path_ == "-" || path_ == "/dev/stdout") {
    create_for_stream(dup(STDOUT_FILENO), size);
  } else if (!fs::exists(status)) {
    create_beside_target(new_file_permissions(), size);
  } else if (fs::is_regular_file(status)) {
    require(access(path_.c_str(), W_OK) == 0);
    create_beside_target(status.permissions(), size);
  } else {
    create_for_stream(open(path_.c_str(), O_WRONLY | O_CLOEXEC), size);
  }
}

void OutputFile::commit() {
  if (stream_.get() >= 0) {
    copy_to_stream();
    return;
  }
  mapping_.unmap();
  require(file_.reset());
  require(std::rename(temporary_.name.c_str(), target_.c_str()) == 0);
  temporary_.name.clear();
}

void OutputFile::create_beside_target(fs::perms permissions, std::size_t size) {
  std::string name = target_.parent_path() / ".vecc-XXXXXX";
  file_.reset(mkostemp(name.data(), O_CLOEXEC));
  require(file_.get() >= 0);
  temporary_.name = name;
  remove_on_signal(name);
  fchmod(file_.get(), static_cast<mode_t>(permissions));  // Some file systems have no modes.
  if (size > 0) {
    const int failure = posix_fallocate(file_.get(), 0, static_cast<off_t>(size));
    if (failure != 0) throw_file_error("write", path_, failure);
  }
  require(mapping_.map(file_, size, /*writable=*/true));
}

void OutputFile::create_for_stream(int stream, std::size_t size) {
  require(stream >= 0);
  stream_.reset(stream);
  for_stream_.emplace(size);
}

void OutputFile::copy_to_stream() const {
  for (std::span<char> rest = bytes(); !rest.empty();) {
    const ssize_t written = write(stream_.get(), rest.data(), rest.size());
    require(written > 0);
    rest = rest.subspan(static_cast<std::size_t>(written));
  }
}

void OutputFile::require(bool succeeded) const {
  if (!succeeded) throw_file_error("write", path_, errno);
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return resolved(a) == resolved(b) && !fs::is_other(a, absent);
}

}  // namespace vecc::cli
