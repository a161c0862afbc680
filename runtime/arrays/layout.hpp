#pragma once

// Arithmetic on shapes and strides. Strides count elements.

#include <cstdint>
#include <optional>

#include <vecc/any_array.hpp>

namespace vecc::detail {

/// Throws Error if a length is negative or the bytes would overflow.
std::int64_t element_count(const Dims& shape);

Dims c_strides(const Dims& shape);

/// The strides that give the same elements, in C order, the new shape, if there are any.
std::optional<Dims> reshaped_strides(const Dims& shape, const Dims& strides, const Dims& new_shape);

/// The axes from the largest stride to the smallest.
Dims memory_order(const Dims& strides);

/// `values[order[0]]`, `values[order[1]]`, ...
Dims permuted(const Dims& values, const Dims& order);

/// Counts a negative axis from the end. Throws Error if there is no such axis.
int checked_axis(std::int64_t axis, int rank);

/// Whether the spans of memory that the two arrays lie in meet.
bool may_overlap(const AnyArray& a, const AnyArray& b);

}  // namespace vecc::detail
