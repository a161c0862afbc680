#include "codegen/compiler.hpp"

#include <algorithm>
#include <map>

#include <vecc/error.hpp>

#include "codegen/ahead_of_time.hpp"
#include "codegen/cpp_header.hpp"
#include "codegen/toolchain/cuda_tools.hpp"
#include "runtime/interface/checksum.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::codegen {

std::vector<int> known_architectures() {
  return {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};
}

bool is_known_architecture(int architecture) {
  return std::ranges::contains(known_architectures(), architecture);
}

namespace {

/// LLVM only warns of an architecture that it does not know.
void check_architecture(int architecture) {
  if (is_known_architecture(architecture)) return;
  throw Error(formatted("unknown architecture sm_{}; choose from sm_{}", architecture,
                        joined(known_architectures(), ", sm_")));
}

AheadOfTime instantiate_all(const std::vector<Source>& sources, const std::vector<DType>& types) {
  AheadOfTime compiled;
  std::map<std::string, std::string> defined_in;
  for (const auto& [text, name] : sources) {
    const frontend::Program program(text, name);
    if (program.prototypes().empty())
      throw Error(formatted("{} has no public function to compile", name));
    for (const detail::Prototype& prototype : program.prototypes()) {
      const auto [first, is_new] = defined_in.emplace(prototype.name, name);
      if (!is_new)
        throw Error(formatted("both {} and {} define '{}'", first->second, name, prototype.name));
    }
    compiled.add(program, types);
  }
  return compiled;
}

}  // namespace

Library build_library(const std::vector<Source>& sources, const LibraryOptions& options) {
  std::vector<int> architectures =
      options.architectures.empty() ? std::vector{50, 80, 90} : options.architectures;
  std::ranges::for_each(architectures, check_architecture);
  std::ranges::sort(architectures);
  architectures.erase(std::ranges::unique(architectures).begin(), architectures.end());
  const AheadOfTime compiled = instantiate_all(sources, options.types);

  // Named for what it holds, so that libraries never clash and a stale header does not link.
  std::string identity = formatted("{} {} {}", options.name_space, joined(architectures, ","),
                                   to_json(compiled.contents()));
  for (const Source& source : sources) identity += detail::checksum(source.text);
  const std::string symbol = "vecc_library_" + detail::checksum(identity);
  return {write_cpp_header(compiled.contents(), cpp_namespace(options.name_space), symbol),
          compiled.library(symbol, architectures, assemblable(architectures))};
}

std::string build(std::string text, std::string name, const BuildOptions& options) {
  check_architecture(options.architecture);
  const AheadOfTime compiled = instantiate_all({{std::move(text), std::move(name)}}, options.types);
  if (options.emit == Emit::llvm) return compiled.llvm_text(options.architecture);
  const std::string ptx = detail::write_ptx_module(compiled.ptx_module(options.architecture));
  return options.emit == Emit::cubin ? assemble(ptx, options.architecture) : ptx;
}

void check(std::string text, std::string name) {
  frontend::Program(std::move(text), std::move(name)).check_laws();
}

}  // namespace vecc::codegen
