#pragma once

// How a call on large host arrays is cut into chunks. It follows from shapes and strides alone, so
// results do not depend on what memory is free.

#include <optional>

#include "runtime/call/bind.hpp"

namespace vecc::detail {

struct Cut {
  std::vector<std::int64_t> items;  ///< In a chunk, along each of the job's axes.
  std::vector<std::size_t> order;   ///< Those axes, from the innermost on the host.
  std::int64_t row_length = 0;      ///< Of the rows that are cut too, or 0 if none are...
  std::int64_t positions = 0;       ///< ...and how much of them is in a chunk.
  Extent row_extent;

  struct Operand {
    bool streamed = false;  ///< It travels in windows. The others are on the device whole.
    int row_axis = -1;      ///< The core axis that is cut.
  };
  std::vector<Operand> operands;
  std::int64_t window_bytes = 0;  ///< Of all streamed operands in one chunk.
};

/// `parts` are what would run: the function, or its steps. With none, rows cannot be cut.
/// Gives nothing if the host arrays are small or cannot be cut at all.
std::optional<Cut> choose_cut(const Bound& bound, std::span<const Signature* const> parts,
                              bool in_steps, std::int64_t chunk_bytes);

/// How the function, or one of its steps, must walk the cut's rows. Nothing if it uses none.
std::optional<Job::Ranges> ranges_for(const Cut& cut, const Signature& part);

/// The job of the chunk whose first item is at `origin`. Streamed operands lie in their windows,
/// and rows keep their whole length. `offsets` gets where each of the others' items start, in
/// bytes.
Job job_at(const Bound& bound, const Cut& cut, std::span<const std::int64_t> origin,
           std::vector<std::int64_t>& offsets);

}  // namespace vecc::detail
