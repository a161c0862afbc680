// Keeps columns that are read several times on the chip: a tile is a few of them side by side, in
// one block or cut among the blocks of a cluster.

#include <algorithm>

#include "runtime/plan/access.hpp"
#include "runtime/plan/team.hpp"

namespace vecc::detail {
namespace {

using Count = std::int64_t;

/// Narrower lines are slower than reading wide ones twice.
constexpr int narrowest_line_bytes = 64;
constexpr int widest_line_bytes = 1024;
constexpr int sector_bytes = 32;

/// The bytes of all staged operands at one position of the tile.
Count line_bytes(const Variant& variant) {
  Count bytes = 0;
  for (const Variant::Operand& operand : variant.operands) {
    if (operand.access == Access::staged) bytes += size_of(operand.stored);
  }
  return bytes * variant.lanes * variant.slots;
}

Count parts_of(const Variant& variant, Count length, const Resources& resources) {
  return std::clamp<Count>(
      divide_up(length * line_bytes(variant), resources.tuning.column_part_bytes), 1,
      has_clusters(resources.device) ? max_cluster_blocks : 1);
}

/// Whether the input's lines can be copied in aligned chunks of this size.
bool copies_in(const Job& job, Variant variant, int input, int chunk, const Tuning& tuning) {
  const int size = size_of(job.operands[input].stored);
  if (chunk < variant.lanes * size) return false;
  variant.lanes = chunk / size;
  return job.axes[0].extent % variant.lanes == 0 &&
         best_access(job, variant, input, tuning) == Access::wide;
}

/// Sets the team, and whether it takes a cluster, for tiles whose lead has lines of `width` bytes.
void fit_tile(Variant& variant, Count length, int width, int lead_bytes,
              const Resources& resources) {
  const int most_threads = std::min(resources.device.max_block_threads, 512);
  variant.slots = std::min(width / (variant.lanes * lead_bytes), most_threads / 2);
  const Count parts = parts_of(variant, length, resources);
  const Count threads = ceiling_power_of_two(length * line_bytes(variant) / parts /
                                             resources.tuning.column_thread_bytes);
  variant.splits = variant.clustered = parts > 1;
  variant.team = static_cast<int>(std::max<Count>(
      std::clamp<Count>(threads, 64, most_threads) / variant.slots, ceiling_power_of_two(parts)));
}

/// Stages the lead, and the other inputs that can go with it. Returns whether the lead can be.
bool stage_inputs(const Job& job, Variant& variant, const Tuning& tuning) {
  const Signature& signature = *job.signature;
  const int lead = job.lead();
  const int lead_bytes = size_of(job.operands[lead].stored);
  variant.lanes = std::max(4 / lead_bytes, 1);
  const auto can_stage = [&](int input) {
    return input < signature.input_count && splits_with_its_row(signature, input) &&
           size_of(job.operands[input].stored) * 4 >= lead_bytes &&
           copies_in(job, variant, input, variant.chunk, tuning);
  };
  for (variant.chunk = staging_chunk_bytes; !can_stage(lead); variant.chunk /= 2) {
    if (variant.chunk == 4) return false;
  }
  for (int i = 0; i < std::ssize(job.operands); ++i)
    variant.operands[i].access =
        can_stage(i) ? Access::staged : best_access(job, variant, i, tuning);
  variant.groups = best_groups(signature, variant, tuning);
  return true;
}

}  // namespace

std::optional<Variant> with_staged_columns(const Job& job, Variant variant,
                                           const Resources& resources) {
  const Signature& signature = *job.signature;
  const Tuning& tuning = resources.tuning;
  const Count length = row_length(job, variant, resources);
  // Rows of a length that is compiled in stay in registers.
  const bool is_short = length <= max_partial_elements;
  if (!tuning.gpu || job.ranges || carries(signature, variant) || is_short ||
      length > longest_narrow_row ||
      (passes(signature, variant) == 1 &&
       (length > tuning.longest_staged_column || !has_large_state(signature, variant))))
    return std::nullopt;

  if (!stage_inputs(job, variant, tuning)) return std::nullopt;

  const DeviceProperties& device = resources.device;
  const Job::Operand& lead = job.operands[job.lead()];
  const auto fits = [&](int width, Count shared_bytes) {
    fit_tile(variant, length, width, size_of(lead.stored), resources);
    const Geometry shape = team_geometry(job, variant, resources, device.max_block_threads);
    // Few long columns are better split over the whole device.
    const bool starves =
        shape.tiles < device.processors / 2 && shape.shared_bytes > tuning.column_tile_bytes;
    return !starves && shape.shared_bytes <= shared_bytes &&
           shape.block <= device.max_block_threads &&
           (!variant.clustered || shape.tiles <= device.max_grid_blocks);
  };
  int width = tuning.column_line_bytes;
  while (width < widest_line_bytes && 2 * width * length <= tuning.column_tile_bytes) width *= 2;
  if (width * length > tuning.column_part_bytes) width /= 2;
  if (fits(width, most_staged_bytes(device))) return variant;
  // Memory must read a sector to write half of it, which narrow lines cannot afford.
  if (lead.core_strides[0] % sector_bytes != 0) return std::nullopt;
  return fits(narrowest_line_bytes, device.max_shared_bytes) ? std::optional(variant)
                                                             : std::nullopt;
}

void shape_staged_columns(const Job& job, const Variant& variant, const Resources& resources,
                          Geometry& shape) {
  const Count length = row_length(job, variant, resources);
  shape.team = variant.team;
  shape.block = variant.team * variant.slots;
  shape.parts = parts_of(variant, length, resources);
  shape.staged = divide_up(length, shape.parts);
  shape.shared_bytes =
      exchange_bytes(*job.signature, variant) + (shape.staged * line_bytes(variant));
}

}  // namespace vecc::detail
