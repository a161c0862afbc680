#pragma once

#include "frontend/source/diagnostics.hpp"
#include "frontend/syntax/tree.hpp"

namespace vecc::frontend {

/// Binds every name, and reports the errors that need no types: unknown names, argument counts,
/// assignments to what cannot change, and recursion. `prelude` is null for the prelude itself.
void resolve(Tree& tree, const Tree* prelude, Diagnostics& diagnostics);

}  // namespace vecc::frontend
