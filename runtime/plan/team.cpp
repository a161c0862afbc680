// Plans functions whose items have rows to reduce or to write.

#include <algorithm>
#include <bit>
#include <limits>

#include <fmt/format.h>

#include "runtime/plan/access.hpp"
#include "runtime/plan/schedules.hpp"

namespace vecc::detail {
namespace {

std::int64_t ceiling_power_of_two(std::int64_t value) {
  constexpr std::int64_t most = std::int64_t{1} << 62;
  return static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(value, 1, most))));
}

std::int64_t device_threads(const DeviceProperties& device) {
  return std::int64_t{device.processors} * device.max_processor_threads;
}

/// The positions in an item's longest phase or array result.
std::int64_t row_length(const Job& job, const Resources& resources) {
  std::int64_t longest = 0;
  for (const Signature::Phase& phase : job.signature->phases) {
    // A length that only the kernel knows is taken to be worth the whole device.
    const std::int64_t guess =
        std::max<std::int64_t>(device_threads(resources.device), 1 << 20) / job.items() * 16;
    longest = std::max(longest, phase.extent.evaluate(job.dimensions).value_or(guess));
  }
  for (const Job::Operand& output : std::span(job.operands).subspan(job.signature->input_count)) {
    std::int64_t elements = 1;
    for (const std::int64_t extent : output.core_extents) elements *= extent;
    longest = std::max(longest, elements);
  }
  return longest;
}

/// Bytes in the state of the largest phase, and of all phases.
std::pair<std::int64_t, std::int64_t> state_bytes(const Signature& signature) {
  std::int64_t largest = 0;
  std::int64_t all = 0;
  for (const Signature::Phase& phase : signature.phases) {
    largest = std::max(largest, std::ssize(phase.state) * state_slot_bytes);
    all += std::ssize(phase.state) * state_slot_bytes;
  }
  return {largest, all};
}

int stages_when_split(const Signature& signature) {
  return static_cast<int>(signature.phases.size()) + (has_array_results(signature) ? 1 : 0);
}

void shape_rows(const Variant& variant, std::int64_t length, std::int64_t state,
                const Resources& resources, Geometry& geometry) {
  const std::int64_t per_round = std::int64_t{variant.lanes} * variant.groups;
  std::int64_t team =
      ceiling_power_of_two(divide_up(length, per_round * resources.tuning.row_rounds));
  // A team should read whole sectors, and few rows should still fill the device.
  const std::int64_t useful = ceiling_power_of_two(divide_up(length, per_round));
  team = std::max(team, std::min(useful, ceiling_power_of_two(divide_up(
                                             device_threads(resources.device), geometry.groups))));
  team = std::max<std::int64_t>(team, variant.lanes > 1 ? 2 : 8);
  geometry.team = std::min<std::int64_t>(team, geometry.block);
  geometry.shared_bytes = geometry.block / warp_threads * state;
  if (geometry.team <= warp_threads || geometry.shared_bytes > portable_shared_bytes) {
    geometry.team = std::min<std::int64_t>(geometry.team, warp_threads);
    geometry.shared_bytes = 0;
  }
}

void shape_columns(const Variant& variant, std::int64_t length, std::int64_t state,
                   const Resources& resources, Geometry& geometry) {
  const std::int64_t thread_bytes = std::max<std::int64_t>(state * variant.lanes, 1);
  const std::int64_t threads =
      std::min<std::int64_t>(geometry.block, portable_shared_bytes / thread_bytes);
  const std::int64_t wanted = std::min(divide_up(length, std::int64_t{variant.groups} * 4),
                                       4 * device_threads(resources.device) / geometry.groups);
  const std::int64_t fewest_slots =
      std::min<std::int64_t>(resources.tuning.column_slots, geometry.groups);
  geometry.team = std::max<std::int64_t>(1, std::min(wanted, threads / fewest_slots));
  if (geometry.team == 1) return;
  std::int64_t slots = std::min(threads / geometry.team, geometry.groups);
  if (slots < geometry.groups && slots > warp_threads) slots -= slots % warp_threads;
  geometry.block = static_cast<int>(slots * geometry.team);
  geometry.shared_bytes = geometry.block * thread_bytes;
}

/// How many blocks should share each block of items.
std::int64_t parts_for(const Job& job, std::int64_t item_blocks, std::int64_t rounds, double cost,
                       const Resources& resources) {
  const Tuning& tuning = resources.tuning;
  const std::int64_t processors = resources.device.processors;
  // Splitting several stages reads the rows again, which only pays if the device would be idle.
  if (stages_when_split(*job.signature) > 1 && item_blocks >= processors) return 1;
  std::int64_t most = processors * tuning.blocks_per_processor / item_blocks;
  if (tuning.gpu) {
    // Beyond one wave, a part must be long enough to pay for its ticket.
    const std::int64_t one_wave = processors * 2 / item_blocks;
    most = std::min(most, std::max(rounds > 2 ? one_wave : 1, rounds / 4));
  } else {
    most = static_cast<std::int64_t>(
        std::min(static_cast<double>(most), cost / static_cast<double>(tuning.cpu_task_cost)));
  }
  if (most <= 1 || rounds <= 1) return 1;
  return divide_up(rounds, divide_up(rounds, most));
}

}  // namespace

Choice choose_team(Job job, const Resources& resources) {
  const Tuning& tuning = resources.tuning;
  const int lead = job.lead();
  const Job::Operand& operand = job.operands[lead];
  const std::int64_t length = row_length(job, resources);
  const std::int64_t between_items = std::abs(job.axes[0].strides[lead]);
  const std::int64_t along_row =
      operand.core_strides.empty() ? 0 : std::abs(operand.core_strides.back());

  Schedule schedule = Schedule::rows;
  const char* reason = "each row is adjacent in memory, so a team's lanes run along it";
  if (job.items() > 1 && between_items != 0 && between_items < along_row) {
    schedule = Schedule::columns;
    reason = "items are closer in memory than a row's elements, so lanes take adjacent items";
  } else if (job.items() > 1 && length <= tuning.longest_thread_row) {
    schedule = Schedule::columns;
    reason = "rows are short, so each lane takes a whole one";
  }

  Variant variant = fitted_variant(job, schedule, true, tuning);
  if (tuning.gpu && variant.operands[lead].access != Access::wide) {
    variant = fitted_variant(job, schedule, false, tuning);
  }
  return {std::move(job), std::move(variant), reason};
}

Geometry team_geometry(const Job& job, const Variant& variant, const Resources& resources,
                       int max_threads) {
  const Signature& signature = *job.signature;
  const bool rows = variant.schedule == Schedule::rows;
  const int item_lanes = rows ? 1 : variant.lanes;
  const std::int64_t length = row_length(job, resources);
  const auto [largest_state, all_states] = state_bytes(signature);

  Geometry geometry = grouped_by_row(job, item_lanes);
  geometry.block = std::min(resources.tuning.team_threads, max_threads);
  (rows ? shape_rows : shape_columns)(variant, length, largest_state, resources, geometry);
  geometry.cost = static_cast<double>(job.items()) * static_cast<double>(length + 8) *
                  (signature.cost + 1) * (signature.has_loops ? 16 : 1);

  const std::int64_t item_blocks = divide_up(geometry.groups, geometry.block / geometry.team);
  const std::int64_t per_round = geometry.team * variant.groups * (rows ? variant.lanes : 1);
  if (variant.splits) {
    geometry.parts =
        parts_for(job, item_blocks, divide_up(length, per_round), geometry.cost, resources);
  }
  geometry.tiles = item_blocks * geometry.parts;
  geometry.work = fmt::format("{} items, each for a team of {}", job.items(), geometry.team);
  if (geometry.parts > 1) {
    geometry.stages = stages_when_split(signature);
    geometry.tickets = item_blocks;
    geometry.scratch_bytes = all_states * item_lanes * geometry.groups * (geometry.parts + 1);
    geometry.work += fmt::format(" in each of {} parts", geometry.parts);
  }
  return geometry;
}

}  // namespace vecc::detail
