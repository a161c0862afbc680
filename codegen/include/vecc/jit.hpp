#pragma once

#include <memory>
#include <string>
#include <utility>

#include <vecc/vecc.hpp>

namespace vecc {

namespace detail {
std::shared_ptr<KernelSource> compile_on_demand(std::string source, std::string name);
}

/// Checks .vec source and throws CompileError if it is wrong. Code for each kind of call is
/// compiled when that call is first made. `name` is what diagnostics and faults call the source.
inline Module compile(std::string source, std::string name = "<source>") {
  return Module(detail::compile_on_demand(std::move(source), std::move(name)));
}

}  // namespace vecc
