#pragma once

// The two decisions that each family of schedules makes: which variant, and in what geometry.

#include "runtime/plan/plan.hpp"

namespace vecc::detail {

/// A variant that would be best, with the job in the axis order that it expects.
struct Choice {
  Job job;
  Variant variant;
  std::string reason;
};

struct Geometry {
  int block = 1;
  std::int64_t tiles = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t groups = 0;
  std::vector<std::int64_t> extents;  ///< Of each axis, in the units that the kernel counts.
  std::int64_t team = 1;
  std::int64_t staged = 0;
  std::int64_t parts = 1;
  int stages = 1;  ///< Launches, one after another.
  std::int64_t scratch_bytes = 0;
  std::int64_t handover = 0;  ///< Where in scratch the states end.
  std::int64_t running = 0;   ///< See Word.
  std::int64_t cleared = 0;   ///< From there.
  std::int64_t tickets = 0;
  double cost = 0;  ///< Rough instructions in all.
  std::string work;
};

Choice choose_map(const Job& job, const Resources& resources);
Geometry map_geometry(const Job& job, const Variant& variant, const Resources& resources,
                      int max_threads);

Choice choose_team(const Job& job, const Resources& resources);
Geometry team_geometry(const Job& job, const Variant& variant, const Resources& resources,
                       int max_threads);

/// Adds the launches of a job with ragged rows, whose other axes are one box. If those are empty,
/// it still checks the offsets.
void add_ragged_box(const Job& box, const Resources& resources, Plan& plan);

/// Takes the nearest variant that is offered, unless any can be compiled.
void take_offered(Choice& choice, const Resources& resources);
/// The largest block that the variant can have.
int max_threads_of(const Variant& variant, const Resources& resources);
/// Adds a launch for each stage. Their scratch memory starts at `scratch_offset` in the plan's.
void add_launches(const Choice& choice, const Geometry& geometry, std::int64_t scratch_offset,
                  const Resources& resources, Plan& plan);

/// A variant fitted to the job's types, rank and layout. With `wide`, it has several lanes.
Variant fitted_variant(const Job& job, Schedule schedule, bool wide, const Tuning& tuning,
                       bool crosses_rows = false);

/// Rough instructions in all the loops of a job, or of one of its ranges, if that is known.
std::optional<double> loop_cost(const Job& job);

/// Counts the first axis in groups of `lanes` items, and fills in `extents` and `groups`.
Geometry grouped_by_row(const Job& job, int lanes, std::int64_t skew = 0);

}  // namespace vecc::detail
