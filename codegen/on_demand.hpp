#pragma once

// The kernel source that compiles each variant when it is first needed.

#include <functional>
#include <memory>
#include <string>

#include "codegen/toolchain/request.hpp"
#include "runtime/interface/kernel_source.hpp"

namespace vecc::codegen {

using CodeMaker = std::function<detail::KernelCode(const KernelRequest&, const DeviceProperties&)>;

std::shared_ptr<detail::KernelSource> make_source(std::string text, std::string name,
                                                  CodeMaker maker);

}  // namespace vecc::codegen
