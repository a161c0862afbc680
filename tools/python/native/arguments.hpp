#pragma once

// The Python values that need no other library's help to become arguments and options.

#include "tools/python/native/array.hpp"

namespace vecc::python {

/// A number or a vecc.Array, else nothing.
std::optional<Argument> simple_argument(nb::handle object);
/// One of those, or nested lists and tuples of numbers.
Argument to_argument(nb::handle object);

/// An int, a tuple of them, None for all, or `...` for the default.
Axes to_axes(nb::handle axis);

}  // namespace vecc::python
