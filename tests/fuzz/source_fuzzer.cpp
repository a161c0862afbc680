// Any text gives a diagnostic, or IR that keeps its promises.

#include <vecc/error.hpp>

#include "frontend/program.hpp"
#include "tests/frontend/verify.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  const vecc::frontend::Program program({data, size}, "fuzz.vec");
  int number = 0;
  for (const vecc::detail::Prototype& prototype : program.prototypes()) {
    std::vector<vecc::DType> types;
    types.reserve(prototype.type_parameters.size());
    for (const auto& parameter : prototype.type_parameters)
      types.push_back(parameter.allowed[size % parameter.allowed.size()]);
    vecc::cases::verify(program.instantiate(number++, types));
  }
  program.check_laws();
  return 0;
} catch (const vecc::CompileError&) {
  return 0;
}
