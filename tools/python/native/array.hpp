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

nb::tuple to_tuple(const Dims& dims);
Dims to_dims(nb::handle values);
/// From its spelling in .vec source.
DType to_dtype(std::string_view name);
/// None is the default stream.
Stream to_stream(nb::handle handle);

void bind_array(nb::module_& module);

}  // namespace vecc::python
