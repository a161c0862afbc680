#include "runtime/interface/tuning.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <ranges>

namespace vecc::detail {
namespace {

/// Whether each step of the variant's innermost loop touches new elements of the operand.
bool is_streamed(const Signature& signature, const Variant& variant, std::size_t operand) {
  const Access access = variant.operands[operand].access;
  if (access == Access::value || access == Access::repeat) return false;
  return !needs_team(signature) || !signature.operands[operand].core.empty();
}

bool is_ordered(const Signature& signature) {
  return std::ranges::any_of(signature.phases, &Signature::Phase::ordered);
}

/// Whether the loops at each position of a row have short constant lengths, and so unroll.
bool has_only_windows(const Signature& signature, const Variant& variant) {
  if (variant.schedule != Schedule::rows || !signature.loops_are_counted ||
      !signature.running.empty())
    return false;
  const auto varies = [](const Extent& factor) { return !factor.evaluate({}); };
  return std::ranges::all_of(signature.rounds, [&](const std::vector<Extent>& factors) {
    return std::ranges::count_if(factors, varies) == 1 &&
           product_of(factors, {}, 1) <= max_partial_elements;
  });
}

int affordable_copies(const Signature& signature, const Tuning& tuning) {
  return floor_power_of_two(tuning.unrolled_cost / std::max(signature.cost, 1));
}

/// Left alone, the assembler spends registers that more threads would use better.
int register_limit(const Signature& signature, const Variant& variant, const Tuning& tuning) {
  if (!tuning.gpu || !needs_team(signature) || signature.has_loops ||
      signature.cost > costliest_light_body || has_common_rows(variant))
    return 0;
  if (carries(signature, variant))
    return variant.one_round && largest_state(signature, variant) <= 2 ? 128 : 0;
  int loads = 0;
  for (int i = 0; i < signature.input_count; ++i) {
    if (is_streamed(signature, variant, i))
      loads += std::max(variant.lanes * size_of(variant.operands[i].stored) / 4, 1);
  }
  if (is_stencil(signature, variant)) loads *= 4;
  // A total of two registers, and a partial of about one.
  const int states = 3 * largest_state(signature, variant) *
                     (variant.schedule == Schedule::columns ? variant.lanes : 1);
  const int needed = (loads * variant.groups) + states + tuning.spare_registers;
  for (const int limit : {48, 64, 80, 128}) {
    if (needed <= limit) return limit;
  }
  return 0;
}

int best_lookahead(const Signature& signature, const Variant& variant, const Tuning& tuning) {
  if (!tuning.gpu || !needs_team(signature) || signature.has_loops) return 0;
  if (variant.spreads && variant.rank == any_rank) return 0;
  if (carries(signature, variant) && !stages_rows(variant))
    return variant.one_round && variant.schedule == Schedule::rows ? tuning.running_kib_ahead : 0;
  if (stages_rows(variant) || stages_columns(variant)) return tuning.staged_kib_ahead;
  // It costs a light body 3%. A heavy one spends too long between its loads without it.
  int bytes = 0;
  for (int i = 0; i < signature.input_count; ++i) {
    if (is_streamed(signature, variant, i)) bytes += size_of(variant.operands[i].stored);
  }
  const bool heavy = bytes < 4 || has_large_state(signature, variant);
  return heavy && passes(signature, variant) == 1 && variant.role != Role::writes ? 1 : 0;
}

}  // namespace

Tuning Tuning::for_cpu(int vector_bytes) {
  Tuning tuning;
  tuning.gpu = false;
  tuning.vector_bytes = vector_bytes;
  tuning.map_threads = tuning.team_threads = tuning.column_slots = 1;
  tuning.map_bytes_in_flight = 0;
  tuning.team_bytes_in_flight = 8 * vector_bytes;
  tuning.unrolled_cost = 128;
  tuning.longest_thread_row = vector_bytes / 4;
  tuning.blocks_per_processor = 16;
  tuning.running_slots = tuning.running_blocks_per_processor = 1;
  tuning.ragged_rows = {{{32, 1}, {1024, 1}, {32'768, 1}}};
  tuning.ragged_columns = {{{256, 1}, {4096, 1}, {4096, 1}}};
  tuning.rounds_in_a_part = 512;
  tuning.longest_thread_work = 1 << 28;
  return tuning;
}

Variant general_variant(const Signature& signature, Schedule schedule) {
  Variant variant;
  variant.schedule = schedule;
  variant.splits = needs_team(signature);
  variant.dimensions.assign(signature.dimensions.size(), any_length);
  for (const Signature::Operand& operand : signature.operands) {
    variant.operands.push_back({.access = Access::dynamic, .stored = operand.type});
  }
  return variant;
}

int widest_lanes(const Signature& signature, const Variant& variant, const Tuning& tuning) {
  if (variant.schedule == Schedule::transposed) return 1;
  // A team's lanes walk its rows together, so their rows must be equally long.
  const bool lanes_are_items = variant.schedule == Schedule::columns;
  if ((variant.spreads || !has_known_phases(signature)) && lanes_are_items) return 1;

  int largest = 0;
  for (std::size_t i = 0; i < variant.operands.size(); ++i) {
    if (!is_streamed(signature, variant, i)) continue;
    largest = std::max(largest, size_of(variant.operands[i].stored));
  }
  if (largest == 0) largest = 4;
  if (!tuning.gpu) {
    return std::min(tuning.vector_bytes / std::min(largest, 4), max_partial_elements);
  }
  if (writes_planes(signature, variant)) return 1;
  // The lanes of a thread would all wait for its longest loop.
  if (signature.has_loops && !variant.spreads && !has_only_windows(signature, variant)) return 1;
  int most = affordable_copies(signature, tuning);
  if (lanes_are_items && carries(signature, variant))
    most = std::min(most, signature.serial ? 4 : 2);
  if (lanes_are_items) {
    most = std::min(most, floor_power_of_two(tuning.column_state_values /
                                             (std::max(largest_state(signature, variant), 1) *
                                              (largest == 8 ? 2 : 1))));
  }
  return std::min(tuning.vector_bytes / largest, most);
}

int staged_bytes(const Signature& signature, const Variant& variant) {
  int bytes = 0;
  for (int i = 0; i < signature.input_count; ++i) {
    const Variant::Operand& operand = variant.operands[i];
    if (operand.access == Access::staged || operand.access == Access::dynamic) {
      bytes += size_of(operand.stored);
    }
  }
  return bytes;
}

int best_groups(const Signature& signature, const Variant& variant, const Tuning& tuning) {
  int bytes = 0;
  for (int i = 0; i < signature.input_count; ++i) {
    const bool is_row = variant.operands[i].access == Access::interleaved;
    const auto count = is_row ? static_cast<int>(*fixed_extent(signature, variant, i, 0)) : 1;
    if (is_streamed(signature, variant, i)) bytes += count * size_of(variant.operands[i].stored);
  }
  bytes = std::max(bytes, 1) * variant.lanes;

  int wanted = needs_team(signature) ? tuning.team_bytes_in_flight : tuning.map_bytes_in_flight;
  int most = affordable_copies(signature, tuning) / (tuning.gpu ? variant.lanes : 1);
  if (signature.has_loops && !variant.spreads) most = 1;
  if (stages_rows(variant) || stages_columns(variant)) {
    wanted /= 2;  // Shared memory is near.
    most = std::min(most, has_large_state(signature, variant) || variant.team == 1 ? 4 : 8);
  } else if (carries(signature, variant)) {
    // While a part waits for others, its run is all that a thread has in flight.
    wanted = tuning.running_bytes * (variant.one_round ? 2 : 1);
    bytes = running_element_bytes(signature, variant);
    // A phase keeps the scans' results beside their inputs.
    for (const DType type : signature.running)
      bytes += has_array_results(signature) ? 0 : size_of(type);
    bytes *= variant.lanes;
    // A thread's lanes are steps of one run, each with its own copy of the body.
    if (variant.schedule == Schedule::rows)
      most = std::min(most, affordable_copies(signature, tuning) / variant.lanes);
  } else if (variant.role == Role::writes) {
    wanted = tuning.map_bytes_in_flight;
  } else if (tuning.gpu && (has_large_state(signature, variant) ||
                            (is_ordered(signature) && variant.schedule == Schedule::rows))) {
    // A large state leaves room for fewer threads. In order, each thread needs whole cache lines.
    wanted *= 2;
  }
  if (variant.schedule == Schedule::transposed) {
    wanted = tuning.transposed_bytes_in_flight;
    // Padding adds at most half to a tile.
    const int tile_bytes = tuning.transposed_threads * staged_bytes(signature, variant) * 3 / 2;
    if (tile_bytes == 0 || tile_bytes > portable_shared_bytes) return 0;
    most = std::min(most, portable_shared_bytes / tile_bytes);
  } else if (variant.schedule == Schedule::map) {
    most = std::min(most, variant.lanes == 1 ? 8 : 4);
  } else if (variant.schedule == Schedule::rows) {
    if (tuning.gpu && is_stencil(signature, variant)) most = std::min(most, 4);
    if (tuning.gpu || is_ordered(signature) || carries(signature, variant))
      most = std::min(most,
                      (carries(signature, variant) ? 2 : 1) * max_partial_elements / variant.lanes);
  }
  const std::int64_t enough = ceiling_power_of_two((wanted + bytes - 1) / bytes);
  return floor_power_of_two(std::min(
      {static_cast<int>(enough), most, needs_team(signature) ? max_partial_elements : 16}));
}

void shape_pairwise(Variant& variant, const Signature& signature, const Tuning& tuning) {
  double registers = 4.0 * largest_state(signature, variant);
  for (int input = 0; input < signature.input_count; ++input) {
    const Variant::Operand& operand = variant.operands[input];
    if (operand.access == Access::value || operand.access == Access::repeat) continue;
    double bytes = size_of(operand.stored);
    for (int axis = 0; axis < std::ssize(signature.operands[input].core); ++axis)
      bytes *= static_cast<double>(fixed_extent(signature, variant, input, axis).value_or(INT_MAX));
    registers += std::ceil(bytes / 4);
  }
  const auto held = static_cast<int>(tuning.pairwise_registers / std::max(registers, 1.0));
  variant.lanes =
      floor_power_of_two(std::min({held, tuning.unrolled_cost / (signature.cost + 1), 8}));
  variant.groups = signature.cost < 32 ? 8 : 1;
}

bool has_large_state(const Signature& signature, const Variant& variant) {
  return largest_state(signature, variant) > 2;
}

int running_element_bytes(const Signature& signature, const Variant& variant) {
  std::array bytes{0, 0};
  for (int i = 0; i < std::ssize(variant.operands); ++i) {
    if (is_streamed(signature, variant, i))
      bytes[i < signature.input_count ? 0 : 1] += size_of(variant.operands[i].stored);
  }
  return std::max({bytes[0], bytes[1], 1});
}

int best_turn(const Signature& signature, const Variant& variant, const Tuning& tuning) {
  if (!tuning.gpu || !carries(signature, variant) || variant.schedule != Schedule::rows ||
      stages_rows(variant))
    return 1;
  // Only a regular row of another item is simple to find.
  if (takes_one_thread(signature, variant.ragged) && (variant.ragged || variant.spreads)) return 1;
  // A loop's runs are far apart, so each had better be a whole cache line.
  const int bytes = tuning.turned_bytes * (signature.serial ? 2 : 1);
  const int team = signature.serial || variant.team == any_team ? 8 : variant.team;
  return floor_power_of_two(
      std::min({bytes / (variant.lanes > 1 ? tuning.vector_bytes : 4), variant.groups, team, 8}));
}

void complete(Variant& variant, const Signature& signature, const Tuning& tuning) {
  variant.registers = register_limit(signature, variant, tuning);
  variant.lookahead = best_lookahead(signature, variant, tuning);
  variant.turn = best_turn(signature, variant, tuning);
  // Loops over a ragged row may cost any power of a length that only the kernel knows.
  variant.clocked =
      tuning.gpu && (!has_known_work(signature) || (variant.ragged && signature.has_loops));
}

Variant sorting_variant(const Signature& signature) {
  Variant variant = general_variant(signature, Schedule::sorting);
  variant.groups = 4;
  variant.rank = variant.team = 1;
  variant.splits = false;
  variant.ragged = true;
  return variant;
}

bool can_realign(const Signature& signature) { return !is_ordered(signature); }

}  // namespace vecc::detail
