#include "runtime/interface/manifest.hpp"

#include <algorithm>
#include <bit>

#include <nlohmann/json.hpp>
#include <vecc/error.hpp>

#include "runtime/interface/parameters.hpp"
#include "runtime/interface/text.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): the JSON library finds these by their arguments.
namespace vecc::detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prototype::TypeParameter, name, allowed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prototype::Slot, name, type, type_parameter, rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prototype, name, declaration, documentation, type_parameters,
                                   inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent::Term, kind, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, terms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature::Dimension, name, input)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature::Operand, name, type, core, gathered,
                                                cut_axis)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature::Phase, extent, state, ordered,
                                                given_extent, scans)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature::FaultSite, location, message,
                                                value_is_unsigned, safe_length, dimension)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature, name, types, dimensions, operands,
                                                input_count, phases, element_phases, element_axes,
                                                fault_sites, cost, wide_cost, has_loops,
                                                loops_are_counted, arrays, rounds, running, serial,
                                                uses_first_dimension)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Variant::Operand, access, stored, packed, common)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Variant, schedule, lanes, groups, rank,
                                                crosses_rows, splits, strides, whole_groups,
                                                realigns, registers, team, clustered, spreads,
                                                narrow, lookahead, ranges, clocked, ragged,
                                                one_round, turn, operands, dimensions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::Image, kind, architecture, offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::Kernel, entry, variant, images)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::Instance, signature, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Manifest, prototypes, instances, steps)
// NOLINTEND(misc-use-internal-linkage)

namespace {

void require(bool holds, const char* what) {
  if (!holds) throw Error(formatted("its manifest has a wrong {}", what));
}

/// The library would cast a float to an integer field, even one that cannot hold it.
void check_numbers(const nlohmann::json& root) {
  for (std::vector pending{&root}; !pending.empty();) {
    const nlohmann::json& value = *pending.back();
    pending.pop_back();
    require(!value.is_number_float(), "number");
    if (!value.is_structured()) continue;
    for (const nlohmann::json& part : value) pending.push_back(&part);
  }
}

void check(DType type) { require(type <= DType::f64, "type"); }

void check_dimensions(const Signature& signature) {
  const auto check = [&](const Extent& extent) {
    for (const auto& [kind, value] : extent.terms) {
      require(kind != Extent::Kind::dimension ||
                  (value >= 0 && value < std::ssize(signature.dimensions)),
              "dimension");
    }
  };
  for (const Signature::Operand& operand : signature.operands)
    std::ranges::for_each(operand.core, check);
  for (const Signature::FaultSite& site : signature.fault_sites)
    require(site.dimension < std::ssize(signature.dimensions), "dimension");
}

void check(const Prototype& prototype) {
  for (const auto& parameter : prototype.type_parameters) {
    require(!parameter.allowed.empty(), "type parameter");
    for (const DType type : parameter.allowed) check(type);
  }
  require(prototype.inputs.size() + prototype.outputs.size() <= max_operands, "operand count");
  for (const auto* slots : {&prototype.inputs, &prototype.outputs}) {
    for (const Prototype::Slot& slot : *slots) {
      check(slot.type);
      require(slot.type_parameter < std::ssize(prototype.type_parameters), "type parameter");
    }
  }
}

void check(const Signature& signature, const Prototype& prototype) {
  const auto inputs = std::ssize(prototype.inputs);
  require(signature.input_count == inputs && !prototype.outputs.empty() &&
              signature.operands.size() == prototype.inputs.size() + prototype.outputs.size(),
          "operand count");
  for (const DType type : signature.types) check(type);
  check_dimensions(signature);
  for (const auto& dimension : signature.dimensions) require(dimension.input < inputs, "dimension");
  for (int i = 0; i < std::ssize(signature.operands); ++i) {
    const Signature::Operand& operand = signature.operands[i];
    check(operand.type);
    const auto& slot = i < inputs ? prototype.inputs[i] : prototype.outputs[i - inputs];
    require(slot.rank == std::ssize(operand.core) && slot.rank <= max_rank, "rank");
    if (i >= inputs) continue;
    for (const Extent& extent : operand.core) {
      const std::vector<std::int64_t> zeros(signature.dimensions.size());
      require(extent.terms.size() == 1 && extent.evaluate(zeros), "dimension");
    }
  }
  require(ParameterLayout(signature).rank_capacity() >= 2, "rank");
}

void check(const Variant& variant, const Signature& signature) {
  const auto is_small_power = [](int count, int most = 64) {
    return count <= most && count > 0 && std::has_single_bit(static_cast<unsigned>(count));
  };
  const bool can_fix_team =
      variant.schedule == Schedule::rows && !variant.ragged && !stages_rows(variant);
  require(
      variant.schedule <= Schedule::sorting && is_small_power(variant.turn) &&
          (variant.ragged || variant.schedule != Schedule::sorting) &&
          is_small_power(variant.lanes) && is_small_power(variant.groups) && variant.rank >= 0 &&
          (variant.team == any_team || is_small_power(variant.team, can_fix_team ? 1024 : 1)) &&
          !stages_columns(variant) &&
          (!variant.clustered || (variant.splits && stages_rows(variant))) &&
          std::max(variant.rank, 2) <= ParameterLayout(signature, variant.ragged).rank_capacity() &&
          variant.operands.size() == signature.operands.size() &&
          variant.dimensions.size() == signature.dimensions.size(),
      "variant");
  require(!variant.one_round || (variant.splits && !signature.running.empty()), "variant");
  require(!variant.ranges || (variant.splits && !stages_rows(variant)), "variant");
  for (const Signature::Operand& operand : signature.operands)
    require(std::ranges::max(operand.cut_axis) < std::ssize(operand.core), "axis");
  for (const Variant::Operand& operand : variant.operands) {
    check(operand.stored);
    require(operand.access <= Access::interleaved, "access");
  }
}

/// Each step reads the function's inputs and earlier temporaries. It writes the next temporaries,
/// or if it is the last, the function's outputs.
void check_steps(const std::vector<Manifest::Instance>& steps, const Signature& function) {
  std::vector<Signature::Operand> arrays = function.operands;
  const auto is_output = [&](int array) {
    return array >= function.input_count && array < std::ssize(function.operands);
  };
  for (const auto& [step, kernels] : steps) {
    const bool is_last = &step == &steps.back().signature;
    require(step.arrays.size() == step.operands.size() && step.operands.size() <= max_operands &&
                step.input_count >= 0 && step.input_count < std::ssize(step.operands) &&
                step.dimensions.size() == function.dimensions.size() &&
                (!is_last || step.outputs().size() == function.outputs().size()) &&
                ParameterLayout(step).rank_capacity() >= 2,
            "step");
    check_dimensions(step);
    for (int i = 0; i < std::ssize(step.operands); ++i) {
      const Signature::Operand& operand = step.operands[i];
      const int array = step.arrays[i];
      const bool writes = i >= step.input_count;
      check(operand.type);
      if (writes && !is_last) {
        require(array == std::ssize(arrays), "step");
        arrays.push_back(operand);
      }
      require(array >= 0 && array < std::ssize(arrays) && is_output(array) == (writes && is_last) &&
                  operand.type == arrays[array].type && operand.core == arrays[array].core,
              "step");
    }
    for (const Manifest::Kernel& kernel : kernels) check(kernel.variant, step);
  }
}

}  // namespace

std::string to_json(const Manifest& manifest) {
  return nlohmann::json(manifest).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

Manifest parse_manifest(std::string_view json) {
  Manifest manifest;
  try {
    const nlohmann::json parsed = nlohmann::json::parse(json);
    check_numbers(parsed);
    parsed.get_to(manifest);
  } catch (const nlohmann::json::exception& error) {
    throw Error(formatted("its manifest cannot be read: {}", error.what()));
  }
  for (const Prototype& prototype : manifest.prototypes) check(prototype);
  for (const auto& [signature, kernels] : manifest.instances) {
    const auto prototype = std::ranges::find(manifest.prototypes, signature.name, &Prototype::name);
    require(prototype != manifest.prototypes.end(), "function name");
    check(signature, *prototype);
    for (const Manifest::Kernel& kernel : kernels) check(kernel.variant, signature);
  }
  if (manifest.steps.empty()) manifest.steps.resize(manifest.instances.size());
  require(manifest.steps.size() == manifest.instances.size(), "step");
  for (std::size_t i = 0; i < manifest.steps.size(); ++i)
    check_steps(manifest.steps[i], manifest.instances[i].signature);
  return manifest;
}

}  // namespace vecc::detail
