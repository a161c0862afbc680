#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tools/vecc/mapping.hpp"

namespace vecc::cli {

/// A file's contents. A regular file is mapped; a pipe is read.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] std::string_view bytes() const;

 private:
  Mapping mapping_;
  std::string piped_;
};

}  // namespace vecc::cli
