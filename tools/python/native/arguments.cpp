#include "tools/python/native/arguments.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "runtime/interface/text.hpp"

namespace vecc::python {
namespace {

bool is_list(nb::handle object) {
  return nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object);
}

void append(NumberList& list, nb::handle object, std::size_t depth) {
  if (depth == list.shape.size() && !is_list(object)) {
    const auto number = to_number(object);
    if (!number) {
      throw nb::type_error(formatted("expected a number, not {}; arrays in a list must be stacked",
                                     nb::inst_name(object).c_str())
                               .c_str());
    }
    return list.values.push_back(*number);
  }
  if (!is_list(object) || depth == list.shape.size() ||
      std::cmp_not_equal(nb::len(object), list.shape[depth]))
    throw nb::value_error(
        "the rows of a list differ in length; for ragged rows, join them and pass offsets");
  for (const nb::handle element : object) append(list, element, depth + 1);
}

}  // namespace

const NumPyTypes& numpy_types() {
  // A lock that a static would take here could wait for a thread that waits for the GIL.
  static constinit NumPyTypes types;
  if (!types.ndarray.is_valid()) {
    const nb::module_ numpy = nb::module_::import_("numpy");
    types = {nb::object(numpy.attr("ndarray")).release(),
             nb::object(numpy.attr("generic")).release()};
  }
  return types;
}

std::optional<Number> to_number(nb::handle object) {
  if (PyObject_TypeCheck(object.ptr(),
                         reinterpret_cast<PyTypeObject*>(numpy_types().generic.ptr()))) {
    const nb::object dtype = object.attr("dtype");
    if (std::string_view("cmMSU").contains(nb::cast<char>(dtype.attr("kind"))))
      throw nb::type_error(formatted("vecc has no {}", nb::inst_name(object).c_str()).c_str());
    const nb::object plain = object.attr("item")();
    // A long double stays what it is.
    return plain.type().is(object.type()) ? PyFloat_AsDouble(plain.ptr()) : to_number(plain);
  }
  if (nb::isinstance<nb::float_>(object)) return PyFloat_AsDouble(object.ptr());
  if (nb::isinstance<nb::bool_>(object)) return object.ptr() == Py_True;
  if (!nb::isinstance<nb::int_>(object)) return std::nullopt;
  if (std::int64_t value = 0; nb::try_cast(object, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(object, value)) return value;
  // Only a float parameter can hold it.
  const double rounded = PyLong_AsDouble(object.ptr());
  if (PyErr_Occurred() != nullptr) nb::raise_python_error();
  return rounded;
}

Argument to_argument(nb::handle object) {
  if (nb::isinstance<PyArray>(object)) return nb::inst_ptr<PyArray>(object)->array;
  if (const std::optional<Number> number = to_number(object)) return *number;
  NumberList list;
  for (nb::object first = nb::borrow(object); is_list(first);) {
    // A list that holds itself ends here too, as Dims has a limit.
    list.shape.push_back(static_cast<std::int64_t>(nb::len(first)));
    first = nb::len(first) == 0 ? nb::none() : nb::object(first[0]);
  }
  append(list, object, 0);
  return list;
}

Axes to_axes(nb::handle axis) {
  if (axis.ptr() == Py_Ellipsis) return {};
  if (axis.is_none()) return Axes::all();
  if (int one = 0; nb::try_cast(axis, one)) return one;
  if (std::vector<int> several; nb::try_cast(axis, several) && !several.empty())
    return Axes(std::move(several));
  throw nb::type_error("axis is an integer, a tuple of one or more of them, or None for all");
}

}  // namespace vecc::python
