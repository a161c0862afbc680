#pragma once

#include <nanobind/nanobind.h>
#include <vecc/vecc.hpp>

#include "tools/python/native/gil.hpp"

namespace vecc::python {

namespace nb = nanobind;

/// vecc.Array.
struct PyArray {
  AnyArray array;
  nb::object owner{};  ///< Of memory that is not vecc's, or that others have been given.
};

/// A view of an array on the host, which keeps its memory alive.
nb::object to_numpy(const AnyArray& array);

/// Quicker than through a list. `convert` makes an nb::object of each value.
template <class Values, class Convert>
nb::tuple to_tuple(Values&& values, const Convert& convert) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(std::ssize(values)));
  if (!tuple.is_valid()) nb::raise_python_error();
  for (Py_ssize_t i = 0; auto& value : values)
    PyTuple_SetItem(tuple.ptr(), i++, nb::object(convert(value)).release().ptr());
  return tuple;
}
nb::tuple to_tuple(const Dims& dims);
Dims to_dims(nb::handle values);
/// From its spelling in .vec source.
DType to_dtype(std::string_view name);
/// None is the default stream.
Stream to_stream(nb::handle handle);

void bind_array(nb::module_& module);

}  // namespace vecc::python
