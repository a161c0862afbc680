#pragma once

// What a call must know of its offsets before any kernel has checked them.

#include <vecc/argument.hpp>

#include "runtime/interface/signature.hpp"

namespace vecc::detail {

/// Throws Error unless the array can be offsets, and the function can take them.
void check_offsets(const Signature& signature, const AnyArray& offsets);

/// The last offset less the first, if it decides the shape of a new result; otherwise -1. It waits
/// for offsets that are on a GPU.
std::int64_t read_covered_length(const Signature& signature, const Options& options);

}  // namespace vecc::detail
