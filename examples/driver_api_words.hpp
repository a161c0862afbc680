#pragma once

// The parameter of saxpy's first kernel, as docs/kernel-interface.md describes it.

#include <array>
#include <bit>
#include <cstdint>

namespace example {

/// The most that a kernel takes. The driver reads only as many as it declares.
using Words = std::array<std::uint64_t, 512>;

/// `lanes` is the variant's. A tile has its `groups` for each thread of a block.
inline Words saxpy_words(float a, std::uint64_t x, std::uint64_t y, std::uint64_t result,
                         std::uint64_t count, std::uint64_t lanes, std::uint64_t groups_per_tile) {
  // Wide access needs contiguous elements that start on a multiple of 16 bytes.
  constexpr std::uint64_t wide = 1;
  constexpr std::uint64_t by_value = 2;
  const std::uint64_t groups = (count + lanes - 1) / lanes;
  const std::uint64_t tiles = (groups + groups_per_tile - 1) / groups_per_tile;
  // clang-format off
  return {
      0, tiles,                // first_tile, end_tile
      groups, count, 1, 0, 1,  // groups, row_length, column_length, skew, rank
      0, 0, 0, 0, 0, 0,        // team, staged, parts, stage, scratch, tickets: a map uses none
      0, 0, 0,                 // fault_lock, fault_record, fault_tag: saxpy cannot fault
      std::bit_cast<std::uint32_t>(a), by_value,
      x, wide,
      y, wide,
      result, wide,
      groups, 0,               // The one axis: its extent, and no need to divide by it
      0, sizeof(float), sizeof(float), sizeof(float),  // Each operand's stride
  };
  // clang-format on
}

}  // namespace example
