// Chooses the schedule of a function whose items have rows to reduce or to write.

#include "runtime/plan/team.hpp"

#include <algorithm>
#include <utility>

#include "runtime/plan/access.hpp"

namespace vecc::detail {
namespace {

/// Shorter reductions are not worth a team, and fewer items do not fill a block.
constexpr std::int64_t shortest_spread_row = 64;
constexpr std::int64_t shortest_shared_walk = 4;
constexpr std::int64_t fewest_pairwise_items = 64;
/// Rows that are only misaligned are staged up to this size.
constexpr std::int64_t longest_realigned_row_bytes = 16'384;

std::int64_t row_bytes(const Job::Operand& operand) {
  return operand.elements() * size_of(operand.stored);
}

class Chooser {
 public:
  Chooser(const Job& job, const Resources& resources)
      : job_(job),
        signature_(*job.signature),
        resources_(resources),
        tuning_(resources.tuning),
        carries_(carries(signature_, {})),
        lead_(job.lead()),
        length_(row_length(job, {}, resources)) {
    // The largest operand that the longest pass walks along decides the schedule.
    Job whole = job;
    whole.ranges.reset();
    const std::int64_t longest = row_length(whole, {}, resources);
    std::int64_t most = -1;
    for (int i = 0; i < std::ssize(job.operands); ++i) {
      if (!std::ranges::contains(job.operands[i].core_extents, longest) || job.bytes(i) <= most)
        continue;
      most = job.bytes(i);
      lead_ = i;
    }
  }

  [[nodiscard]] Choice choose() const {
    const Job::Operand& lead = job_.operands[lead_];
    const std::int64_t between_items = std::abs(job_.axes[0].strides[lead_]);
    const std::int64_t along_row =
        lead.core_strides.empty() ? 0 : std::abs(lead.core_strides.back());
    if (const auto variant = spread()) {
      return {job_, *variant,
              must_spread(signature_)
                  ? "a scan or loop runs along one axis of the result, so each line gets a team"
                  : "the result's elements have reductions of their own, so each of those gets a "
                    "team"};
    }
    if (between_items == 0 && along_row != 0 && !carries_ &&
        job_.axes[0].extent >= fewest_pairwise_items) {
      return {
          job_, pairwise(),
          "all items walk the same rows, so a thread holds several and loads each element once"};
    }
    if (job_.items() > 1 && between_items != 0 && between_items < along_row) {
      const Variant columns = direct(Schedule::columns);
      if (const auto variant = with_staged_columns(job_, columns, resources_)) {
        return {job_, *variant,
                "items are adjacent in memory and read several times, so tiles of their columns "
                "are copied to shared memory"};
      }
      return {job_, columns,
              "items are closer in memory than a row's elements, so lanes take adjacent items"};
    }
    if (const auto variant = staged()) {
      if (variant->clustered) {
        return {job_, *variant,
                "a row is read several times and is too long for one block, so a cluster keeps it "
                "in shared memory"};
      }
      return {job_, *variant,
              "rows are short, misaligned or read several times, so tiles of them are copied to "
              "shared memory"};
    }
    if (job_.items() > 1 && length_ <= tuning_.longest_thread_row) {
      return {job_, direct(Schedule::columns), "rows are short, so each lane takes a whole one"};
    }
    Variant variant = direct(Schedule::rows);
    // A job too small to fill the device is as quick as its threads are few and load at once.
    const bool is_small =
        job_.bytes(lead_) <= device_threads(resources_.device) * tuning_.team_bytes_in_flight;
    if (tuning_.gpu && is_small && !carries_ && !signature_.has_loops &&
        variant.groups * variant.lanes == 16 && length_ > 1024)
      variant.groups *= 2;
    return {job_, variant, "each row is adjacent in memory, so a team's lanes run along it"};
  }

 private:
  void refit(Variant& variant) const {
    for (int i = 0; i < std::ssize(job_.operands); ++i) {
      variant.operands[i].access = best_access(job_, variant, i, tuning_);
    }
  }

  [[nodiscard]] Variant direct(Schedule schedule) const {
    // Where loops are all that keeps the device busy, each needs a thread.
    const bool needs_threads = tuning_.gpu && signature_.serial && schedule == Schedule::columns &&
                               job_.items() < device_threads(resources_.device);
    Variant wide = fitted_variant(job_, schedule, !needs_threads, tuning_);
    if (!tuning_.gpu || wide.operands[lead_].access == Access::wide) return wide;
    if (schedule == Schedule::rows && can_realign(signature_) && !(carries_ && job_.ranges) &&
        row_bytes(job_.operands[lead_]) >= tuning_.realigned_row_bytes) {
      Variant realigned = wide;
      realigned.realigns = true;
      refit(realigned);
      if (realigned.operands[lead_].access == Access::wide) return realigned;
    }
    for (Variant fewer = wide; schedule == Schedule::columns && (fewer.lanes /= 2) > 1;) {
      refit(fewer);
      fewer.groups = best_groups(signature_, fewer, tuning_);
      if (fewer.operands[lead_].access == Access::wide) return fewer;
    }
    Variant narrow = fitted_variant(job_, schedule, false, tuning_);
    // A short column cannot keep enough loads in flight by itself.
    const bool starves = schedule == Schedule::columns && length_ < narrow.groups &&
                         job_.axes[0].extent >= warp_threads;
    return starves ? wide : narrow;
  }

  [[nodiscard]] std::optional<Variant> spread() const {
    if (signature_.element_axes.empty() || (job_.ranges && !job_.ranges->spreads))
      return std::nullopt;
    // Where the reductions run along memory, as in a matrix times a vector, so should the lanes.
    const int largest = job_.lead();
    const Job::Operand& operand = job_.operands[largest];
    const int reduced = signature_.operands[largest].cut_axis[1];
    const bool along_rows = reduced >= 0 && reduced + 1 == std::ssize(operand.core_strides) &&
                            operand.core_strides[reduced] == size_of(operand.stored) &&
                            operand.core_extents[reduced] >= warp_threads;
    Variant variant =
        fitted_variant(job_, along_rows ? Schedule::rows : Schedule::columns, false, tuning_);
    variant.spreads = true;
    if (along_rows) {
      Variant wide = variant;
      wide.lanes = widest_lanes(signature_, wide, tuning_);
      refit(wide);
      if (wide.operands[largest].access == Access::wide) variant = wide;
    }
    variant.groups = best_groups(signature_, variant, tuning_);
    const auto [spread, walked, positions] = result_elements(job_, variant);
    if (job_.ranges || carries_) return variant;
    if (spread == 0 || walked == 0) return std::nullopt;
    // Otherwise each element that shares a reduction would repeat it.
    if (walked >= shortest_shared_walk) return variant;
    const bool pays = spread * job_.items() < 8 * device_threads(resources_.device) &&
                      row_length(job_, variant, resources_) >= shortest_spread_row;
    return pays ? std::optional(variant) : std::nullopt;
  }

  [[nodiscard]] Variant pairwise() const {
    Variant variant = fitted_variant(job_, Schedule::columns, true, tuning_);
    if (!tuning_.gpu || !has_known_phases(signature_)) return variant;
    shape_pairwise(variant, signature_, tuning_);
    for (int input = 0; input < signature_.input_count; ++input)
      variant.operands[input].common = is_common(job_, input);
    refit(variant);
    return variant;
  }

  [[nodiscard]] std::optional<Variant> staged() const {
    if (!tuning_.gpu || job_.ranges || job_.items() == 1 || !can_stage(job_, lead_))
      return std::nullopt;
    Variant variant = direct(Schedule::rows);
    const std::int64_t bytes = row_bytes(job_.operands[lead_]);
    const bool rereads = passes(signature_, variant) > 1;
    const bool realigns = variant.lanes == 1 && bytes <= longest_realigned_row_bytes;
    // A small team merges a large state less often, but can only read shared memory well.
    const bool is_short = bytes <= tuning_.staged_row_bytes ||
                          (has_large_state(signature_, variant) && length_ <= 1024);
    if (!rereads && !realigns && !is_short) return std::nullopt;
    // Threads that each walk an aligned row would meet in the banks of shared memory.
    if (signature_.serial && variant.lanes > 1 && bytes >= tuning_.turned_bytes)
      return std::nullopt;
    // Few long rows are better split over the whole device.
    if (bytes > tuning_.staged_part_bytes &&
        job_.items() * max_cluster_blocks < resources_.device.processors)
      return std::nullopt;

    variant.splits = variant.clustered =
        bytes > tuning_.staged_block_bytes && !carries_ && splits_with_its_row(signature_, lead_) &&
        has_clusters(resources_.device) &&
        job_.items() * max_cluster_blocks <= resources_.device.max_grid_blocks;
    const auto geometry = [&] {
      return team_geometry(job_, variant, resources_, resources_.device.max_block_threads);
    };
    const auto stage = [&](int index) {
      Access& access = variant.operands[index].access;
      const bool suits = can_stage(job_, index) && (variant.lanes == 1 || access == Access::wide);
      if (suits && (!variant.clustered || splits_with_its_row(signature_, index)))
        access = Access::staged;
    };
    for (int input = 0; input < signature_.input_count; ++input) stage(input);
    // A team that writes whole cache lines needs no help.
    if (!variant.clustered) {
      const bool scatters =
          !stages_rows(variant)
              ? bytes <= tuning_.staged_row_bytes
              : geometry().team * variant.lanes * size_of(job_.operands[lead_].stored) < 128;
      for (int output = signature_.input_count; scatters && output < std::ssize(job_.operands);
           ++output)
        stage(output);
    }
    variant.groups = best_groups(signature_, variant, tuning_);
    const bool fits =
        stages_rows(variant) && geometry().shared_bytes <= most_staged_bytes(resources_.device);
    return fits ? std::optional(variant) : std::nullopt;
  }

  const Job& job_;
  const Signature& signature_;
  const Resources& resources_;
  const Tuning& tuning_;
  bool carries_;
  int lead_;
  std::int64_t length_;
};

/// A scan with parts enough to fill the device gets a kernel that is made for them.
void cut_into_rounds(Choice& choice, const Resources& resources) {
  const Geometry shape =
      team_geometry(choice.job, choice.variant, resources, resources.device.max_block_threads);
  if (shape.parts == 1) return;
  choice.reason +=
      "; a scan's rows are few, so they are cut into parts that look back at each other";
  if (shape.tiles < std::int64_t{4} * resources.device.processors) return;
  choice.variant.one_round = true;
  choice.variant.groups = best_groups(*choice.job.signature, choice.variant, resources.tuning);
}

}  // namespace

std::int64_t row_length(const Job& job, const Variant& variant, const Resources& resources) {
  const ResultElements elements = result_elements(job, variant);
  // A length that only the kernel knows is taken to be worth the whole device.
  std::int64_t guess = std::max<std::int64_t>(device_threads(resources.device), 1 << 20) /
                       job.items() / std::max<std::int64_t>(elements.spread, 1) * 16;
  // But beside a scan even an empty part has work to do.
  if (carries(*job.signature, variant) && !job.dimensions.empty())
    guess = std::min(guess, std::ranges::max(job.dimensions));
  std::int64_t longest = 0;
  for (const Signature::Phase& phase : phases_of(*job.signature, variant)) {
    longest = std::max(longest, job.in_one_range(job.length_of(phase).value_or(guess)));
  }
  return variant.role == Role::reduces ? longest : std::max(longest, elements.walked);
}

ResultElements result_elements(const Job& job, const Variant& variant) {
  ResultElements most{1, 0};
  std::int64_t positions = 0;
  for (const Job::Operand& output : std::span(job.operands).subspan(job.signature->input_count)) {
    if (output.core_extents.empty()) continue;
    ResultElements elements;
    bool is_first = true;
    for (int axis = 0; axis < std::ssize(output.core_extents); ++axis) {
      std::int64_t extent = output.core_extents[axis];
      const bool spread =
          variant.spreads && std::ranges::contains(job.signature->element_axes, axis);
      if (!spread && std::exchange(is_first, false)) {
        positions = std::max(positions, extent);
        extent = job.in_one_range(extent);
      }
      (spread ? elements.spread : elements.walked) *= extent;
    }
    if (elements.walked >= most.walked) most = elements;
  }
  most.positions = positions;
  return most;
}

std::int64_t positions_in(const Job& job, const Variant& variant, int stage) {
  const std::vector<Signature::Phase> phases = phases_of(*job.signature, variant);
  return stage < std::ssize(phases)
             ? std::max<std::int64_t>(job.length_of(phases[stage]).value_or(0), 0)
             : result_elements(job, variant).positions;
}

bool has_narrow_rows(const Job& job, const Variant& variant) {
  const auto is_narrow = [&](const Signature::Phase& phase) {
    // A ragged row can be longest where the first dimension is least.
    if (job.ragged && uses_first_dimension(phase.extent) && phase.extent.terms.size() > 1)
      return false;
    return job.length_of(phase).value_or(longest_narrow_row + 1) <= longest_narrow_row;
  };
  const auto is_small = [](const Job::Operand& output) {
    return output.elements() <= longest_narrow_row;
  };
  return std::ranges::all_of(phases_of(*job.signature, variant), is_narrow) &&
         std::ranges::all_of(std::span(job.operands).subspan(job.signature->input_count), is_small);
}

std::optional<std::array<Choice, 2>> choose_roles(const Choice& whole, const Resources& resources) {
  const Job& job = whole.job;
  const Variant& variant = whole.variant;
  if (!resources.tuning.gpu || resources.offered || job.ranges || variant.clustered ||
      variant.spreads || job.signature->phases.empty() || !has_array_results(*job.signature))
    return std::nullopt;
  std::array<Choice, 2> roles{whole, whole};
  roles[0].variant.role = Role::reduces;
  roles[0].variant.one_round = false;
  if (!job.signature->running.empty())
    roles[0].variant.groups = best_groups(*job.signature, roles[0].variant, resources.tuning);
  Variant& writes = roles[1].variant;
  writes.role = Role::writes;
  // Whole groups number the items alike, whatever their size.
  for (int lanes = widest_lanes(*job.signature, writes, resources.tuning);
       variant.schedule == Schedule::columns && lanes > variant.lanes; lanes /= 2) {
    Variant wider = writes;
    wider.lanes = lanes;
    if (job.axes[0].extent % lanes != 0 || !serves(wider, job, resources.tuning)) continue;
    writes = wider;
    break;
  }
  writes.groups = best_groups(*job.signature, writes, resources.tuning);
  return roles;
}

Choice choose_team(const Job& job, const Resources& resources) {
  Choice choice = Chooser(job, resources).choose();
  choice.variant.turn = best_turn(*job.signature, choice.variant, resources.tuning);
  if (resources.tuning.gpu && carries(*job.signature, {})) cut_into_rounds(choice, resources);
  if (job.signature->serial) choice.reason += "; a loop runs in order, so a team is one thread";
  return choice;
}

}  // namespace vecc::detail
