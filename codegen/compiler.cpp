#include "codegen/compiler.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <vecc/error.hpp>

#include "codegen/ahead_of_time.hpp"
#include "codegen/toolchain/cuda_tools.hpp"

namespace vecc::codegen {

std::vector<int> known_architectures() {
  return {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};
}

bool is_known_architecture(int architecture) {
  return std::ranges::count(known_architectures(), architecture) > 0;
}

std::string build(std::string text, std::string name, const BuildOptions& options) {
  // LLVM only warns of an architecture that it does not know.
  if (!is_known_architecture(options.architecture)) {
    throw Error(fmt::format("unknown architecture sm_{}; choose from sm_{}", options.architecture,
                            fmt::join(known_architectures(), ", sm_")));
  }
  const std::string nothing_public = fmt::format("{} has no public function to compile", name);
  AheadOfTime compiled;
  compiled.add(frontend::Program(std::move(text), std::move(name)), options.types);
  if (compiled.contents().prototypes.empty()) throw Error(nothing_public);

  if (options.emit == Emit::llvm) return compiled.llvm_text(options.architecture);
  const std::string ptx = detail::write_ptx_module(compiled.ptx_module(options.architecture));
  return options.emit == Emit::cubin ? assemble(ptx, options.architecture) : ptx;
}

void check(std::string text, std::string name) {
  frontend::Program(std::move(text), std::move(name)).check_laws();
}

}  // namespace vecc::codegen
