#pragma once

// Chooses a call's types, and gives plain numbers theirs.

#include <cstdint>
#include <span>
#include <vector>

#include <vecc/argument.hpp>

#include "runtime/interface/signature.hpp"

namespace vecc::detail {

/// A type for each type parameter. Throws Error if the arguments do not suit the function.
std::vector<DType> choose_types(const Prototype& prototype, std::span<const Argument> arguments);

/// The bits of a number as `type`. Throws Error, naming `parameter`, if it does not fit.
std::uint64_t number_bits(const Number& number, DType type, const std::string& parameter);

/// A host array of the list's values. Throws Error, naming `parameter`, if one does not fit.
AnyArray list_array(const NumberList& list, DType type, const std::string& parameter);

/// The type that the argument would have on its own: its array's, or bool, i64, u64 or f64.
DType natural_type(const Argument& argument);

}  // namespace vecc::detail
