#pragma once

#include <string>

#include "frontend/ir/function.hpp"
#include "runtime/interface/variant.hpp"

namespace vecc::codegen {

/// One kernel to compile.
struct KernelRequest {
  const ir::Function* function = nullptr;
  detail::Variant variant;
  std::string entry;
};

/// "vecc_add_f32_map". The prefix keeps a function's name apart from the assemblers' keywords.
inline std::string entry_name(const detail::Signature& signature, const detail::Variant& variant) {
  std::string name = "vecc_" + signature.name;
  for (const DType type : signature.types) name.append("_").append(name_of(type));
  return name + "_" + name_of(variant.schedule);
}

}  // namespace vecc::codegen
