#include "runtime/interface/standard_variants.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace vecc::detail {
namespace {

constexpr int most_coordinates = 8;

class Collector {
 public:
  Collector(const Signature& signature, const Tuning& tuning)
      : signature_(signature), tuning_(tuning) {}

  std::vector<Variant> collect() && {
    if (needs_team(signature_)) {
      add_teams();
    } else {
      add_maps();
    }
    if (obstacle_to_offsets(signature_).empty()) add_ragged();
    return std::move(variants_);
  }

 private:
  void add(Variant variant, bool wide) { keep(shaped(std::move(variant), wide)); }

  void keep(Variant variant) {
    if (variant.groups > 0 && !std::ranges::contains(variants_, variant))
      variants_.push_back(std::move(variant));
  }

  [[nodiscard]] Variant shaped(Variant variant, bool wide) const {
    variant.lanes = wide ? widest_lanes(signature_, variant, tuning_) : 1;
    variant.groups = best_groups(signature_, variant, tuning_);
    return completed(std::move(variant));
  }

  [[nodiscard]] Variant completed(Variant variant) const {
    if (takes_one_thread(signature_, variant.ragged)) {
      variant.team = 1;
      variant.splits &= !variant.ragged;
    }
    complete(variant, signature_, tuning_);
    variant.ranges = variant.splits && !variant.clustered && !variant.ragged;
    variant.strides = !tuning_.gpu || variants_.empty() || variant.ragged;
    return variant;
  }

  /// Beside a general variant with one lane, another can be sure of its rows.
  [[nodiscard]] Variant with_rows(Schedule schedule, Access access) const {
    Variant variant = general_variant(signature_, schedule);
    for (std::size_t i = 0; i < variant.operands.size(); ++i) {
      if (!signature_.operands[i].core.empty()) variant.operands[i].access = access;
    }
    return variant;
  }

  /// Whether the rows that are wide all have groups of 16 bytes, and so can start anywhere alike.
  [[nodiscard]] bool realigns(const Variant& wide) const {
    const int lanes = widest_lanes(signature_, wide, tuning_);
    const auto suits = [&](int i) {
      const Signature::Operand& operand = signature_.operands[i];
      return wide.operands[i].access != Access::wide ||
             (operand.core.size() == 1 && size_of(operand.type) * lanes == tuning_.vector_bytes);
    };
    return wide.schedule == Schedule::rows && lanes > 1 && can_realign(signature_) &&
           std::ranges::contains(wide.operands, Access::wide, &Variant::Operand::access) &&
           std::ranges::all_of(std::views::iota(0, static_cast<int>(wide.operands.size())), suits);
  }

  void add_teams() {
    if (!must_spread(signature_)) {
      for (const Schedule schedule : {Schedule::rows, Schedule::columns}) {
        add(general_variant(signature_, schedule), !tuning_.gpu);
        Variant wide = with_rows(schedule, Access::wide);
        wide.whole_groups = schedule == Schedule::columns;
        wide.realigns = realigns(wide);
        if (!tuning_.gpu ||
            (widest_lanes(signature_, wide, tuning_) == 1 && !writes_planes(signature_, wide)))
          continue;
        add(wide, true);
        wide.one_round = carries(signature_, wide) && !signature_.serial;
        add(wide, true);
        if (schedule == Schedule::rows && !carries(signature_, wide)) add_long_rows(wide);
      }
    }
    if (!signature_.element_axes.empty()) {
      for (const Schedule schedule : {Schedule::columns, Schedule::rows}) {
        Variant spread = general_variant(signature_, schedule);
        spread.spreads = true;
        add(spread, false);
      }
    }
    if (!tuning_.gpu || must_spread(signature_)) return;
    for (const bool first_alone : {false, true}) add_staged_rows(first_alone);
    if (!signature_.running.empty() || !has_known_phases(signature_)) return;
    for (const Signature::Phase& phase : signature_.phases) add_pairwise(phase.extent);
  }

  /// For items that all share the inputs along `walked`, as points do the centres that they search.
  void add_pairwise(const Extent& walked) {
    Variant variant = general_variant(signature_, Schedule::columns);
    variant.rank = 1;
    variant.narrow = true;
    std::set<std::int64_t> own_dimensions;
    for (int i = 0; i < signature_.input_count; ++i) {
      const Signature::Operand& input = signature_.operands[i];
      if (input.core.empty()) continue;
      const bool common = std::ranges::contains(input.core, walked);
      variant.operands[i] = {common ? Access::repeat : Access::strided, input.type, true, common};
      for (const Extent& extent : input.core) {
        const Extent::Term& term = extent.terms[0];
        if (!common && term.kind == Extent::Kind::dimension) own_dimensions.insert(term.value);
      }
    }
    const auto inputs = std::span(variant.operands).first(signature_.inputs().size());
    if (!has_common_rows(variant) || std::ranges::all_of(inputs, &Variant::Operand::common) ||
        own_dimensions.size() > 1)
      return;
    // An item stays in registers only if its length is compiled in.
    for (int length = 2; length <= most_coordinates; ++length) {
      for (const std::int64_t dimension : own_dimensions) variant.dimensions[dimension] = length;
      shape_pairwise(variant, signature_, tuning_);
      keep(completed(variant));
    }
  }

  /// For aligned rows that each fill a block, as a whole array or image does. What is known is
  /// compiled in.
  void add_long_rows(Variant variant) {
    if (signature_.has_loops ||
        (has_array_results(signature_) && !writes_bands(signature_, shaped(variant, true))))
      return;
    variant.rank = 1;
    variant.team = tuning_.team_threads;
    variant.narrow = true;
    variant.realigns = false;
    variant = shaped(variant, true);
    variant.ranges = false;  // Those can take a general kernel.
    keep(variant);
  }

  /// With `first_alone`, later inputs may be one row for all items, as weights are.
  void add_staged_rows(bool first_alone) {
    Variant staged = with_rows(Schedule::rows, Access::staged);
    bool is_first = true;
    for (Variant::Operand& input : staged.operands | std::views::take(signature_.input_count)) {
      if (input.access == Access::staged && !std::exchange(is_first, false) && first_alone)
        input.access = Access::wide;
    }
    staged.rank = 1;
    staged.splits = false;
    for (Variant::Operand& operand : staged.operands)
      operand.packed = operand.access == Access::staged;
    staged.narrow = true;
    if (!stages_rows(staged)) return;
    add(staged, true);
    add(staged, false);
    Variant short_rows = staged;
    short_rows.team = 1;
    add(short_rows, false);
    if (signature_.serial) return;
    // A large team writes whole cache lines by itself.
    for (Variant::Operand& output : staged.operands | std::views::drop(signature_.input_count)) {
      if (output.access == Access::staged) output.access = Access::wide;
    }
    if (stages_rows(staged)) add(staged, true);
    staged.splits = staged.clustered = true;
    const auto suits_a_cluster = [&](int input) {
      return signature_.operands[input].core.empty() || splits_with_its_row(signature_, input);
    };
    if (tuning_.clusters && stages_rows(staged) && passes(signature_, staged) > 1 &&
        signature_.running.empty() &&
        std::ranges::all_of(std::views::iota(0, signature_.input_count), suits_a_cluster))
      add(staged, true);
  }

  void add_maps() {
    const Variant general = general_variant(signature_, Schedule::map);
    add(general, true);
    Variant flat = general;
    flat.rank = 1;
    add(flat, true);
    if (has_core_operands(signature_)) {
      for (int input = 0; input < signature_.input_count; ++input) {
        if (can_interleave(signature_, flat, input))
          flat.operands[input] = {Access::interleaved, flat.operands[input].stored, true};
      }
      add(flat, true);
      return add_tables(flat);
    }
    if (tuning_.gpu && signature_.cost > costliest_light_body) {
      // A heavy body has no registers or instructions to spare for choosing its accesses.
      for (Variant::Operand& operand : flat.operands) operand.access = Access::wide;
      add(flat, true);
    }
    Variant crossing = general;
    crossing.crosses_rows = true;
    if (variants_.front().lanes > 1) add(crossing, true);
    if (tuning_.gpu) add(general_variant(signature_, Schedule::transposed), false);
  }

  /// For numbers that are looked up in arrays which all of them share.
  void add_tables(Variant variant) {
    const auto is_scalar = [](const Signature::Operand& input) { return input.core.empty(); };
    if (!tuning_.gpu || std::ranges::none_of(signature_.inputs(), is_scalar)) return;
    for (int i = 0; i < signature_.input_count; ++i) {
      const Signature::Operand& input = signature_.operands[i];
      if (!is_scalar(input)) variant.operands[i] = {Access::repeat, input.type, true};
    }
    add(variant, true);
  }

  void add_ragged() {
    variants_.push_back(sorting_variant(signature_));
    const auto general = [&](Schedule schedule) {
      Variant variant = general_variant(signature_, schedule);
      variant.ragged = true;
      variant.spreads = spreads_when_ragged(signature_);
      return variant;
    };
    if (spreads_when_ragged(signature_)) return add(general(Schedule::columns), false);
    Variant rows = general(Schedule::rows);
    add(rows, !tuning_.gpu && needs_team(signature_));
    if (!tuning_.gpu || !needs_team(signature_)) return;
    add(general(Schedule::columns), false);
    for (std::size_t i = 0; i < rows.operands.size(); ++i) {
      if (is_ragged(signature_.operands[i])) rows.operands[i].access = Access::wide;
    }
    rows.realigns = realigns(rows);
    if (rows.realigns && widest_lanes(signature_, rows, tuning_) > 1) add(rows, true);
    Variant staged = general(Schedule::rows);
    staged.rank = staged.team = 1;
    staged.splits = false;
    for (std::size_t i = 0; i < staged.operands.size(); ++i) {
      const std::vector<Extent>& core = signature_.operands[i].core;
      if (core.size() == 1 && core[0].terms.size() == 1 && uses_first_dimension(core[0]))
        staged.operands[i] = {Access::staged, signature_.operands[i].type, true};
    }
    if (stages_rows(staged)) add(staged, false);
  }

  const Signature& signature_;
  const Tuning& tuning_;
  std::vector<Variant> variants_;
};

}  // namespace

std::vector<Variant> standard_variants(const Signature& signature, const Tuning& tuning) {
  return Collector(signature, tuning).collect();
}

}  // namespace vecc::detail
