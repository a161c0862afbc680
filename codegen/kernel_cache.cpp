#include "codegen/kernel_cache.hpp"

#include <cstdlib>
#include <optional>
#include <span>

#include <link.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include "runtime/interface/checksum.hpp"
#include "runtime/interface/text.hpp"

// The linker's name for the start of the program or library that holds this code.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace vecc::codegen {
namespace {

namespace fs = llvm::sys::fs;

constexpr std::uint64_t most_bytes = std::uint64_t{256} << 20;
constexpr std::uint64_t most_entries = 8192;

/// The notes hold the build id, which changes with any change to vecc or to its LLVM.
std::string compiler_identity() {
  const auto* image = reinterpret_cast<const char*>(&__ehdr_start);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(image + __ehdr_start.e_phoff),
                           __ehdr_start.e_phnum);
  std::string notes;
  for (const auto& segment : segments) {
    if (segment.p_type == PT_NOTE) notes.append(image + segment.p_offset, segment.p_filesz);
  }
  return notes;
}

/// Entries are code that will be run, so a folder that others can write to is not used.
std::optional<std::string> private_directory() {
  llvm::SmallString<256> path;
  if (const char* chosen = std::getenv("VECC_CACHE_DIR"); chosen != nullptr && *chosen != 0) {
    path = chosen;
  } else if (llvm::sys::path::cache_directory(path)) {
    llvm::sys::path::append(path, "vecc");
  } else {
    return std::nullopt;
  }
  llvm::sys::path::append(path, formatted("kernels-{}", geteuid()));
  fs::file_status status;
  if (fs::create_directories(path, true, fs::owner_all) || fs::status(path, status, false) ||
      !is_directory(status) || status.getUser() != geteuid() ||
      (status.permissions() & (fs::group_all | fs::others_all)) != 0) {
    return std::nullopt;
  }
  return std::string(path);
}

/// LLVM's own way to do this would install signal handlers in the user's program.
void write_atomically(const std::string& path, const std::string& contents) {
  int descriptor = -1;
  llvm::SmallString<256> temporary;
  if (fs::createUniqueFile(path + "-%%%%%%%%", descriptor, temporary, fs::OF_None,
                           fs::owner_read | fs::owner_write))
    return;
  llvm::raw_fd_ostream stream(descriptor, true);
  stream << contents;
  stream.close();
  if (stream.has_error() || fs::rename(temporary, path)) std::ignore = fs::remove(temporary);
  stream.clear_error();
}

}  // namespace

std::string cached(const std::string& key, const std::function<std::string()>& make) {
  const std::optional<std::string> directory = private_directory();
  if (!directory) return make();
  const std::string name = detail::checksum(compiler_identity() + key);
  // LLVM prunes only files with this prefix.
  const std::string path = formatted("{}/llvmcache-{}", *directory, name);

  if (const auto file = llvm::MemoryBuffer::getFile(path, false, false, true)) {
    const auto [sum, contents] = (*file)->getBuffer().split('\n');
    if (sum == detail::checksum(name + contents.str())) return contents.str();
  }

  std::string contents = make();
  write_atomically(path, formatted("{}\n{}", detail::checksum(name + contents), contents));
  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(5);
  policy.Expiration = std::chrono::days(90);
  policy.MaxSizeBytes = most_bytes;
  policy.MaxSizeFiles = most_entries;
  llvm::pruneCache(*directory, policy);
  return contents;
}

}  // namespace vecc::codegen
