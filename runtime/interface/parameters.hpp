#pragma once

// The one argument of every kernel: an array of 64-bit words. Compiled modules depend on this
// layout, so a change to it needs a new module format.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include <vecc/dims.hpp>

#include "runtime/interface/variant.hpp"

namespace vecc::detail {

/// The words that every kernel starts with.
// NOLINTNEXTLINE(readability-enum-initial-value)
enum class Word : std::uint8_t {
  first_tile,     ///< A launch runs the tiles from this one...
  end_tile,       ///< ...up to this one.
  groups,         ///< Groups of items in all.
  row_length,     ///< Items along the first axis; all the items if groups cross rows.
  column_length,  ///< Items along the second axis.
  skew,           ///< Lanes missing from the first group, which aligns the others.
  rank,           ///< Batch axes, at least 1.
  team,           ///< Threads that share an item. Transposed: log2 of the tile's width.
  staged,         ///< Items in a tile of staged rows; otherwise positions in a staged part.
  parts,          ///< Blocks that share an item.
  stage,          ///< Low half: phases before this one have their totals in scratch. High half: see
                  ///< LaunchClock.
  scratch,        ///< Address of the states of the parts.
  tickets,  ///< Address of a 32-bit zero for each part of each block of items; they are left zero.
  fault_lock,    ///< Address of a 32-bit zero, which the first fault sets.
  fault_record,  ///< Address of a FaultRecord.
  fault_tag,     ///< Copied to the record.
  count,

  // A variant with ranges has no other use for these. Unless the end is 0, the launch only walks
  // these positions of its stage's pass, and merges what it finds into the totals in scratch. One
  // more stage than there are phases writes the results. In a result, the positions are those of
  // the first axis that a team walks.
  first_position = skew,
  end_position = staged,
  // Where scans and loops keep their states, in bytes from `scratch`. Before it is what one range
  // leaves for the next. From there on all starts as zeros: a counter of the tiles that have been
  // taken, and then what each part tells the later ones.
  running = column_length,
};

inline constexpr int word_bytes = sizeof(std::uint64_t);
/// The room for that counter.
inline constexpr int tile_counter_bytes = 16;
/// Each half of a value that a part tells of has a word of its own, beside a mark that it is there.
inline constexpr int told_value_bytes = 16;

/// Ragged rows are run by size: the shortest in their own order, and the others from lists. Those
/// of the last size are cut into parts.
inline constexpr int row_sizes = 4;
inline constexpr int last_size = row_sizes - 1;

/// The words of a ragged variant, after those of the operands.
// NOLINTNEXTLINE(readability-enum-initial-value)
enum class RowWord : std::uint8_t {
  offsets,  ///< Their address.
  offset_stride,
  offset_bytes,
  rows,
  covered,  ///< The positions that the outputs hold, from the first offset on; or -1 for any.
  shifts,   ///< Whether those are fewer than the inputs', so that they count from there.
  fewest,   ///< Positions in a row.
  size,     ///< The one that this launch runs.
  part_length,
  longest,  ///< For each size.
  /// For each size, where its list of rows starts, in bytes from `scratch`. The first size has
  /// none, and there a word for each size starts as zero. The first becomes 1 if an offset is
  /// bad. The others count rows in their high half, and parts in their low one.
  list = longest + row_sizes,
  first_parts = list + row_sizes,  ///< Where the lists end, and a word for each row of the last.
  /// Then, for each operand: the bytes from one row to the next, and more for each position.
  count,
};

/// The fault sites of a ragged call, after the function's own. The value is a place in the offsets.
enum class OffsetFault : std::uint8_t { outside = 1, decreases, too_short, uncovered };

/// It lies just before the tickets, and starts as zeros. A clocked variant uses it if it is given
/// microseconds in the high half of `stage`. Its blocks then take their tiles in turn, and take
/// none once that time has passed since the first. It needs shared memory for the tile's number.
struct LaunchClock {
  std::uint64_t start = 0;
  std::uint64_t tiles_taken = 0;  ///< It may count some past the end.
};

struct FaultRecord {
  std::uint64_t site = 0;  ///< 0 for none. Written last.
  std::uint64_t value = 0;
  std::uint64_t tag = 0;
};

/// The most that every driver accepts.
inline constexpr int max_parameter_words = 512;
inline constexpr int warp_threads = 32;
/// Room for one lane of one value of a phase's state, in scratch and in shared memory.
inline constexpr int state_slot_bytes = 8;
/// Staged rows are copied in aligned chunks of this size. In shared memory, each operand's rows
/// start at their own misalignment within a whole number of chunks, after room for the teams'
/// merge.
inline constexpr int staging_chunk_bytes = 16;
/// With several batch axes, a launch has fewer items than this, so that it divides in 32 bits.
inline constexpr std::int64_t max_divided_items = std::int64_t{1} << 31;

/// The type in which a number reaches a parameter of `type`.
constexpr DType passed_type(DType type) {
  return type == DType::f16 || type == DType::bf16 ? DType::f32 : type;
}

/// For n and `divisor` below 2^31, n / divisor is (high32(n * m) + n) >> s. This is m | s << 32.
constexpr std::uint64_t division_magic(std::uint64_t divisor) {
  const std::uint64_t shift = std::bit_width(divisor - 1);
  return (((((std::uint64_t{1} << shift) - divisor) << 32) / divisor) + 1) | (shift << 32);
}

/// Saved states merge in a tree, whose nodes each have this many children for each member of a
/// team.
inline constexpr int parts_per_member = 16;

/// Shared memory for merging across a team, in the rows schedule and with staged columns.
inline int team_merge_bytes(const Signature& signature, const Variant& variant) {
  const int state_bytes = state_slot_bytes * largest_state(signature, variant);
  if (stages_columns(variant))
    return variant.team == 1 ? 0 : variant.team * variant.slots * variant.lanes * state_bytes;
  const bool within_warp = variant.team != any_team && variant.team <= warp_threads;
  return within_warp ? 0 : warp_threads * state_bytes;
}

/// That, and then in a cluster the states of the block's teams, which the other blocks read.
inline int exchange_bytes(const Signature& signature, const Variant& variant) {
  const int items = stages_columns(variant) ? variant.slots * variant.lanes : 1;
  const int offered =
      variant.clustered ? state_values(signature, variant) * items * state_slot_bytes : 0;
  return team_merge_bytes(signature, variant) +
         ((offered + staging_chunk_bytes - 1) & -staging_chunk_bytes);
}

/// Where the other words are: the dimensions; each operand's address or value, access and core
/// strides; each batch axis's extent, division magic and operand strides. Strides count bytes,
/// and axes go from the fastest.
class ParameterLayout {
 public:
  explicit ParameterLayout(const Signature& signature, bool ragged = false)
      : axes_(dimension(static_cast<int>(signature.dimensions.size()))) {
    for (const Signature::Operand& operand : signature.operands) {
      operands_.push_back(axes_);
      axes_ += 2 + static_cast<int>(operand.core.size());
    }
    operands_.push_back(axes_);
    if (ragged) axes_ = row_stride(operand_count());
  }

  static int dimension(int index) { return static_cast<int>(Word::count) + index; }
  /// One past the last operand is the offsets.
  [[nodiscard]] int base(int operand) const { return operands_[operand]; }
  [[nodiscard]] int access(int operand) const { return base(operand) + 1; }
  [[nodiscard]] int core_stride(int operand, int axis) const { return base(operand) + 2 + axis; }
  [[nodiscard]] int row(RowWord word) const { return operands_.back() + static_cast<int>(word); }
  [[nodiscard]] int row_stride(int operand) const { return row(RowWord::count) + (2 * operand); }
  [[nodiscard]] int position_stride(int operand) const { return row_stride(operand) + 1; }
  [[nodiscard]] int axis_words() const { return 2 + operand_count(); }
  [[nodiscard]] int extent(int axis) const { return axes_ + (axis * axis_words()); }
  [[nodiscard]] int magic(int axis) const { return extent(axis) + 1; }
  [[nodiscard]] int stride(int axis, int operand) const { return extent(axis) + 2 + operand; }

  /// The most batch axes in one launch. Below 2, the function has too many core axes to run.
  [[nodiscard]] int rank_capacity() const {
    return std::min(max_rank, (max_parameter_words - axes_) / axis_words());
  }
  [[nodiscard]] int words(const Variant& variant) const {
    return extent(variant.rank == any_rank ? rank_capacity() : variant.rank);
  }

 private:
  [[nodiscard]] int operand_count() const { return static_cast<int>(operands_.size()) - 1; }

  std::vector<int> operands_;
  int axes_;
};

}  // namespace vecc::detail
