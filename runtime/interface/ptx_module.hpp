#pragma once

// The .ptx file: valid PTX, whose comments let the runtime take one kernel at a time from it.

#include <string>

#include "runtime/interface/manifest.hpp"

namespace vecc::detail {

struct PtxModule {
  std::string header;  ///< The .version, .target and .address_size lines.
  Manifest manifest;
  std::string fragments;  ///< The header and any one of the manifest's images make a whole module.
};

std::string write_ptx_module(const PtxModule& module);
/// Throws Error if the text is not a module, is damaged, or has a newer format.
PtxModule read_ptx_module(std::string text);

}  // namespace vecc::detail
