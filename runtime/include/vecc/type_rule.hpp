#pragma once

// How a call chooses the type of a generic function. Generated headers apply it at compile time.

#include <cstdint>
#include <optional>
#include <span>

#include <vecc/dtype.hpp>

namespace vecc::detail {

/// A bit for each DType.
using TypeSet = std::uint32_t;

constexpr TypeSet type_set(std::span<const DType> types) {
  TypeSet set = 0;
  for (const DType type : types) set |= TypeSet{1} << static_cast<int>(type);
  return set;
}

constexpr bool contains(TypeSet set, DType type) {
  return (set >> static_cast<int>(type) & 1U) != 0;
}

struct GivenType {
  DType type;  ///< For a plain number: bool, i64, u64 or f64.
  bool is_array;
};

/// The narrowest allowed type that holds every array, if there is one. With numbers alone: their
/// own type, else the widest allowed one of their kind.
constexpr std::optional<DType> choose_type(TypeSet allowed, std::span<const GivenType> arguments) {
  bool has_array = false;
  DType natural = DType::boolean;
  for (const GivenType given : arguments) {
    has_array |= given.is_array;
    natural = given.type > natural ? given.type : natural;
  }
  const auto merit = [&](DType type) {
    if (has_array) return -size_of(type);
    return (type == natural ? 64 : 0) + (is_float(type) == is_float(natural) ? 32 : 0) +
           size_of(type);
  };
  std::optional<DType> best;
  for (const DType type : all_dtypes) {
    bool holds = contains(allowed, type);
    for (const GivenType given : arguments)
      holds &= !given.is_array || converts_losslessly(given.type, type);
    if (holds && (!best || merit(type) > merit(*best))) best = type;
  }
  return best;
}

}  // namespace vecc::detail
