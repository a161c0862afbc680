#pragma once

#include "tools/python/native/function.hpp"

namespace vecc::python {

/// Makes the usual calls, whose time would otherwise go to Python: those on numbers and on arrays
/// of one kind, which is vecc's, NumPy's, or that of a library with DLPack's table. It gives None
/// for any other, before it has changed anything. `kwargs` may be None.
nb::object call_directly(nb::handle self, const nb::tuple& args, nb::handle kwargs);

}  // namespace vecc::python
