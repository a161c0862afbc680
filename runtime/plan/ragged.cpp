// Plans a call on ragged rows. Only the device knows their lengths, so a first launch sorts them
// into sizes, and each size then has a launch whose teams suit it.

#include <algorithm>

#include "runtime/interface/text.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/team.hpp"

namespace vecc::detail {
namespace {

using Count = std::int64_t;

constexpr Count longest_staged_mean = 32;

class RaggedPlanner {
 public:
  RaggedPlanner(const Job& job, const Resources& resources, Plan& plan)
      : job_(job),
        signature_(*job.signature),
        resources_(resources),
        tuning_(resources.tuning),
        plan_(plan),
        length_(job.dimensions[0]),
        spreads_(spreads_when_ragged(signature_)) {
    choose_schedule();
    choose_sizes();
  }

  void add_all() {
    const std::size_t first_launch = plan_.launches.size();
    // Scratch memory holds the counters and lists, and then the states of the parts.
    Count used = Count{row_sizes} * word_bytes;
    for (int size = 1; size < row_sizes; ++size) {
      lists_[size] = used;
      used += capacity(size) * word_bytes;
    }
    lists_.back() = used;
    states_ = divide_up(used + (capacity(last_size) * word_bytes), max_alignment) * max_alignment;

    add_sorting();
    for (int size = 0; size < row_sizes; ++size) {
      if (capacity(size) > 0 && job_.items() > 0) add_size(size);
    }
    for (Launch& launch : std::span(plan_.launches).subspan(first_launch)) add_words(launch);
    if (!plan_.reasons.empty()) return;
    plan_.reasons.emplace_back(
        longest_[0] == INT64_MAX
            ? "the rows are ragged, and each needs one thread to itself"
            : "the rows are ragged, so they are sorted by size, and each size has its own teams");
  }

 private:
  void choose_schedule() {
    const int lead = job_.lead();
    const Count between_items = std::abs(job_.axes[0].strides[lead]);
    const bool items_are_closer = job_.items() > 1 && between_items != 0 &&
                                  between_items < std::abs(job_.operands[lead].position_stride);
    schedule_ = spreads_ || (items_are_closer && needs_team(signature_)) ? Schedule::columns
                                                                         : Schedule::rows;
  }

  void choose_sizes() {
    const auto& sizes = schedule_ == Schedule::rows ? tuning_.ragged_rows : tuning_.ragged_columns;
    for (int size = 0; size < last_size; ++size) {
      longest_[size] = sizes[size].longest;
      teams_[size] = sizes[size].team;
    }
    if (takes_one_thread(signature_, true)) {
      longest_.fill(INT64_MAX);
      teams_[0] = 1;
    } else if (carries(signature_, {}) && scans_past_its_row()) {
      longest_[last_size - 1] = INT64_MAX;
    }
    longest_[last_size] = INT64_MAX;
    // Fewer threads than this would write parts of sectors.
    if (teams_[0] > 1 && has_array_results(signature_)) teams_[0] *= 2;
    // Where most rows are tiny, even a small team would spend its time on finding them.
    stages_ = tuning_.gpu && schedule_ == Schedule::rows && can_stage(job_, job_.lead()) &&
              length_ / std::max<Count>(job_.ragged->rows, 1) <= longest_staged_mean;
    if (stages_) teams_[0] = 1;
  }

  /// The parts of a scan are counted from the row's length, so they would not cover more.
  [[nodiscard]] bool scans_past_its_row() const {
    const auto outgrows = [&](const std::vector<Extent>& core) {
      const auto ragged = ragged_room({.name = {}, .core = core}, job_.dimensions);
      return !core.empty() && (!ragged || ragged->scale != 1 || ragged->extra > 0);
    };
    const auto phase_outgrows = [&](const Signature::Phase& phase) {
      return phase.scans && outgrows({phase.extent});
    };
    return std::ranges::any_of(signature_.outputs(), outgrows, &Signature::Operand::core) ||
           std::ranges::any_of(signature_.phases, phase_outgrows);
  }

  /// The most rows that can be of this size.
  [[nodiscard]] Count capacity(int size) const {
    if (size == 0) return job_.ragged->rows;
    const Count shorter = longest_[size - 1];
    return shorter == longest_[size] ? 0 : std::min(job_.ragged->rows, length_ / (shorter + 1));
  }

  [[nodiscard]] Variant best_variant(int size) const {
    // Short rows have too few whole groups to make up for those that are cut short.
    const bool along_rows = schedule_ == Schedule::rows;
    const bool tries_wide =
        !spreads_ && needs_team(signature_) && (!along_rows || size > 0 || signature_.serial);
    Variant variant = fitted_variant(job_, schedule_, tries_wide, tuning_);
    variant.realigns = along_rows && tuning_.gpu && variant.lanes > 1 && can_realign(signature_);
    for (int i = 0; i < std::ssize(job_.operands); ++i)
      variant.operands[i].access = best_access(job_, variant, i, tuning_);
    if (tuning_.gpu && variant.operands[job_.lead()].access != Access::wide)
      variant = fitted_variant(job_, schedule_, false, tuning_);
    if (size == 0 && stages_) {
      variant = fitted_variant(job_, schedule_, false, tuning_);
      for (int i = 0; i < std::ssize(job_.operands); ++i) {
        if (can_stage(job_, i)) variant.operands[i].access = Access::staged;
      }
    }
    variant.spreads = spreads_;
    variant.groups = best_groups(signature_, variant, tuning_);
    // A team finds each row anew, so it must make up for that with more loads in flight.
    const bool is_long = tuning_.gpu && along_rows && size >= 2 && !carries(signature_, variant) &&
                         !signature_.has_loops;
    if (is_long && variant.groups * variant.lanes == 16) variant.groups *= 2;
    variant.splits = size == last_size;
    if (size < last_size) {
      variant.team = teams_[size];
      // Half of a row is enough to load at once.
      const Count round = Count{variant.team} * (along_rows ? variant.lanes : 1);
      variant.groups = static_cast<int>(
          std::min<Count>(variant.groups, floor_power_of_two(longest_[size] / round / 2)));
    }
    // The count of tiles is only a bound, unless they are all the rows in order.
    variant.strides = !tuning_.gpu || size > 0;
    variant.narrow = tuning_.gpu && has_narrow_rows(job_, variant);
    complete(variant, signature_, tuning_);
    if (is_long && passes(signature_, variant) == 1) variant.lookahead = 1;
    return variant;
  }

  [[nodiscard]] std::string describe_work(int size, Count team) const {
    if (size == last_size)
      return formatted("longer rows, in parts of {} for teams of {}", part_length_, team);
    if (longest_[size] < INT64_MAX)
      return formatted("rows of up to {}, each for a team of {}", longest_[size], team);
    return formatted("{} rows, each for a team of {}", size == 0 ? "all" : "longer", team);
  }

  void add_size(int size) {
    Choice choice{job_, best_variant(size), {}};
    const Count rows = capacity(size);
    take_offered(choice, resources_);
    Variant shaped = choice.variant;
    if (size < last_size && !stages_rows(shaped)) shaped.team = std::max(teams_[size], shaped.turn);
    Geometry shape =
        team_geometry(job_, shaped, resources_, max_threads_of(choice.variant, resources_));

    const Count block_slots = shape.block / shape.team;
    shape.tiles = divide_up(rows * shape.groups, block_slots);
    if (size == last_size) {
      const Count round =
          shape.team * shaped.groups * (shaped.schedule == Schedule::rows ? shaped.lanes : 1);
      part_length_ =
          round * (tuning_.gpu && carries(signature_, shaped) ? 1 : tuning_.rounds_in_a_part);
      shape.parts = (length_ / part_length_) + (2 * rows) + (rows * max_alignment / part_length_);
      const Count item_blocks = divide_up(shape.groups, block_slots);
      shape.tiles = item_blocks * shape.parts;
      add_scratch(job_, shaped, item_blocks, shape);
    }
    shape.work = describe_work(size, shape.team);
    const std::size_t first = plan_.launches.size();
    add_launches(choice, shape, states_, resources_, plan_);
    const ParameterLayout layout(signature_, true);
    for (Launch& launch : std::span(plan_.launches).subspan(first)) {
      launch.words[layout.row(RowWord::size)] = size;
      if (!launch.variant.strides || !tuning_.gpu || size == 0) continue;
      launch.grid = std::min(
          launch.grid, Count{resources_.device.processors} * tuning_.listed_blocks_per_processor);
    }
  }

  void add_sorting() {
    const Variant variant = sorting_variant(signature_);
    Job flat = job_;
    flat.axes.resize(1);
    flat.axes[0].extent = 1;
    Geometry shape = grouped_by_row(flat, 1);
    shape.block = std::min(tuning_.map_threads, max_threads_of(variant, resources_));
    shape.tiles =
        std::max<Count>(divide_up(job_.ragged->rows, Count{shape.block} * variant.groups), 1);
    shape.cost = static_cast<double>(job_.ragged->rows) * 16;
    shape.work = formatted("checks and sorts {} rows", job_.ragged->rows);
    add_launches({flat, variant, {}}, shape, states_, resources_, plan_);
    plan_.launches.back().first_cleared = 0;
    plan_.launches.back().cleared = Count{row_sizes} * word_bytes;
  }

  void add_words(Launch& launch) const {
    const ParameterLayout layout(signature_, true);
    const auto set = [&](RowWord word, Count value, int number = 0) {
      launch.words[layout.row(word) + number] = static_cast<std::uint64_t>(value);
    };
    const Job::Ragged& ragged = *job_.ragged;
    set(RowWord::offset_stride, ragged.offset_stride);
    set(RowWord::offset_bytes, ragged.offset_bytes);
    set(RowWord::rows, ragged.rows);
    set(RowWord::covered, ragged.covered);
    set(RowWord::shifts, job_.shifts_outputs() ? 1 : 0);
    set(RowWord::fewest, ragged.fewest);
    set(RowWord::part_length, part_length_);
    for (int size = 0; size < row_sizes; ++size) set(RowWord::longest, longest_[size], size);
    for (int i = 0; i < std::ssize(lists_); ++i) set(RowWord::list, lists_[i] - states_, i);
    for (int i = 0; i < std::ssize(job_.operands); ++i) {
      launch.words[layout.row_stride(i)] = job_.operands[i].row_stride;
      launch.words[layout.position_stride(i)] = job_.operands[i].position_stride;
    }
  }

  const Job& job_;
  const Signature& signature_;
  const Resources& resources_;
  const Tuning& tuning_;
  Plan& plan_;
  Count length_;
  bool spreads_;
  bool stages_ = false;  // The rows of the first size.
  Schedule schedule_ = Schedule::rows;
  std::array<Count, row_sizes> longest_{};
  std::array<int, last_size> teams_{};
  std::array<Count, row_sizes + 1> lists_{};
  Count states_ = 0;
  Count part_length_ = 1;
};

}  // namespace

void add_ragged_box(const Job& box, const Resources& resources, Plan& plan) {
  RaggedPlanner(box, resources, plan).add_all();
}

}  // namespace vecc::detail
