#pragma once

// The Python values that need no other library's help to become arguments and options.

#include "tools/python/native/array.hpp"

namespace vecc::python {

struct NumPyTypes {
  nb::handle ndarray;
  nb::handle generic;
};
const NumPyTypes& numpy_types();

/// Python's own numbers, and NumPy's scalars.
std::optional<Number> to_number(nb::handle object);
/// A number, a vecc.Array, or nested lists and tuples of numbers.
Argument to_argument(nb::handle object);

/// An int, a tuple of them, None for all, or `...` for the default.
Axes to_axes(nb::handle axis);

}  // namespace vecc::python
