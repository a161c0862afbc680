#include "runtime/call/types.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <vecc/error.hpp>
#include <vecc/type_rule.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

DType natural_type(const Number& number) {
  if (const auto* value = std::get_if<std::uint64_t>(&number)) {
    return *value > std::numeric_limits<std::int64_t>::max() ? DType::u64 : DType::i64;
  }
  return std::visit([](auto value) { return dtype_of<decltype(value)>; }, number);
}

/// x86's long double holds every 64-bit integer and every double.
template <class T>
std::optional<T> fitted(long double value) {
  if constexpr (std::is_integral_v<T>) {
    const bool fits = value == std::trunc(value) && value >= std::numeric_limits<T>::min() &&
                      value <= std::numeric_limits<T>::max();
    return fits ? std::optional(static_cast<T>(value)) : std::nullopt;
  } else {
    using Through = std::conditional_t<std::is_same_v<T, float>, float, double>;
    const T rounded(static_cast<Through>(value));
    const bool overflows = std::isinf(static_cast<double>(rounded)) && !std::isinf(value);
    return overflows ? std::nullopt : std::optional(rounded);
  }
}

}  // namespace

DType natural_type(const Argument& argument) {
  if (const AnyArray* array = argument.array()) return array->type();
  if (const Number* number = argument.number()) return natural_type(*number);
  const std::vector<Number>& values = argument.list()->values;
  DType widest = values.empty() ? DType::f64 : DType::boolean;
  for (const Number& number : values) widest = std::max(widest, natural_type(number));
  return widest;
}

std::vector<DType> choose_types(const Prototype& prototype, std::span<const Argument> arguments) {
  std::vector<DType> types;
  for (const Prototype::TypeParameter& parameter : prototype.type_parameters) {
    std::vector<GivenType> given;
    std::vector<DType> arrays;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (prototype.inputs[i].type_parameter != std::ssize(types)) continue;
      given.push_back({natural_type(arguments[i]), arguments[i].array() != nullptr});
      if (given.back().is_array) arrays.push_back(given.back().type);
    }
    const std::optional<DType> type = choose_type(type_set(parameter.allowed), given);
    if (!type) {
      throw Error(formatted(
          "{} may be {}, and none of those holds {} without loss; convert the arrays first",
          parameter.name, listed(type_set(parameter.allowed)), listed(type_set(arrays))));
    }
    types.push_back(*type);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Prototype::Slot& slot = prototype.inputs[i];
    const AnyArray* array = arguments[i].array();
    if (array == nullptr || slot.type_parameter >= 0) continue;
    if (!converts_losslessly(array->type(), slot.type)) {
      throw Error(
          formatted("'{}' is {}, and an array of {} does not convert to that without "
                    "loss; convert the array, or change the parameter's type",
                    slot.name, name_of(slot.type), name_of(array->type())));
    }
  }
  return types;
}

std::uint64_t number_bits(const Number& number, DType type, const std::string& parameter) {
  const auto exact = std::visit([](auto value) { return static_cast<long double>(value); }, number);
  return visit(type, [&]<class T>(std::type_identity<T>) {
    const std::optional<T> value = fitted<T>(exact);
    if (!value) {
      throw Error(formatted("{} does not fit '{}', which is {}",
                            std::visit([](auto shown) { return formatted("{}", shown); }, number),
                            parameter, name_of(type)));
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, &*value, sizeof(T));
    return bits;
  });
}

AnyArray list_array(const NumberList& list, DType type, const std::string& parameter) {
  AnyArray array = AnyArray::empty(type, list.shape);
  if (array.size() != std::ssize(list.values)) {
    throw Error(formatted("the list for '{}' has {} values, which do not fill the shape {}",
                          parameter, list.values.size(), to_string(list.shape)));
  }
  auto* next = static_cast<char*>(array.address());
  for (const Number& number : list.values) {
    const std::uint64_t bits = number_bits(number, type, parameter);
    std::memcpy(next, &bits, size_of(type));
    next += size_of(type);
  }
  return array;
}

}  // namespace vecc::detail
