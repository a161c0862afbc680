#include "runtime/interface/variant.hpp"

#include <algorithm>
#include <array>

#include "runtime/interface/parameters.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

bool only_writes_rows(const Signature& signature, const Variant& variant) {
  return variant.schedule == Schedule::rows && signature.phases.empty() &&
         signature.running.empty();
}

bool any_has_core(std::span<const Signature::Operand> operands) {
  return std::ranges::any_of(operands, [](const auto& operand) { return !operand.core.empty(); });
}

bool any_is_staged(const Variant& variant) {
  return std::ranges::contains(variant.operands, Access::staged, &Variant::Operand::access);
}

}  // namespace

const char* name_of(Schedule schedule) {
  constexpr std::array names{"map", "transposed", "rows", "columns", "sorting"};
  return names.at(static_cast<std::size_t>(schedule));
}

const char* name_of(Access access) {
  constexpr std::array names{"strided", "wide",    "value",      "repeat",
                             "staged",  "dynamic", "interleaved"};
  return names.at(static_cast<std::size_t>(access));
}

std::string to_string(const Variant& variant) {
  std::vector<std::string> operands;
  operands.reserve(variant.operands.size());
  for (const Variant::Operand& operand : variant.operands) {
    operands.push_back(formatted("{} {}{}{}", name_of(operand.access), name_of(operand.stored),
                                 operand.packed ? " packed" : "", operand.common ? " common" : ""));
  }
  std::string text = formatted("{}, {} x {} elements a thread, ", name_of(variant.schedule),
                               variant.groups, variant.lanes);
  text += variant.rank == any_rank ? "any rank" : formatted("rank {}", variant.rank);
  if (variant.crosses_rows) text += ", across rows";
  if (variant.strides) text += ", grid-stride";
  if (variant.splits) text += variant.clustered ? ", clusters" : ", split";
  if (variant.whole_groups) text += ", whole groups";
  if (variant.realigns) text += ", realigned";
  if (variant.registers > 0) text += formatted(", {} registers", variant.registers);
  if (variant.spreads) text += ", spread over the result";
  if (variant.team != any_team) text += formatted(", teams of {}", variant.team);
  if (variant.role != Role::both)
    text += variant.role == Role::reduces ? ", reducing" : ", writing";
  if (variant.slots > 0) text += formatted(", {} a block", variant.slots);
  if (variant.chunk > 0) text += formatted(", {}-byte copies", variant.chunk);
  if (variant.ragged) text += ", ragged";
  if (variant.one_round) text += ", a round a part";
  if (variant.turn > 1) text += formatted(", turned among {}", variant.turn);
  if (variant.ranges) text += ", in ranges";
  if (variant.clocked) text += ", clocked";
  if (variant.narrow) text += ", 32-bit positions";
  if (variant.lookahead > 0) text += formatted(", lookahead {}", variant.lookahead);
  for (std::size_t i = 0; i < variant.dimensions.size(); ++i) {
    if (variant.dimensions[i] == any_length) continue;
    text += formatted(", dimension {} = {}", i, variant.dimensions[i]);
  }
  return formatted("{} ({})", text, joined(operands, ", "));
}

bool stages_rows(const Variant& variant) {
  return variant.schedule == Schedule::rows && any_is_staged(variant);
}

bool stages_columns(const Variant& variant) {
  return variant.schedule == Schedule::columns && any_is_staged(variant);
}

bool has_common_rows(const Variant& variant) {
  return std::ranges::any_of(variant.operands, &Variant::Operand::common);
}

bool splits_with_its_row(const Signature& signature, int operand) {
  const Signature::Operand& array = signature.operands[operand];
  const auto has_its_extent = [&](const Signature::Phase& phase) {
    return phase.extent == array.core[0];
  };
  const auto has_its_core = [&](const auto& output) {
    return output.core.empty() || output.core == array.core;
  };
  return !array.gathered && !signature.has_loops && array.core.size() == 1 &&
         std::ranges::all_of(signature.phases, has_its_extent) &&
         std::ranges::all_of(signature.outputs(), has_its_core);
}

std::vector<Signature::Phase> phases_of(const Signature& signature, const Variant& variant) {
  if (variant.role == Role::writes) return {};
  std::vector<Signature::Phase> phases = signature.phases;
  if (variant.spreads)
    phases.insert(phases.end(), signature.element_phases.begin(), signature.element_phases.end());
  return phases;
}

bool walks_results(const Signature& signature, const Variant& variant) {
  if (variant.role == Role::reduces) return false;
  const std::size_t spread = variant.spreads ? signature.element_axes.size() : 0;
  return std::ranges::any_of(signature.outputs(),
                             [&](const auto& output) { return output.core.size() > spread; });
}

bool is_stencil(const Signature& signature, const Variant& variant) {
  return only_writes_rows(signature, variant) && variant.lanes == 1 &&
         std::ranges::any_of(signature.inputs(), &Signature::Operand::gathered);
}

bool writes_planes(const Signature& signature, const Variant& variant) {
  return only_writes_rows(signature, variant) && !variant.spreads &&
         std::ranges::none_of(signature.outputs(),
                              [](const auto& output) { return output.core.size() == 1; });
}

bool writes_bands(const Signature& signature, const Variant& variant) {
  return is_stencil(signature, variant) && writes_planes(signature, variant) && variant.groups > 1;
}

bool carries(const Signature& signature, const Variant& variant) {
  return !signature.running.empty() && variant.role != Role::reduces;
}

bool must_spread(const Signature& signature) {
  return !signature.running.empty() && !signature.element_axes.empty();
}

bool spreads_when_ragged(const Signature& signature) {
  const auto is_ragged = [&](int axis) {
    return std::ranges::any_of(signature.outputs(), [&](const Signature::Operand& output) {
      return axis < std::ssize(output.core) && uses_first_dimension(output.core[axis]);
    });
  };
  return !signature.element_axes.empty() && std::ranges::none_of(signature.element_axes, is_ragged);
}

bool takes_one_thread(const Signature& signature, bool ragged) {
  // Rows with different numbers of lines to scan could not shuffle together.
  const bool has_own_lines = must_spread(signature) && !spreads_when_ragged(signature);
  return signature.serial || (ragged && (!needs_team(signature) || has_own_lines));
}

int passes(const Signature& signature, const Variant& variant) {
  return static_cast<int>(phases_of(signature, variant).size()) +
         (walks_results(signature, variant) ? 1 : 0);
}

int largest_state(const Signature& signature, const Variant& variant) {
  std::size_t most = carries(signature, variant) ? signature.running.size() : 0;
  for (const Signature::Phase& phase : phases_of(signature, variant))
    most = std::max(most, phase.state.size());
  return static_cast<int>(most);
}

int state_values(const Signature& signature, const Variant& variant) {
  std::size_t count = 0;
  for (const Signature::Phase& phase : phases_of(signature, variant)) count += phase.state.size();
  return static_cast<int>(count);
}

std::optional<std::int64_t> fixed_extent(const Signature& signature, const Variant& variant,
                                         int operand, int axis) {
  const Extent& extent = signature.operands[operand].core[axis];
  const bool open = std::ranges::any_of(extent.terms, [&](const Extent::Term& term) {
    return term.kind == Extent::Kind::dimension && variant.dimensions[term.value] == any_length;
  });
  return open ? std::nullopt : extent.evaluate(variant.dimensions);
}

bool can_interleave(const Signature& signature, const Variant& variant, int operand) {
  constexpr std::int64_t longest = 8;
  if (variant.schedule != Schedule::map || signature.operands[operand].core.size() != 1)
    return false;
  const std::int64_t length = fixed_extent(signature, variant, operand, 0).value_or(0);
  return length >= 2 && length <= longest;
}

bool needs_team(const Signature& signature) {
  return !signature.phases.empty() || has_array_results(signature);
}

bool has_array_results(const Signature& signature) { return any_has_core(signature.outputs()); }

bool has_core_operands(const Signature& signature) { return any_has_core(signature.operands); }

std::string obstacle_to_offsets(const Signature& signature) {
  // A step may walk the rows without reading an array that has them.
  const bool is_step = !signature.arrays.empty();
  if (signature.dimensions.empty() ||
      (!is_step && std::ranges::none_of(signature.inputs(), is_ragged)))
    return "offsets cut the first dimension of array parameters, such as n in 'x: f32[n]'";
  if (signature.dimensions[0].input >= 0)
    return "offsets cannot cut '" + signature.dimensions[0].name + "', which is given as a number";
  if (ParameterLayout(signature, true).rank_capacity() < 2)
    return "it has too many core axes in all to take offsets";
  return {};
}

}  // namespace vecc::detail
