#include "runtime/plan/plan.hpp"

#include <algorithm>

#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/team.hpp"

namespace vecc::detail {
namespace {

/// Dimensions up to this are compiled in, so that loops over them unroll.
constexpr std::int64_t longest_fixed_dimension = 32;
/// On less data than this, a kernel for each length would not repay its compiling.
constexpr std::int64_t fewest_specialised_bytes = 16'384;

/// The offered variant that serves the job and is most like the ideal one.
Variant closest_offered(const Choice& ideal, const Resources& resources) {
  const auto runs = [&](const Variant& variant) {
    const DeviceProperties& device = resources.device;
    return serves(variant, ideal.job, resources.tuning) &&
           (variant.team == any_team || variant.team == ideal.variant.team) &&
           (!variant.one_round || ideal.variant.one_round) &&
           (!variant.clustered || (ideal.variant.clustered && stages_rows(ideal.variant))) &&
           (!stages_rows(variant) ||
            team_geometry(ideal.job, variant, resources, device.max_block_threads).shared_bytes <=
                device.max_shared_bytes);
  };
  const auto stages_results = [&](const Variant& variant) {
    return std::ranges::contains(
        std::span(variant.operands).subspan(ideal.job.signature->input_count), Access::staged,
        &Variant::Operand::access);
  };
  const auto distance = [&](const Variant& variant) {
    const Variant& wanted = ideal.variant;
    return std::tuple(
        !runs(variant), variant.spreads != wanted.spreads, variant.schedule != wanted.schedule,
        variant.schedule == Schedule::transposed,
        has_common_rows(variant) != has_common_rows(wanted), variant.clustered != wanted.clustered,
        stages_rows(variant) != (stages_rows(wanted) && variant.clustered == wanted.clustered),
        variant.crosses_rows != wanted.crosses_rows, (variant.lanes > 1) != (wanted.lanes > 1),
        variant.one_round != wanted.one_round, variant.rank == any_rank, variant.team == any_team,
        stages_results(variant) != stages_results(wanted),
        -std::ranges::count(variant.operands, Access::staged, &Variant::Operand::access),
        std::ranges::count(variant.operands, Access::dynamic, &Variant::Operand::access));
  };
  const auto best = std::ranges::min_element(*resources.offered, {}, distance);
  if (best == resources.offered->end() || !runs(*best)) {
    throw Error(formatted("the module has no kernel for {}; compile it again",
                          ideal.job.ragged ? "offsets" : "arrays of this layout"));
  }
  return *best;
}

std::vector<std::uint64_t> parameters(const Job& job, const Variant& variant,
                                      const Geometry& geometry, const Tuning& tuning) {
  const ParameterLayout layout(*job.signature, variant.ragged);
  std::vector<std::uint64_t> words(layout.words(variant));
  const auto set = [&](auto index, auto value) {
    words[static_cast<std::size_t>(index)] = static_cast<std::uint64_t>(value);
  };
  set(Word::groups, geometry.groups);
  set(Word::row_length, variant.crosses_rows ? job.items() : job.axes[0].extent);
  set(Word::column_length, job.rank() > 1 ? job.axes[1].extent : 1);
  if (carries(*job.signature, variant)) set(Word::running, geometry.running);
  set(Word::skew, skew_of(job, variant, tuning));
  set(Word::rank, job.rank());
  set(Word::team, geometry.team);
  set(Word::staged, geometry.staged);
  set(Word::parts, geometry.parts);
  for (int i = 0; i < std::ssize(job.dimensions); ++i) {
    set(ParameterLayout::dimension(i), job.dimensions[i]);
  }
  for (int i = 0; i < std::ssize(job.operands); ++i) {
    const Job::Operand& operand = job.operands[i];
    const Access access = best_access(job, variant, i, tuning);
    set(layout.base(i), operand.offset);
    const bool only_when_compiled = access == Access::repeat || access == Access::interleaved;
    set(layout.access(i), only_when_compiled ? Access::strided : access);
    for (int axis = 0; axis < std::ssize(operand.core_strides); ++axis) {
      set(layout.core_stride(i, axis), operand.core_strides[axis]);
    }
    for (int axis = 0; axis < job.rank(); ++axis) {
      set(layout.stride(axis, i), job.axes[axis].strides[i]);
    }
  }
  for (int axis = 0; axis < job.rank(); ++axis) {
    const std::int64_t extent = geometry.extents[axis];
    set(layout.extent(axis), extent);
    if (extent < max_divided_items) set(layout.magic(axis), division_magic(extent));
  }
  return words;
}

/// A GPU is fastest with a block for every tile. CPU tasks take runs of tiles.
std::int64_t grid_for(const Geometry& geometry, const Resources& resources) {
  const Tuning& tuning = resources.tuning;
  if (tuning.gpu) return std::min(geometry.tiles, resources.device.max_grid_blocks);
  const double most = resources.device.processors * tuning.blocks_per_processor;
  const double tasks =
      std::clamp(geometry.cost / static_cast<double>(tuning.cpu_task_cost), 1.0, most);
  return std::min(geometry.tiles, static_cast<std::int64_t>(tasks));
}

Geometry geometry_of(const Choice& choice, const Resources& resources, int max_threads) {
  return (needs_team(*choice.job.signature) ? team_geometry : map_geometry)(
      choice.job, choice.variant, resources, max_threads);
}

std::int64_t longest_range(const Job& job, const Variant& variant) {
  std::int64_t longest = 0;
  for (int stage = 0; stage <= std::ssize(phases_of(*job.signature, variant)); ++stage)
    longest = std::max(longest, job.in_one_range(positions_in(job, variant, stage)));
  return longest;
}

/// Rough instructions, with those in f64 at the device's price.
double weighted_cost(const Job& job, const Geometry& geometry, const DeviceProperties& device) {
  const Signature& signature = *job.signature;
  return geometry.cost * (1 + (signature.wide_cost * std::max(device.f64_slowdown - 1.0, 0.0) /
                               (signature.cost + 1)));
}

/// The ranges that keep a tile short, if the choice's own would not.
std::optional<Job::Ranges> shorter_ranges(const Choice& choice, const Geometry& geometry,
                                          const Resources& resources) {
  const Job& job = choice.job;
  if (!needs_team(*job.signature) || !offers_ranges(resources.offered)) return std::nullopt;
  const double threads = static_cast<double>(geometry.tiles) * geometry.block;
  const double excess = weighted_cost(job, geometry, resources.device) / threads /
                        static_cast<double>(resources.tuning.longest_thread_work);
  const std::int64_t length = longest_range(job, choice.variant);
  // Every thread that shares an item should still have a round.
  const Variant& variant = choice.variant;
  const std::int64_t round = geometry.parts * geometry.team * variant.groups *
                             (variant.schedule == Schedule::rows ? variant.lanes : 1);
  const auto wanted =
      static_cast<std::int64_t>(static_cast<double>(length) / std::max(excess, 1.0));
  const std::int64_t shorter = divide_up(std::max(wanted, round), range_granule) * range_granule;
  if (shorter > length / 2) return std::nullopt;
  return Job::Ranges{shorter, variant.spreads};
}

/// At a fifth of what an H100's processor does, and half of the oldest one's.
double slow_seconds(const Job& job, const Geometry& geometry, const Launch& launch,
                    const DeviceProperties& device) {
  constexpr double processor_rate = 48e9;
  constexpr double byte_cost = 16;
  double bytes = 0;
  for (int i = 0; i < std::ssize(job.operands); ++i) bytes += static_cast<double>(job.bytes(i));
  return (weighted_cost(job, geometry, device) +
          (bytes * byte_cost / static_cast<double>(launch.ranges()))) /
         (device.processors * processor_rate);
}

/// Compiles in what the job's geometry settles, or takes the nearest variant that is offered.
void settle(Choice& choice, const Resources& resources) {
  const Signature& signature = *choice.job.signature;
  const Tuning& tuning = resources.tuning;
  const Geometry ideal = geometry_of(choice, resources, resources.device.max_block_threads);
  Variant& variant = choice.variant;
  variant.ranges = choice.job.ranges.has_value();
  variant.splits = ideal.parts > 1 || variant.ranges || variant.one_round;
  // A known team size turns the steps along a row into constants.
  if (needs_team(signature) && (variant.schedule == Schedule::rows || ideal.team == 1))
    variant.team = static_cast<int>(ideal.team);
  variant.whole_groups =
      variant.schedule == Schedule::columns && choice.job.axes[0].extent % variant.lanes == 0;
  complete(variant, signature, tuning);
  variant.narrow = needs_team(signature) && tuning.gpu && has_narrow_rows(choice.job, variant);
  variant.strides = !tuning.gpu || ideal.tiles > resources.device.max_grid_blocks;
  take_offered(choice, resources);
}

void add_box(const Job& box, const Resources& resources, Plan& plan) {
  const auto choose = needs_team(*box.signature) ? choose_team : choose_map;
  std::vector<Choice> choices{choose(box, resources)};
  const Geometry ideal = geometry_of(choices[0], resources, resources.device.max_block_threads);
  if (const auto ranges = shorter_ranges(choices[0], ideal, resources)) {
    Job ranged = box;
    ranged.ranges = ranges;
    choices[0] = choose(ranged, resources);
  } else if (ideal.stages > 1) {
    if (const auto roles = choose_roles(choices[0], resources))
      choices.assign(roles->begin(), roles->end());
  }
  for (Choice& choice : choices) {
    settle(choice, resources);
    const int max_threads = max_threads_of(choice.variant, resources);
    if (choice.variant.team * std::max(choice.variant.slots, 1) > max_threads) {
      Resources limited = resources;
      limited.device.max_block_threads = max_threads;
      return add_box(box, limited, plan);
    }
  }
  if (plan.reasons.empty()) plan.reasons.push_back(choices[0].reason);
  std::int64_t scratch_offset = 0;
  for (const Choice& choice : choices) {
    const Geometry geometry =
        geometry_of(choice, resources, max_threads_of(choice.variant, resources));
    add_launches(choice, geometry, scratch_offset, resources, plan);
    scratch_offset = geometry.handover;
  }
}

}  // namespace

void take_offered(Choice& choice, const Resources& resources) {
  if (resources.offered) choice.variant = closest_offered(choice, resources);
}

int max_threads_of(const Variant& variant, const Resources& resources) {
  return floor_power_of_two(
      std::min(resources.device.max_block_threads, resources.max_threads(variant)));
}

void add_launches(const Choice& choice, const Geometry& geometry, std::int64_t scratch_offset,
                  const Resources& resources, Plan& plan) {
  const Variant& variant = choice.variant;
  plan.scratch_bytes = std::max(plan.scratch_bytes, scratch_offset + geometry.scratch_bytes);
  plan.tickets = std::max(plan.tickets, geometry.tickets);
  for (int stage = 0; stage < geometry.stages; ++stage) {
    Launch launch{.variant = variant,
                  .stage = stage,
                  .tiles = geometry.tiles,
                  .grid = grid_for(geometry, resources),
                  .block = geometry.block,
                  .cluster = variant.clustered ? static_cast<int>(geometry.parts) : 1,
                  .shared_bytes = static_cast<int>(geometry.shared_bytes),
                  .first_cleared = scratch_offset + geometry.running,
                  .cleared = geometry.cleared,
                  .words = parameters(choice.job, variant, geometry, resources.tuning),
                  .work = geometry.work};
    launch.words[static_cast<std::size_t>(Word::scratch)] = scratch_offset;
    launch.words[static_cast<std::size_t>(Word::stage)] = stage;
    // Room for the number of a tile that a block takes.
    if (variant.clocked || geometry.cleared > 0)
      launch.shared_bytes = std::max<int>(launch.shared_bytes, sizeof(std::uint64_t));
    if (choice.job.ranges) {
      launch.positions = positions_in(choice.job, variant, stage);
      launch.range_length = std::max<std::int64_t>(choice.job.in_one_range(launch.positions), 1);
      if (launch.ranges() > 1)
        launch.work += formatted(", {} positions at a time", launch.range_length);
    }
    if (geometry.stages > 1)
      launch.work += formatted("; stage {} of {}", stage + 1, geometry.stages);
    const bool only_finishes =
        choice.job.ranges && stage + 1 == geometry.stages && launch.positions == 0;
    if (!only_finishes)
      launch.seconds = slow_seconds(choice.job, geometry, launch, resources.device);
    if (launch.tiles > 0) plan.launches.push_back(std::move(launch));
  }
}

Variant fitted_variant(const Job& job, Schedule schedule, bool wide, const Tuning& tuning,
                       bool crosses_rows) {
  const Signature& signature = *job.signature;
  Variant variant = general_variant(signature, schedule);
  variant.rank = job.rank();
  variant.crosses_rows = crosses_rows;
  const bool specialises = signature.has_loops || job.bytes(job.lead()) >= fewest_specialised_bytes;
  variant.ragged = job.ragged.has_value();
  for (std::size_t i = variant.ragged ? 1 : 0; specialises && i < job.dimensions.size(); ++i) {
    if (job.dimensions[i] <= longest_fixed_dimension) variant.dimensions[i] = job.dimensions[i];
  }
  const auto fit_operands = [&] {
    for (int i = 0; i < std::ssize(job.operands); ++i) {
      const Job::Operand& operand = job.operands[i];
      variant.operands[i] = {.access = best_access(job, variant, i, tuning),
                             .stored = operand.stored,
                             .packed = !operand.core_extents.empty() && is_packed(operand)};
    }
  };
  fit_operands();
  if (wide) {
    variant.lanes = widest_lanes(signature, variant, tuning);
    fit_operands();
  }
  variant.groups = best_groups(signature, variant, tuning);
  return variant;
}

std::optional<double> loop_cost(const Job& job) {
  const Signature& signature = *job.signature;
  if (!has_known_work(signature)) return std::nullopt;
  double cost = static_cast<double>(job.items()) * rounds_of(signature, job.dimensions, 0) *
                (signature.cost + 1);
  if (job.ranges) {
    Job whole = job;
    whole.ranges.reset();
    const Variant variant{.spreads = job.ranges->spreads};
    cost *= static_cast<double>(longest_range(job, variant)) /
            static_cast<double>(std::max<std::int64_t>(longest_range(whole, variant), 1));
  }
  return cost;
}

bool offers_ranges(const std::optional<std::vector<Variant>>& offered) {
  return !offered || std::ranges::any_of(*offered, &Variant::ranges);
}

Geometry grouped_by_row(const Job& job, int lanes, std::int64_t skew) {
  Geometry geometry;
  for (const Job::Axis& axis : job.axes) geometry.extents.push_back(axis.extent);
  geometry.extents[0] = divide_up(job.axes[0].extent + skew, lanes);
  geometry.groups = job.items() / job.axes[0].extent * geometry.extents[0];
  return geometry;
}

Plan make_plan(const Job& job, const Resources& resources) {
  Plan plan;
  std::vector<Job> boxes = cut_into_boxes(job);
  plan.ragged = job.ragged.has_value();
  for (const Job& box : boxes) (plan.ragged ? add_ragged_box : add_box)(box, resources, plan);
  if (boxes.empty()) plan.reasons.emplace_back("there are no items, so nothing is computed");
  if (boxes.empty() && plan.ragged) add_ragged_box(job, resources, plan);
  if (boxes.size() > 1) {
    plan.reasons.push_back(formatted(
        "the items are cut into {} boxes, since one launch cannot index them all", boxes.size()));
  }
  return plan;
}

}  // namespace vecc::detail
