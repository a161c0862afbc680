#pragma once

// The C++ header that goes with an object file of kernels.

#include <string>

#include "runtime/interface/manifest.hpp"

namespace vecc::codegen {

/// Typed functions in `name_space`, which call into the detail::EmbeddedLibrary `symbol`.
/// That must end in a checksum.
std::string write_cpp_header(const detail::Manifest& manifest, const std::string& name_space,
                             const std::string& symbol);

/// `name` as a C++ namespace: "my-kernels" gives "my_kernels", and "a::new" gives "a::new_".
std::string cpp_namespace(const std::string& name);

}  // namespace vecc::codegen
