#include "runtime/interface/variant.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace vecc::detail {
namespace {

bool any_has_core(std::span<const Signature::Operand> operands) {
  return std::ranges::any_of(operands, [](const auto& operand) { return !operand.core.empty(); });
}

}  // namespace

const char* name_of(Schedule schedule) {
  constexpr std::array names{"map", "transposed", "rows", "columns"};
  return names.at(static_cast<std::size_t>(schedule));
}

const char* name_of(Access access) {
  constexpr std::array names{"strided", "wide", "value", "repeat", "staged", "dynamic"};
  return names.at(static_cast<std::size_t>(access));
}

std::string to_string(const Variant& variant) {
  std::vector<std::string> operands;
  operands.reserve(variant.operands.size());
  for (const Variant::Operand& operand : variant.operands) {
    operands.push_back(fmt::format("{} {}{}", name_of(operand.access), name_of(operand.stored),
                                   operand.packed ? " packed" : ""));
  }
  std::string text = fmt::format("{}, {} x {} elements a thread, ", name_of(variant.schedule),
                                 variant.groups, variant.lanes);
  text += variant.rank == any_rank ? "any rank" : fmt::format("rank {}", variant.rank);
  if (variant.crosses_rows) text += ", across rows";
  if (variant.strides) text += ", grid-stride";
  if (variant.splits) text += ", split";
  for (std::size_t i = 0; i < variant.dimensions.size(); ++i) {
    if (variant.dimensions[i] == any_length) continue;
    text += fmt::format(", dimension {} = {}", i, variant.dimensions[i]);
  }
  return fmt::format("{} ({})", text, fmt::join(operands, ", "));
}

bool needs_team(const Signature& signature) {
  return !signature.phases.empty() || has_array_results(signature);
}

bool has_array_results(const Signature& signature) { return any_has_core(signature.outputs()); }

bool has_core_operands(const Signature& signature) { return any_has_core(signature.operands); }

}  // namespace vecc::detail
