#pragma once

// The two pieces of the CUDA toolkit that vecc uses where they are installed.

#include <optional>
#include <string>

namespace vecc::codegen {

/// Throws Error, saying how to get it, if it is not found.
std::string libdevice_path();
std::optional<std::string> ptxas_path();

/// A cubin for sm_<architecture>. Throws Error if ptxas is not found or refuses.
std::string assemble(const std::string& ptx, int architecture);

}  // namespace vecc::codegen
