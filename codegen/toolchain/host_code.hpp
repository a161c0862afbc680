#pragma once

#include <span>
#include <string>

#include "codegen/toolchain/request.hpp"
#include "runtime/interface/kernel_source.hpp"

namespace vecc::codegen {

class Machine;

/// An object file with one kernel.
std::string compile_host(const KernelRequest& request, const Machine& machine);
std::string compile_host(const KernelRequest& request, int vector_bytes);

/// Links such an object file into this process.
detail::KernelCode load_host(const std::string& object, const std::string& entry);

struct HostRequest {
  KernelRequest kernel;
  int vector_bytes = 16;
};

/// An object file whose one global symbol is a detail::EmbeddedLibrary.
std::string compile_library(const std::string& symbol, const std::string& manifest,
                            const std::string& images, std::span<const HostRequest> kernels);

}  // namespace vecc::codegen
