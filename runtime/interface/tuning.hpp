#pragma once

// The numbers that trade one resource against another, and the thread shapes that follow from
// them. The planner and the ahead-of-time compiler read the same ones.

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <vector>

#include "runtime/interface/parameters.hpp"
#include "runtime/interface/variant.hpp"

namespace vecc::detail {

/// The defaults are for GPUs, and were measured on an H100.
struct Tuning {
  bool gpu = true;
  bool clusters = false;
  int vector_bytes = 16;

  int map_threads = 256;
  int map_bytes_in_flight = 32;  ///< That one thread loads before it computes.
  int transposed_threads = 256;
  int transposed_bytes_in_flight = 128;
  int team_threads = 256;
  int team_bytes_in_flight = 64;
  int unrolled_cost = 1024;  ///< Rough instructions in all the copies of a body.

  std::int64_t longest_thread_row = 8;  ///< Up to here, one thread takes a whole row.
  int row_rounds = 2;                   ///< Times that a team goes round its loop on a short row.
  int column_slots = 64;                ///< Groups of items side by side in a block.
  int column_state_values = 12;         ///< In all the lanes of a thread.
  int pairwise_registers = 32;  ///< For the items that a thread holds while common rows pass by.
  int column_waves = 4;         ///< Device loads of threads, short of which columns get teams.
  int part_rounds = 4;          ///< The fewest in a part, for each value of the state.
  int column_blocks_per_processor = 8;  ///< Fewer, since each block saves a state for each column.
  int blocks_per_processor = 32;  ///< What splitting aims for, so that the last wave is short.
  int band_blocks_per_processor = 256;  ///< Short tiles keep the lines that they share in cache.

  int staged_row_bytes = 512;      ///< Up to here, rows that are read once are staged too.
  int realigned_row_bytes = 2048;  ///< From here, a misaligned row is worth its two partial groups.
  int spare_registers = 36;        ///< Beside those for loads in flight and states.
  int staged_threads = 128;
  int staged_thread_bytes = 128;     ///< Of its rows, that one thread works through.
  int staged_block_bytes = 102'400;  ///< Beyond this, a cluster shares the row...
  int staged_part_bytes = 65'536;    ///< ...in parts of about this size.

  int column_line_bytes = 256;     ///< Of a staged tile's items at one position.
  int column_tile_bytes = 32'768;  ///< Short columns make their tile wider, up to here.
  int column_part_bytes = 57'344;  ///< Long ones make it narrower, and then take a cluster.
  int column_thread_bytes = 256;   ///< Of the tile, that one thread works through.
  int longest_staged_column =
      128;  ///< Up to here, a large state stages columns that it reads once.

  int running_bytes = 128;       ///< In the run that a thread takes of a scan or loop, each round.
  int running_slots = 8;         ///< Groups of items side by side in a block that scans columns.
  int running_kib_ahead = 6144;  ///< Of a part that a scan fetches into cache.
  int turned_bytes = 64;         ///< Of a run, that threads side by side load together.
  /// Short of this many blocks of items for each processor, a scan's rows are cut into parts.
  int running_blocks_per_processor = 8;

  struct RowSize {
    std::int64_t longest;
    int team;
  };
  /// All but the last size of ragged rows, where lanes run along them...
  std::array<RowSize, row_sizes - 1> ragged_rows{{{64, 2}, {512, 8}, {8192, 32}}};
  /// ...and where they take adjacent items.
  std::array<RowSize, row_sizes - 1> ragged_columns{{{256, 1}, {256, 1}, {256, 1}}};
  int listed_blocks_per_processor = 16;  ///< They stride over a list whose length the host lacks.
  int rounds_in_a_part = 8;              ///< Of a ragged row, and on a CPU of a scan.

  int staged_kib_ahead = 4096;  ///< Twice as far, and the cache has lost it again.

  /// Rough instructions for a thread in one tile. Longer rows are walked in ranges, so that a
  /// launch can be short. It does not depend on a launch budget, so neither do results.
  std::int64_t longest_thread_work = 1 << 20;

  std::int64_t chunk_bytes = 4 << 20;  ///< Of the host arrays of a call, that travel together.
  int streaming_threads = 14;

  std::int64_t cpu_task_cost = 200'000;  ///< Rough instructions that are worth waking a thread for.

  static Tuning for_cpu(int vector_bytes);
};

/// Rough instructions for one element, up to which a body leaves registers to spare.
inline constexpr int costliest_light_body = 64;

/// The shared memory that every GPU gives a block without being asked.
inline constexpr int portable_shared_bytes = 48 * 1024;

template <std::signed_integral Count>
constexpr Count floor_power_of_two(Count value) {
  return static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(std::max<Count>(value, 1))));
}

constexpr std::int64_t ceiling_power_of_two(std::int64_t value) {
  return value <= 1 ? 1 : 2 * floor_power_of_two(std::min(value - 1, std::int64_t{1} << 61));
}

/// A variant that is right for any arguments of the signature's own types. Not yet shaped.
Variant general_variant(const Signature& signature, Schedule schedule);
/// The most lanes that are worth giving the variant.
int widest_lanes(const Signature& signature, const Variant& variant, const Tuning& tuning);
/// The groups that keep enough loads in flight, given the variant's lanes and accesses.
/// 0 if a transposed variant cannot fit its tiles in shared memory.
int best_groups(const Signature& signature, const Variant& variant, const Tuning& tuning);
/// Sets the lanes and groups of a columns variant whose items all walk the same rows.
void shape_pairwise(Variant& variant, const Signature& signature, const Tuning& tuning);
/// Sets what follows from the variant's schedule, lanes, groups and accesses.
void complete(Variant& variant, const Signature& signature, const Tuning& tuning);
/// Whether a phase's state takes many registers, and much arithmetic to merge.
bool has_large_state(const Signature& signature, const Variant& variant);
/// Of one position: in the streamed inputs, or in the outputs if that is more.
int running_element_bytes(const Signature& signature, const Variant& variant);
/// The variant's `turn`, where a team may be as large as it likes.
int best_turn(const Signature& signature, const Variant& variant, const Tuning& tuning);
/// The kernel that starts a ragged call.
Variant sorting_variant(const Signature& signature);
/// Whether the function's rows can be walked in wide groups from any address.
bool can_realign(const Signature& signature);
/// Bytes of shared memory for each element of a transposed tile.
int staged_bytes(const Signature& signature, const Variant& variant);

}  // namespace vecc::detail
