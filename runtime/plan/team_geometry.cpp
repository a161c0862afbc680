// Sizes the teams, blocks and parts of a team schedule.

#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/format.h>

#include "runtime/plan/team.hpp"

namespace vecc::detail {
namespace {

using Count = std::int64_t;

Count ceiling_power_of_two(Count value) {
  return static_cast<Count>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<Count>(value, 1, Count{1} << 62))));
}

class Shaper {
 public:
  Shaper(const Job& job, const Variant& variant, const Resources& resources, int max_threads)
      : job_(job),
        signature_(*job.signature),
        variant_(variant),
        device_(resources.device),
        tuning_(resources.tuning),
        max_threads_(max_threads),
        length_(row_length(job, variant, resources)),
        along_rows_(variant.schedule == Schedule::rows),
        item_lanes_(along_rows_ ? 1 : variant.lanes),
        per_thread_(Count{variant.groups} * (along_rows_ ? variant.lanes : 1)),
        shape_(grouped_by_row(job, item_lanes_)) {}

  Geometry run() {
    shape_.groups *= result_elements(job_, variant_).spread;
    shape_.block = std::min(tuning_.team_threads, max_threads_);
    shape_.cost = static_cast<double>(shape_.groups * item_lanes_) *
                  static_cast<double>(length_ + 8) * (signature_.cost + 1) *
                  (signature_.has_loops ? 16 : 1);
    if (stages_rows(variant_)) {
      shape_staged();
    } else if (along_rows_) {
      shape_rows();
    } else {
      shape_columns();
    }

    const bool tile_has_rounds = stages_rows(variant_) && !variant_.clustered;
    const Count item_blocks =
        divide_up(shape_.groups, tile_has_rounds ? shape_.staged : shape_.block / shape_.team);
    if (variant_.splits && !variant_.clustered) shape_.parts = parts_for(item_blocks);
    shape_.tiles = item_blocks * shape_.parts;
    shape_.work =
        fmt::format("{} {}, each for a team of {}", variant_.spreads ? shape_.groups : job_.items(),
                    variant_.spreads ? "elements" : "items", shape_.team);
    if (shape_.parts == 1) return shape_;

    Count state_values = 0;
    for (const Signature::Phase& phase : phases_of(signature_, variant_))
      state_values += std::ssize(phase.state);
    shape_.scratch_bytes =
        state_values * state_slot_bytes * item_lanes_ * shape_.groups * ((2 * shape_.parts) + 1);
    shape_.stages = variant_.clustered ? 1 : passes(signature_, variant_);
    shape_.tickets = variant_.clustered ? 0 : item_blocks * shape_.parts;
    shape_.work += fmt::format(" in each of {} parts", shape_.parts);
    return shape_;
  }

 private:
  /// Takes the variant's own size if it has one.
  void set_row_team(Count wanted, Count most) {
    const int exchange = exchange_bytes(signature_, variant_);
    if (exchange > portable_shared_bytes) most = std::min<Count>(most, warp_threads);
    shape_.team =
        variant_.team != any_team ? variant_.team : std::min(ceiling_power_of_two(wanted), most);
    shape_.block = std::max(shape_.block, static_cast<int>(shape_.team));
    shape_.shared_bytes = shape_.team > warp_threads || stages_rows(variant_) ? exchange : 0;
  }

  void shape_rows() {
    // Few rows should still fill the device, and a team should read whole sectors.
    const Count to_fill = std::min(divide_up(length_, per_thread_),
                                   divide_up(device_threads(device_), shape_.groups));
    // The larger the state, the more it costs to merge across a team.
    const Count rounds =
        Count{tuning_.row_rounds} * std::max(largest_state(signature_, variant_), 1);
    const Count to_coalesce =
        std::clamp<Count>(length_ / per_thread_, variant_.lanes > 1 ? 2 : 8, 8);
    set_row_team(std::max({divide_up(length_, per_thread_ * rounds), to_fill, to_coalesce}),
                 shape_.block);
  }

  void shape_staged() {
    std::vector<Count> sizes;
    Count row = 1;
    Count lane_bytes = 4;
    for (std::size_t i = 0; i < job_.operands.size(); ++i) {
      if (variant_.operands[i].access != Access::staged) continue;
      const int size = size_of(job_.operands[i].stored);
      sizes.push_back(variant_.clustered ? size : job_.axes[0].strides[i]);
      if (job_.axes[0].strides[i] <= row) continue;
      row = job_.axes[0].strides[i];
      lane_bytes = std::max(size * variant_.lanes, 4);
    }
    if (variant_.clustered) {
      shape_.parts = std::min<Count>(
          ceiling_power_of_two(divide_up(row, tuning_.staged_part_bytes)), max_cluster_blocks);
    }
    // Rows that are a multiple of 128 bytes apart share their banks, unless a team spans them.
    const Count against_conflicts = std::gcd(row, 128) / (lane_bytes * (lane_bytes > 4 ? 4 : 2));
    shape_.block = std::min(tuning_.staged_threads, max_threads_);
    // A team a little too small does less merging than one nearly twice too large.
    const bool merges_dearly = variant_.clustered || largest_state(signature_, variant_) > 2;
    const Count thread_bytes =
        Count{tuning_.staged_thread_bytes} * (merges_dearly && row > 256 ? 2 : 1);
    set_row_team(std::max(divide_up(row / shape_.parts, thread_bytes * 5 / 4), against_conflicts),
                 std::min(max_threads_, 512));

    if (variant_.clustered) {
      shape_.block = static_cast<int>(shape_.team);
      shape_.staged = divide_up(length_, shape_.parts * staging_chunk_bytes) * staging_chunk_bytes;
    } else {
      const Count slots = shape_.block / shape_.team;
      const Count to_spare = job_.items() / (slots * device_.processors * 8);
      shape_.staged =
          slots * std::clamp<Count>(std::min(thread_bytes * shape_.team / row, to_spare), 1, 16);
    }
    for (const Count size : sizes) {
      shape_.shared_bytes +=
          (divide_up(shape_.staged * size, staging_chunk_bytes) + 1) * staging_chunk_bytes;
    }
  }

  void shape_columns() {
    const Count thread_bytes =
        std::max(largest_state(signature_, variant_) * state_slot_bytes * variant_.lanes, 1);
    const Count threads = std::min<Count>(shape_.block, portable_shared_bytes / thread_bytes);
    Count fewest_slots = tuning_.column_slots;
    // Work that loops is bound by arithmetic, which one wave of threads keeps busy.
    const Count waves = signature_.has_loops ? 1 : tuning_.column_waves;
    Count wanted = std::min(divide_up(length_, per_thread_ * 4),
                            waves * device_threads(device_) / shape_.groups);
    if (const int lead = job_.lead();
        passes(signature_, variant_) > 1 && job_.axes[0].strides[lead] != 0 && tuning_.gpu) {
      // Narrower tiles are still in cache for the next pass. A slot's width stays a whole sector.
      const Count group_bytes = Count{variant_.lanes} * size_of(job_.operands[lead].stored);
      const Count cached = tuning_.column_block_bytes / (group_bytes * std::max<Count>(length_, 1));
      if (cached * group_bytes >= 8) {
        fewest_slots =
            std::min(fewest_slots, ceiling_power_of_two(std::max(cached, 64 / group_bytes)));
        wanted = threads / ceiling_power_of_two(std::max(cached, fewest_slots));
      }
    }
    shape_.team =
        std::max<Count>(1, std::min(wanted, threads / std::min(fewest_slots, shape_.groups)));
    if (variant_.team != any_team) shape_.team = variant_.team;
    if (shape_.team == 1) return;
    Count slots = std::min(threads / shape_.team, shape_.groups);
    if (slots < shape_.groups && slots > warp_threads) slots -= slots % warp_threads;
    shape_.block = static_cast<int>(slots * shape_.team);
    shape_.shared_bytes = shape_.block * thread_bytes;
  }

  /// How many blocks should share each block of items.
  [[nodiscard]] Count parts_for(Count item_blocks) const {
    const Count rounds = divide_up(length_, shape_.team * per_thread_);
    const Count processors = device_.processors;
    // Splitting several passes takes a launch for each, which only pays if the device would idle.
    if (passes(signature_, variant_) > 1 && item_blocks >= processors * (tuning_.gpu ? 8 : 1))
      return 1;
    if (signature_.has_loops && item_blocks >= processors * 2) return 1;
    const bool saves_columns = tuning_.gpu && !along_rows_ && shape_.groups > 8;
    Count most =
        processors *
        (saves_columns ? tuning_.column_blocks_per_processor : tuning_.blocks_per_processor) /
        item_blocks;
    // One or two waves would leave much of the device idle in the last.
    if (saves_columns && most <= 1 && item_blocks < processors * 16)
      most = divide_up(processors * 16, item_blocks);
    if (tuning_.gpu) {
      // Beyond one wave, a part must be long enough to pay for its ticket.
      const Count one_wave = processors * 2 / item_blocks;
      const Count shortest = Count{tuning_.part_rounds} * largest_state(signature_, variant_);
      most = std::min(most,
                      std::max(rounds > 2 ? one_wave : 1, rounds / std::max<Count>(shortest, 1)));
    } else {
      most = static_cast<Count>(std::min(static_cast<double>(most),
                                         shape_.cost / static_cast<double>(tuning_.cpu_task_cost)));
    }
    return most <= 1 || rounds <= 1 ? 1 : divide_up(rounds, divide_up(rounds, most));
  }

  const Job& job_;
  const Signature& signature_;
  const Variant& variant_;
  const DeviceProperties& device_;
  const Tuning& tuning_;
  int max_threads_;
  Count length_;
  bool along_rows_;
  int item_lanes_;
  Count per_thread_;  // Positions in one round of a thread's loop.
  Geometry shape_;
};

}  // namespace

Geometry team_geometry(const Job& job, const Variant& variant, const Resources& resources,
                       int max_threads) {
  return Shaper(job, variant, resources, max_threads).run();
}

}  // namespace vecc::detail
