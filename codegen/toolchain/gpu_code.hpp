#pragma once

#include <span>
#include <string>

#include "codegen/toolchain/request.hpp"

namespace vecc::codegen {

/// `header + body` is a PTX module. Bodies of different entries can share one header.
struct Ptx {
  std::string header;
  std::string body;
};

Ptx compile_ptx(const KernelRequest& request, int architecture);

/// The optimised LLVM IR of all the kernels, as one module.
std::string compile_llvm_text(std::span<const KernelRequest> requests, int architecture);

/// The newest of sm_50, sm_80 and sm_90 that a GPU runs. Code is no faster for those between.
int architecture_tier(int architecture);

}  // namespace vecc::codegen
