#pragma once

// What the choice of a team schedule and its geometry both go by.

#include <array>

#include "runtime/plan/schedules.hpp"

namespace vecc::detail {

/// The most blocks in a cluster that every GPU with clusters allows.
inline constexpr int max_cluster_blocks = 8;

inline bool has_clusters(const DeviceProperties& device) {
  // A slice of a GPU may be too small for blocks that each fill a processor.
  return device.architecture >= first_cluster_architecture &&
         device.processors >= 2 * max_cluster_blocks;
}

/// A second block on each processor loads while the first computes.
inline std::int64_t most_staged_bytes(const DeviceProperties& device) {
  return std::max<std::int64_t>(device.max_shared_bytes / 2, portable_shared_bytes);
}

inline std::int64_t device_threads(const DeviceProperties& device) {
  return std::int64_t{device.processors} * device.max_processor_threads;
}

/// The positions in an item's longest phase, or that a team walks of an array result; in one range,
/// if the job has ranges.
std::int64_t row_length(const Job& job, const Variant& variant, const Resources& resources);

/// The elements of an item's largest array result: those that get a team each, and those that
/// each team then walks.
struct ResultElements {
  std::int64_t spread = 1;
  std::int64_t walked = 1;     ///< In one range, if the job has ranges.
  std::int64_t positions = 0;  ///< The longest first axis that is walked, in any result.
};
ResultElements result_elements(const Job& job, const Variant& variant);

/// For a choice whose rows are split: one that only reduces and one that only writes, if it does
/// both.
std::optional<std::array<Choice, 2>> choose_roles(const Choice& whole, const Resources& resources);

/// The positions that ranges must cover in a stage; 0 if only the kernel knows.
std::int64_t positions_in(const Job& job, const Variant& variant, int stage);

/// Whether the variant may count the job's positions in 32 bits.
bool has_narrow_rows(const Job& job, const Variant& variant);

/// Adds the scratch memory and tickets for `shape.parts` parts of each group to a geometry whose
/// teams are set.
void add_scratch(const Job& job, const Variant& variant, std::int64_t item_blocks, Geometry& shape);

/// The direct columns variant with its inputs kept in shared memory, if they fit and that pays.
std::optional<Variant> with_staged_columns(const Job& job, Variant variant,
                                           const Resources& resources);
/// Fills in the block, team, parts and shared memory of such a variant.
void shape_staged_columns(const Job& job, const Variant& variant, const Resources& resources,
                          Geometry& shape);

}  // namespace vecc::detail
