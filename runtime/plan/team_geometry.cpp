// Sizes the teams, blocks and parts of a team schedule.

#include <algorithm>
#include <numeric>

#include "runtime/interface/text.hpp"
#include "runtime/plan/team.hpp"

namespace vecc::detail {
namespace {

using Count = std::int64_t;

/// The same on every GPU since sm_50.
constexpr int processor_registers = 65'536;

class Shaper {
 public:
  Shaper(const Job& job, const Variant& variant, const Resources& resources, int max_threads)
      : job_(job),
        signature_(*job.signature),
        variant_(variant),
        resources_(resources),
        device_(resources.device),
        tuning_(resources.tuning),
        max_threads_(max_threads),
        length_(row_length(job, variant, resources)),
        along_rows_(variant.schedule == Schedule::rows),
        carries_(carries(signature_, variant)),
        item_lanes_(along_rows_ ? 1 : variant.lanes),
        per_thread_(Count{variant.groups} * (along_rows_ ? variant.lanes : 1)),
        shape_(grouped_by_row(job, item_lanes_)) {}

  Geometry run() {
    shape_.groups *= std::max<Count>(result_elements(job_, variant_).spread, 1);
    shape_.block = std::min(tuning_.team_threads, max_threads_);
    const double by_position = static_cast<double>(shape_.groups * item_lanes_) *
                               static_cast<double>(length_ + 8) * (signature_.cost + 1);
    shape_.cost = signature_.has_loops ? loop_cost(job_).value_or(16 * by_position) : by_position;
    if (stages_rows(variant_)) {
      job_.ragged ? shape_staged_ragged() : shape_staged();
    } else if (signature_.serial) {
      shape_serial();
    } else if (carries_) {
      along_rows_ ? shape_scanned_rows() : shape_scanned_columns();
    } else if (variant_.role == Role::writes) {
      shape_writes();
    } else if (stages_columns(variant_)) {
      shape_staged_columns(job_, variant_, resources_, shape_);
    } else if (along_rows_) {
      shape_rows();
    } else {
      shape_columns();
    }

    const bool tile_has_rounds = stages_rows(variant_) && !variant_.clustered && !variant_.ragged;
    const Count item_blocks =
        divide_up(shape_.groups, tile_has_rounds ? shape_.staged : shape_.block / shape_.team);
    if (variant_.splits && !variant_.clustered && !variant_.ragged) {
      if (carries_) {
        shape_.parts = running_parts(item_blocks);
      } else if (variant_.role != Role::writes) {
        shape_.parts = parts_for(item_blocks);
      }
    }
    shape_.tiles = item_blocks * shape_.parts;
    shape_.work =
        formatted("{} {}, each for a team of {}", variant_.spreads ? shape_.groups : job_.items(),
                  variant_.spreads ? "elements" : "items", shape_.team);
    if (shape_.parts == 1 && variant_.role != Role::reduces && !job_.ranges && !variant_.one_round)
      return shape_;
    if (shape_.parts > 1) shape_.work += formatted(" in each of {} parts", shape_.parts);
    if (!variant_.clustered) add_scratch(job_, variant_, item_blocks, shape_);
    return shape_;
  }

 private:
  /// Takes the variant's own size if it has one.
  void set_row_team(Count wanted, Count most) {
    const int exchange = exchange_bytes(signature_, variant_);
    if (exchange > portable_shared_bytes) most = std::min<Count>(most, warp_threads);
    shape_.team =
        variant_.team != any_team ? variant_.team : std::min(ceiling_power_of_two(wanted), most);
    if (signature_.serial) shape_.team = 1;
    // The rounds of a scan have barriers, and two rows may differ in their number.
    if (carries_ && shape_.team > warp_threads) shape_.block = static_cast<int>(shape_.team);
    shape_.block = std::max(shape_.block, static_cast<int>(shape_.team));
    shape_.shared_bytes = shape_.team > warp_threads || stages_rows(variant_) ? exchange : 0;
  }

  /// Few items get small blocks, so that they still spread over the processors.
  void shape_serial() {
    while (shape_.block > warp_threads &&
           shape_.groups < Count{4} * shape_.block * device_.processors)
      shape_.block /= 2;
  }

  void shape_scanned_rows() {
    // Warps that fill the device by themselves need no barriers.
    const bool has_many = shape_.groups * warp_threads >= 2 * device_threads(device_);
    set_row_team(std::max<Count>(divide_up(length_, per_thread_), variant_.turn),
                 has_many ? std::min(warp_threads, shape_.block) : shape_.block);
  }

  void shape_scanned_columns() {
    // Narrow tiles are tall, so fewer parts look back. But tiles should not meet within a sector.
    const bool is_wide = shape_.groups >= Count{32} * tuning_.running_slots;
    const Count wanted = Count{tuning_.running_slots} * (is_wide ? 4 : 1);
    const bool takes_rows = variant_.lanes == 1 && shape_.groups <= tuning_.column_slots;
    const Count slots = takes_rows
                            ? shape_.groups
                            : std::min(shape_.groups, wanted * (variant_.lanes == 1 ? 2 : 1));
    const bool has_many = shape_.groups >= device_threads(device_) / 4;
    const Count threads = std::min<Count>(shape_.block, portable_shared_bytes / member_bytes());
    shape_.team =
        has_many ? 1
                 : std::max<Count>(std::min(divide_up(length_, per_thread_), threads / slots), 1);
    if (variant_.team != any_team) shape_.team = variant_.team;
    if (shape_.team == 1) return;
    shape_.block = static_cast<int>(std::min(threads / shape_.team, shape_.groups) * shape_.team);
    shape_.shared_bytes = shape_.block * member_bytes();
  }

  /// On a GPU a part is one round, which stays in registers until the earlier parts are known.
  /// A CPU reads its part twice, the second time from its cache.
  [[nodiscard]] Count running_parts(Count item_blocks) const {
    const bool has_many =
        item_blocks >= Count{device_.processors} * tuning_.running_blocks_per_processor;
    if (signature_.serial || (has_many && !variant_.one_round)) return 1;
    const Count rounds = divide_up(length_ + (variant_.realigns ? variant_.lanes - 1 : 0),
                                   shape_.team * per_thread_);
    if (tuning_.gpu) return rounds <= (variant_.one_round ? 1 : 2) ? 1 : rounds;
    return std::max<Count>(rounds / tuning_.rounds_in_a_part, 1);
  }

  /// Of shared memory, for a member of a team of columns.
  [[nodiscard]] Count member_bytes() const {
    return std::max(largest_state(signature_, variant_) * state_slot_bytes * variant_.lanes, 1);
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
    Count thread_bytes = tuning_.staged_thread_bytes;
    const bool is_heavy = has_large_state(signature_, variant_);
    if (variant_.clustered || (is_heavy && row > 256)) thread_bytes *= 2;
    if (is_heavy && passes(signature_, variant_) == 1 && variant_.lanes < 8) thread_bytes *= 2;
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

  /// A tile has room for rows of twice the mean length.
  void shape_staged_ragged() {
    shape_.block = std::min(tuning_.staged_threads, max_threads_);
    Count position_bytes = 0;
    for (const Variant::Operand& operand : variant_.operands) {
      if (operand.access != Access::staged) continue;
      position_bytes += size_of(operand.stored);
      shape_.shared_bytes += Count{2} * staging_chunk_bytes;
    }
    const Count mean = divide_up(job_.dimensions[0], std::max<Count>(job_.ragged->rows, 1));
    shape_.staged = std::min(2 * mean * shape_.block,
                             (portable_shared_bytes - shape_.shared_bytes) / position_bytes);
    shape_.shared_bytes += shape_.staged * position_bytes;
  }

  /// As for a map: short tiles, in the order of memory.
  void shape_writes() {
    if (along_rows_) {
      shape_.team = shape_.block;
    } else {
      const Count across = shape_.extents[0];
      const Count slots = across <= shape_.block ? across : tuning_.column_slots;
      // Where rows follow each other, a round should end on a sector.
      const Count row_bytes = across * variant_.lanes * size_of(job_.operands.back().stored);
      const Count granule = 32 / std::gcd<Count>(row_bytes, 32);
      shape_.team = std::max<Count>(shape_.block / slots, 1);
      if (slots == across && granule * slots <= max_threads_)
        shape_.team = std::max(shape_.team / granule, Count{1}) * granule;
      if (variant_.team != any_team) shape_.team = variant_.team;
      shape_.block = static_cast<int>(slots * shape_.team);
    }
    shape_.parts =
        divide_up(length_, shape_.team * per_thread_ * (along_rows_ || variant_.lanes > 1 ? 1 : 2));
  }

  void shape_columns() {
    const Count threads = std::min<Count>(shape_.block, portable_shared_bytes / member_bytes());
    Count fewest_slots = tuning_.column_slots;
    // Work that loops is bound by arithmetic, which one wave of threads keeps busy.
    const Count waves = signature_.has_loops ? 1 : tuning_.column_waves;
    const Count wanted = std::min(divide_up(length_, per_thread_ * 4),
                                  waves * device_threads(device_) / shape_.groups);
    // A block that takes one row of items reads adjacent memory.
    if (job_.rank() > 1 && shape_.extents[0] * variant_.lanes >= warp_threads)
      fewest_slots = std::min(fewest_slots, shape_.extents[0]);
    shape_.team =
        std::max<Count>(1, std::min(wanted, threads / std::min(fewest_slots, shape_.groups)));
    if (fewest_slots == tuning_.column_slots && shape_.groups > fewest_slots)
      shape_.team = floor_power_of_two(shape_.team);
    if (variant_.team != any_team) shape_.team = variant_.team;
    if (shape_.team == 1) return;
    Count slots = std::min(threads / shape_.team, shape_.groups);
    if (fewest_slots == shape_.extents[0] && slots >= fewest_slots) {
      slots -= slots % fewest_slots;
    } else if (slots < shape_.groups && slots > warp_threads) {
      slots -= slots % warp_threads;
    }
    shape_.block = static_cast<int>(slots * shape_.team);
    shape_.shared_bytes = shape_.block * member_bytes();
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
    Count blocks =
        saves_columns ? tuning_.column_blocks_per_processor : tuning_.blocks_per_processor;
    if (tuning_.gpu && writes_bands(signature_, variant_))
      blocks = tuning_.band_blocks_per_processor;
    Count most = processors * blocks / item_blocks;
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
    if (most <= 1 || rounds <= 1) return 1;
    const auto even = [&](Count parts) { return divide_up(rounds, divide_up(rounds, parts)); };
    if (!tuning_.gpu || variant_.registers == 0) return even(most);

    // In a last wave that is far from full, too few loads are in flight.
    const Count warps = divide_up(shape_.block, warp_threads) * warp_threads;
    const Count wave =
        processors * std::max<Count>(std::min<Count>(device_.max_processor_threads,
                                                     processor_registers / variant_.registers) /
                                         warps,
                                     1);
    const Count waves = divide_up(most * item_blocks, wave);
    const auto filled = [&](Count parts) {
      const Count tiles = parts * item_blocks;
      return static_cast<double>(tiles) / static_cast<double>(divide_up(tiles, wave) * wave);
    };
    Count best = even(most);
    for (Count tried = std::max<Count>(waves - 1, 1);
         waves > 1 && tried <= waves + 2 && filled(best) < 0.93; ++tried) {
      const Count parts = even(std::max<Count>(tried * wave / item_blocks, 2));
      if (filled(parts) > filled(best)) best = parts;
    }
    return best;
  }

  const Job& job_;
  const Signature& signature_;
  const Variant& variant_;
  const Resources& resources_;
  const DeviceProperties& device_;
  const Tuning& tuning_;
  int max_threads_;
  Count length_;
  bool along_rows_;
  bool carries_;
  int item_lanes_;
  Count per_thread_;  // Positions in one round of a thread's loop.
  Geometry shape_;
};

}  // namespace

void add_scratch(const Job& job, const Variant& variant, Count item_blocks, Geometry& shape) {
  const Signature& signature = *job.signature;
  const Count items = shape.groups * (variant.schedule == Schedule::rows ? 1 : variant.lanes);
  // A kernel that only writes has no phases, but starts with what they handed over.
  const bool only_writes = variant.role == Role::writes;
  const Count slot_bytes =
      state_values(signature, only_writes ? Variant{} : variant) * state_slot_bytes * items;
  if (!only_writes) {
    shape.handover = slot_bytes * ((2 * shape.parts) + 1);
    shape.stages = shape.parts == 1 ? 1 : std::max(passes(signature, variant), 1);
    if (job.ranges) shape.stages = static_cast<int>(phases_of(signature, variant).size()) + 1;
    shape.tickets = slot_bytes == 0 ? 0 : item_blocks * shape.parts;
  }
  shape.scratch_bytes = shape.handover + (variant.role != Role::both ? slot_bytes : 0);
  if (!carries(signature, variant)) return;
  const Count values = std::ssize(signature.running) * items;
  shape.running = shape.scratch_bytes + (values * state_slot_bytes);
  if (shape.parts > 1 || variant.one_round)
    shape.cleared = tile_counter_bytes + (values * told_value_bytes * shape.parts);
  shape.scratch_bytes = shape.running + shape.cleared;
}

Geometry team_geometry(const Job& job, const Variant& variant, const Resources& resources,
                       int max_threads) {
  return Shaper(job, variant, resources, max_threads).run();
}

}  // namespace vecc::detail
