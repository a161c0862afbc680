#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "tools/vecc/mapping.hpp"
#include "tools/vecc/scratch.hpp"

namespace vecc::cli {

/// A file of known size that is filled in memory and takes its name only when it is complete.
/// Until then, and after any failure, an existing file of that name is as it was.
class OutputFile {
 public:
  /// Reserves the disk space, so that a full disk is an error here and not a fault later.
  /// The path "-" is standard output.
  OutputFile(std::filesystem::path path, std::size_t size);

  /// Aligned to a page.
  [[nodiscard]] std::span<char> bytes() const {
    return for_stream_ ? for_stream_->bytes() : mapping_.bytes();
  }
  void commit();

 private:
  /// A file that is deleted unless its name is cleared first.
  struct Temporary {
    std::string name;
    ~Temporary();
  };

  void create_beside_target(std::filesystem::perms permissions, std::size_t size);
  void create_for_stream(int stream, std::size_t size);
  void copy_to_stream() const;
  /// Throws Error with errno unless a system call `succeeded`.
  void require(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< Where links lead.
  Temporary temporary_;
  Descriptor stream_;  ///< A pipe or a device, which must be written to and not replaced.
  std::optional<Scratch> for_stream_;
  Descriptor file_;
  Mapping mapping_;
};

/// Whether writing to one path would overwrite the other.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace vecc::cli
