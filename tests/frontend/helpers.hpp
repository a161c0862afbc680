#pragma once

#include <string>
#include <vector>

#include <vecc/error.hpp>

#include "frontend/program.hpp"

namespace vecc::frontend {

/// The IR of the last public function.
inline ir::Function lower(const std::string& source, const std::vector<DType>& types = {}) {
  const Program program(source, "test.vec");
  return program.instantiate(static_cast<int>(program.prototypes().size()) - 1, types);
}

/// Empty if it compiles.
inline std::string diagnostics_of(const std::string& source) {
  try {
    const Program program(source, "test.vec");
    return {};
  } catch (const CompileError& error) {
    return error.what();
  }
}

template <class Predicate>
int count_nodes(const ir::Function& function, const Predicate& matches) {
  int count = 0;
  for (ir::NodeId id = 0; id < function.graph.size(); ++id)
    count += matches(function.graph[id]) ? 1 : 0;
  return count;
}

inline int count_ops(const ir::Function& function, ir::Op op) {
  return count_nodes(function, [&](const ir::Node& node) { return node.op == op; });
}

}  // namespace vecc::frontend
