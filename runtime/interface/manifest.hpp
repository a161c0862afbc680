#pragma once

// The table of contents of code that was compiled ahead of time.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/interface/kernel_source.hpp"

namespace vecc::detail {

/// Covers the .ptx layout, the manifest and the kernel parameters.
inline constexpr int module_format = 1;

struct Manifest {
  struct Image {
    /// Only the runtime's own library has deflated PTX.
    enum class Kind : std::uint8_t { ptx, cubin, host, deflated_ptx };
    Kind kind = Kind::ptx;
    int architecture = 0;      ///< For host code, the bytes in a vector that it needs.
    std::uint64_t offset = 0;  ///< Into the images; for host code, into the table of functions.
    std::uint64_t size = 0;
  };
  struct Kernel {
    std::string entry;
    Variant variant;
    std::vector<Image> images;
  };
  struct Instance {
    Signature signature;
    std::vector<Kernel> kernels;
  };

  std::vector<Prototype> prototypes;
  std::vector<Instance> instances;
  /// Those of each instance. A runtime that ignores them is slower, but still right.
  std::vector<std::vector<Instance>> steps;
};

/// One line of ASCII.
std::string to_json(const Manifest& manifest);
/// Throws Error unless the text is a manifest whose parts agree with each other.
Manifest parse_manifest(std::string_view json);

/// What an object file of kernels exports.
struct EmbeddedLibrary {
  std::uint64_t format;
  const char* manifest;
  const char* images;
  std::uint64_t images_size;
  const HostKernel* host_kernels;
};

}  // namespace vecc::detail
