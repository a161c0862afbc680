#include "frontend/lower/generics.hpp"

#include <algorithm>

#include "runtime/interface/text.hpp"

namespace vecc::frontend {

Type infer_type(const Context& context, const Item& item, std::size_t parameter,
                const std::vector<Value>& arguments, std::optional<DType> expected_result) {
  const auto is_the_parameter = [&](const TypeSyntax::Leaf& leaf) {
    const Binding& binding = leaf.element->binding;
    return binding.kind == Binding::Kind::type_parameter && binding.index == parameter;
  };
  std::optional<Type> stored;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& leaves = item.parameters[i].type->leaves;
    for (std::size_t j = 0; j < leaves.size(); ++j) {
      if (!is_the_parameter(leaves[j])) continue;
      const Type type = type_of(context, arguments[i].leaves[j].element);
      stored = merged_type(stored.value_or(type), type);
    }
  }

  const auto& [name, allowed] = item.type_parameters[parameter];
  const auto allows = [&](DType type) {
    return std::ranges::contains(item.type_parameters[parameter].allowed, type);
  };
  const bool is_real = is_float(stored->dtype);
  if (!stored->open) {
    if (stored->dtype == DType::boolean && allows(DType::boolean)) return *stored;
    for (const DType type : {computing_type(stored->dtype), stored->dtype}) {
      if (allows(type)) return {type};
    }
    for (const DType type : all_dtypes) {
      if (allows(type) && is_float(type) == is_real && converts_losslessly(stored->dtype, type))
        return {type};
    }
  }

  std::vector<DType> candidates{stored->dtype, DType::f64, DType::f32};
  if (expected_result && std::ranges::all_of(item.result->leaves, is_the_parameter)) {
    candidates.insert(candidates.begin(), computing_type(*expected_result));
  }
  candidates.insert(candidates.end(), allowed.begin(), allowed.end());
  for (const DType type : candidates) {
    const bool suits =
        is_float(type) ? stored->open || !is_real : *stored == open_integer && is_integer(type);
    if (allows(type) && suits) return {type, is_float(type)};
  }
  throw Problem(formatted("{} does not allow {} = {}", quote(item.name), name, describe(*stored)),
                "cast the argument to a type that it allows");
}

}  // namespace vecc::frontend
