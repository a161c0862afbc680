// Compiles the runtime's own kernels. The vecc command cannot, since it links the runtime.

#include <fstream>
#include <iostream>

#include "codegen/ahead_of_time.hpp"
#include "runtime/interface/read_file.hpp"

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: vecc_build_builtin SOURCE OBJECT");
  using namespace vecc;
  codegen::AheadOfTime compiled;
  // Conversions are many and rarely needed, so each gets one small variant that serves every call.
  compiled.variants = [](const detail::Signature& signature, const detail::Tuning& tuning) {
    std::vector<detail::Variant> variants = detail::standard_variants(signature, tuning);
    if (signature.name == "copy") return variants;
    variants.resize(tuning.gpu || tuning.vector_bytes == 16 ? 1 : 0);
    if (tuning.gpu) variants[0].lanes = 1;
    if (tuning.gpu) variants[0].groups = 4;
    return variants;
  };
  compiled.add(frontend::Program(detail::read_file(arguments[1], 1 << 20), "builtin.vec"),
               {all_dtypes.begin(), all_dtypes.end()});
  const std::string object = compiled.library("vecc_library_builtin", {50}, {});
  return (std::ofstream(arguments[2], std::ios::binary) << object).flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
