#pragma once

#include <cstddef>
#include <span>

#include "tools/vecc/mapping.hpp"

namespace vecc::cli {

/// Memory that may be larger than the machine's. Over `most_in_memory` bytes, it is a file in
/// $TMPDIR or /var/tmp that has no name, and so is gone however the process ends.
class Scratch {
 public:
  static constexpr std::size_t most_in_memory = 16 << 20;

  /// Reserves the disk space, so that a full disk is an error here and not a fault later.
  explicit Scratch(std::size_t size);

  /// Aligned to a page, and never null.
  [[nodiscard]] std::span<char> bytes() const { return mapping_.bytes().first(size_); }

 private:
  std::size_t size_;
  Mapping mapping_;
};

}  // namespace vecc::cli
