#pragma once

#include <boost/container/small_vector.hpp>

#include "runtime/interface/kernel_source.hpp"
#include "tools/python/native/array.hpp"

namespace vecc::python {

/// The base of vecc.Function.
struct PyFunction {
  std::shared_ptr<detail::KernelSource> source;
  int number;
  Function function;

  [[nodiscard]] const detail::Prototype& prototype() const { return source->prototypes()[number]; }
};

/// A PyFunction for each of the source's.
nb::list functions_of(const std::shared_ptr<detail::KernelSource>& source);

using Arguments = boost::container::small_vector<Argument, 4>;

/// Releases the GIL, and heeds Ctrl-C while it works on host arrays.
std::vector<AnyArray> call_unlocked(const PyFunction& self, const Arguments& arguments,
                                    Options& options);
/// A call whose arrays are all vecc.Array. `stream` is the caller's choice, and `ambient` a
/// library's current one. `allocate(type, shape, device)`, unless it is None, makes each result.
nb::list run(const PyFunction& self, nb::handle arguments, nb::handle axis, bool keepdims,
             nb::handle out, nb::handle offsets, nb::handle device, nb::handle stream,
             nb::handle ambient, nb::handle allocate);

/// For each operand of a call, in a dict: its type and shape, and which axes are which.
nb::list layout(const PyFunction& self, nb::handle arguments, nb::handle axis, bool keepdims);
/// The functions of ir::chunk_functions for these arguments, which may be none.
nb::list in_chunks(const PyFunction& self, nb::handle arguments, int dimension);

}  // namespace vecc::python
