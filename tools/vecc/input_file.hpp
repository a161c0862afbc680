#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "tools/vecc/mapping.hpp"
#include "tools/vecc/scratch.hpp"

namespace vecc::cli {

/// A file's contents. A regular file is mapped; a pipe is read into scratch.
class InputFile {
 public:
  /// Gives the size of a long file from its start, so that an endless pipe cannot fill the disk.
  using SizeFromStart = std::size_t (*)(std::string_view start);

  /// Throws Error with a reason that does not name the file.
  InputFile(const std::filesystem::path& path, SizeFromStart size_from_start);

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  void read_pipe(const Descriptor& pipe, SizeFromStart size_from_start);

  Mapping mapping_;
  std::optional<Scratch> start_;
  std::optional<Scratch> whole_;
  std::string_view bytes_;
};

}  // namespace vecc::cli
