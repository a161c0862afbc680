#pragma once

#include "frontend/source/diagnostics.hpp"
#include "frontend/syntax/tree.hpp"
#include "runtime/interface/signature.hpp"

namespace vecc::frontend {

/// Describes a resolved public function, and reports it if it has too many operands.
detail::Prototype prototype_of(const Item& item, const Source& source, Diagnostics& diagnostics);

}  // namespace vecc::frontend
