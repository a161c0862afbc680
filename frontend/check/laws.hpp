#pragma once

#include "frontend/lower/reduce_law.hpp"
#include "frontend/source/diagnostics.hpp"

namespace vecc::frontend {

/// Tries a `reduce` on the elements that sample inputs give it, and reports a counter-example.
void try_law(const ir::Graph& graph, const ReduceLaw& law, Diagnostics& diagnostics);

}  // namespace vecc::frontend
