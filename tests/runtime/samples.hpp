#pragma once

// Arrays of random values and layouts, and plain loops that read them without the runtime's help.

#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include <gtest/gtest.h>
#include <vecc/any_array.hpp>

namespace vecc::testing {

/// It holds every value of every element type.
using Exact = long double;
using Exacts = std::vector<Exact>;
using Random = std::mt19937_64;

/// A host array in C order.
AnyArray array_of(DType type, const Dims& shape, const Exacts& values);
AnyArray array_of(DType type, const Exacts& values);
/// Uniform in [low, high), rounded to the type.
AnyArray random_array(Random& random, DType type, const Dims& shape, double low = -1,
                      double high = 1);

/// The elements in C order, broadcast to `shape`. An array on a GPU must be contiguous.
Exacts values_of(const AnyArray& array, const Dims& shape);
Exacts values_of(const AnyArray& array);

/// Passes if each value is NaN on both sides, or within `absolute + relative * |want|`.
::testing::AssertionResult near(const Exacts& got, const Exacts& want, Exact relative = 0,
                                Exact absolute = 0);

/// A view into a larger block of memory.
struct Layout {
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;
  std::int64_t block_size = 0;

  [[nodiscard]] AnyArray in(const AnyArray& block) const {
    return block.restride(shape, strides, offset);
  }
};

/// Often C order; otherwise with axes permuted, reversed, stepped, padded or misaligned.
Layout random_layout(Random& random, const Dims& shape);

template <class T>
T pick(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

}  // namespace vecc::testing
