#pragma once

// What the choice of a team schedule and its geometry both go by.

#include "runtime/plan/schedules.hpp"

namespace vecc::detail {

/// The most blocks in a cluster that every GPU with clusters allows.
inline constexpr int max_cluster_blocks = 8;

inline std::int64_t device_threads(const DeviceProperties& device) {
  return std::int64_t{device.processors} * device.max_processor_threads;
}

/// The positions in an item's longest phase, or that a team walks of an array result.
std::int64_t row_length(const Job& job, const Variant& variant, const Resources& resources);

/// The elements of an item's largest array result: those that get a team each, and those that
/// each team then walks.
struct ResultElements {
  std::int64_t spread = 1;
  std::int64_t walked = 1;
};
ResultElements result_elements(const Job& job, const Variant& variant);

/// The passes over its row that an item takes.
int passes(const Signature& signature, const Variant& variant);

}  // namespace vecc::detail
