// Any bytes give an error, or a header whose data lie within them.

#include <cstdlib>

#include <vecc/error.hpp>

#include "tools/vecc/npy_header.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  const std::size_t expected = vecc::cli::npy_file_size({data, size});
  const vecc::cli::NpyHeader header = vecc::cli::parse_npy_header({data, size});
  if (expected > size ||
      expected != header.data_offset + vecc::cli::data_bytes(header.type, header.shape))
    std::abort();
  return 0;
} catch (const vecc::Error&) {
  return 0;
}
