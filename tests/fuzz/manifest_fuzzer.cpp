// Any text gives an error, or a manifest that can be written and read again.

#include <cstdlib>

#include <vecc/error.hpp>

#include "runtime/interface/manifest.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using vecc::detail::parse_manifest;
  std::string json;
  try {
    json = to_json(parse_manifest({data, size}));
  } catch (const vecc::Error&) {
    return 0;
  }
  if (to_json(parse_manifest(json)) != json) std::abort();
  return 0;
}
