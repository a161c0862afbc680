#pragma once

// The two pieces of the CUDA toolkit that vecc uses where they are installed.

#include <optional>
#include <string>
#include <vector>

namespace vecc::codegen {

/// Throws Error, saying how to get it, if it is not found.
std::string libdevice_path();
/// Text that changes when another libdevice would be used.
std::string libdevice_identity();
std::optional<std::string> ptxas_path();
/// Those of the architectures that ptxas is here for.
std::vector<int> assemblable(std::vector<int> architectures);

/// A cubin for sm_<architecture>. Throws Error if ptxas is not found or refuses.
std::string assemble(const std::string& ptx, int architecture);

}  // namespace vecc::codegen
