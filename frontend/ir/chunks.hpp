#pragma once

// Cuts a function up for rows whose chunks are in different places, and are worked on apart.

#include "frontend/ir/function.hpp"

namespace vecc::ir {

/// For each pass over `dimension`, two functions; and then a last one. None if the function uses
/// that dimension other than a position at a time, or scans.
///
/// The first of a pair takes the function's inputs with a chunk of that dimension, the chunk's
/// first position, the whole length, and the totals of earlier pairs. It gives the chunk's totals.
/// The second takes two such lists, and merges them. The last function takes what a first would,
/// and gives the results: those with the dimension for its chunk alone.
std::vector<Function> chunk_functions(const Function& whole, int dimension);

}  // namespace vecc::ir
