#pragma once

#include "frontend/source/diagnostics.hpp"
#include "frontend/syntax/tree.hpp"

namespace vecc::frontend {

/// Reports items that use themselves, and marks as broken all that use a broken one.
void reject_recursion(Tree& tree, Diagnostics& diagnostics);

}  // namespace vecc::frontend
