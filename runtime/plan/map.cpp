// Plans functions whose items are independent scalars.

#include <algorithm>
#include <bit>

#include "runtime/interface/text.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/schedules.hpp"

namespace vecc::detail {
namespace {

/// Along a shorter first axis, a warp's lanes already cover runs of the second.
constexpr std::int64_t shortest_transposed_row = 8;

/// The axis along which the largest input that disagrees with the output is fastest, or 0.
int crosswise_axis(const Job& job) {
  int found = 0;
  std::int64_t most = 0;
  for (int input = 0; input < job.signature->input_count; ++input) {
    const auto step = [&](int axis) { return std::abs(job.axes[axis].strides[input]); };
    int fastest = 0;
    for (int axis = 1; axis < job.rank(); ++axis) {
      if (step(axis) != 0 && step(axis) < step(fastest)) fastest = axis;
    }
    if (fastest != 0 && job.bytes(input) > most) {
      most = job.bytes(input);
      found = fastest;
    }
  }
  return found;
}

int log2_ceiling(std::int64_t value) {
  return std::bit_width(static_cast<std::uint64_t>(value - 1));
}

Geometry transposed_geometry(const Job& job, const Variant& variant, int block) {
  // A square tile, unless one axis is too short for it.
  const int area = log2_ceiling(std::int64_t{block} * variant.groups);
  int width = std::max((area + 1) / 2, area - log2_ceiling(job.axes[1].extent));
  width = std::min(width, log2_ceiling(job.axes[0].extent));
  width = std::clamp(width, std::max(1, area - log2_ceiling(block)), log2_ceiling(block));
  const std::int64_t columns = std::int64_t{1} << width;
  const std::int64_t rows = std::int64_t{1} << (area - width);

  Geometry geometry = grouped_by_row(job, static_cast<int>(columns));
  geometry.extents[1] = divide_up(job.axes[1].extent, rows);
  geometry.tiles = geometry.groups / job.axes[1].extent * geometry.extents[1];
  geometry.block = block;
  geometry.team = width;
  geometry.shared_bytes = rows * (columns + 1) * staged_bytes(*job.signature, variant);
  geometry.work = formatted("{} items in tiles of {} x {}", job.items(), rows, columns);
  return geometry;
}

}  // namespace

Choice choose_map(const Job& job, const Resources& resources) {
  const Tuning& tuning = resources.tuning;
  const bool scalars_only = !has_core_operands(*job.signature);
  const std::int64_t row = job.axes[0].extent;

  if (const int axis = crosswise_axis(job);
      axis != 0 && tuning.gpu && scalars_only && row >= shortest_transposed_row) {
    Job turned = job;
    std::rotate(turned.axes.begin() + 1, turned.axes.begin() + axis,
                turned.axes.begin() + axis + 1);
    Variant variant = fitted_variant(turned, Schedule::transposed, false, tuning);
    variant.groups =
        std::min(variant.groups, 1 << std::min(log2_ceiling(turned.axes[1].extent), 8));
    if (variant.groups > 0) {
      return {std::move(turned), std::move(variant),
              "an input's fastest axis is not the output's, so tiles turn in shared memory"};
    }
  }

  const auto stores_wide = [&](const Variant& variant) {
    return variant.operands[job.lead()].access == Access::wide;
  };
  Variant variant = fitted_variant(job, Schedule::map, true, tuning);
  const char* reason = job.rank() == 1 ? "the axes merge into one"
                                       : "the operands' axes do not merge, so groups keep to rows";
  const bool rows_suit =
      stores_wide(variant) && (row % variant.lanes == 0 || row > variant.lanes * 2);
  if (job.rank() > 1 && variant.lanes > 1 && scalars_only && !rows_suit) {
    variant = fitted_variant(job, Schedule::map, true, tuning, true);
    reason = "rows are no whole number of groups, so groups run across them";
  }
  if (tuning.gpu && !stores_wide(variant)) {
    variant = fitted_variant(job, Schedule::map, false, tuning);
    reason = "the output has gaps, so adjacent threads take adjacent items";
  }
  return {job, std::move(variant), reason};
}

Geometry map_geometry(const Job& job, const Variant& variant, const Resources& resources,
                      int max_threads) {
  const Tuning& tuning = resources.tuning;
  if (variant.schedule == Schedule::transposed) {
    return transposed_geometry(job, variant, std::min(tuning.transposed_threads, max_threads));
  }
  Geometry geometry = grouped_by_row(job, variant.lanes, skew_of(job, variant, tuning));
  if (variant.crosses_rows) {
    geometry.extents[0] = job.axes[0].extent;
    geometry.groups = divide_up(job.items(), variant.lanes);
  }
  // Small jobs get small blocks, so that they still spread over the processors.
  const std::int64_t threads = divide_up(geometry.groups, variant.groups);
  geometry.block = std::min(tuning.map_threads, max_threads);
  while (geometry.block > 2 * warp_threads &&
         threads < std::int64_t{geometry.block} * resources.device.processors) {
    geometry.block /= 2;
  }
  geometry.tiles = divide_up(threads, geometry.block);
  const Signature& signature = *job.signature;
  const double by_item = static_cast<double>(job.items()) * (signature.cost + 1);
  geometry.cost = signature.has_loops ? by_item + loop_cost(job).value_or(64 * by_item) : by_item;
  geometry.work = formatted("{} items", job.items());
  return geometry;
}

}  // namespace vecc::detail
