#pragma once

// Decides which axes of each operand are core axes, binds the dimensions, and broadcasts the rest.

#include <cstdint>
#include <span>
#include <vector>

#include <vecc/argument.hpp>

#include "runtime/interface/signature.hpp"

namespace vecc::detail {

struct Shapes {
  struct Operand {
    Dims shape;
    /// The operand's axis for each of the call's batch axes, or -1 where it is broadcast.
    Dims batch_axes;
    /// The operand's axes that make up each core axis, in C order.
    std::vector<Dims> core_axes;
    std::int64_t row_axis = -1;  ///< With offsets, the axis on which it has something for each row.
  };

  Dims batch;
  std::vector<std::int64_t> dimensions;
  std::vector<Operand> operands;  ///< Inputs, then outputs.
  std::int64_t covered = -1;  ///< The positions of the ragged rows that results hold, if any do.
};

/// Throws Error if the shapes do not suit the function, each other or `options.out`. `covered` is
/// what read_covered_length gave.
Shapes bind_shapes(const Signature& signature, std::span<const Argument> arguments,
                   const Options& options, std::int64_t covered);

}  // namespace vecc::detail
