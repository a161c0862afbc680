#pragma once

// Kernel sources for code that was compiled ahead of time.

#include <memory>
#include <string>

#include "runtime/interface/manifest.hpp"

namespace vecc::detail {

inline constexpr std::size_t largest_module = std::size_t{1} << 30;

/// `name` is what errors call the module.
std::shared_ptr<KernelSource> open_ptx(std::string text, const std::string& name);
std::shared_ptr<KernelSource> open_library(const EmbeddedLibrary& library);

}  // namespace vecc::detail
