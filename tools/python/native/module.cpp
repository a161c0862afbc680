// vecc._native. The Python files beside it say which library an array is from.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <vecc/jit.hpp>

#include "runtime/interface/read_file.hpp"
#include "runtime/modules/built_source.hpp"
#include "tools/python/native/direct_call.hpp"
#include "tools/vecc/open_module.hpp"

namespace vecc::python {

nb::list functions_of(const std::shared_ptr<detail::KernelSource>& source) {
  nb::list functions;
  int number = 0;
  for (Function& function : Module(source).functions())
    functions.append(PyFunction{source, number++, std::move(function)});
  return functions;
}

namespace {

using namespace nb::literals;

nb::list open(const nb::bytes& text, const std::string& name, bool is_compiled) {
  std::string contents(text.c_str(), text.size());
  std::shared_ptr<detail::KernelSource> source;
  {
    const Unlocked unlocked;
    source = is_compiled ? detail::open_ptx(contents, name)
                         : detail::compile_on_demand(std::move(contents), name);
  }
  return functions_of(source);
}

/// What `open` takes. A module keeps that, so that it can be pickled.
nb::tuple read_module(const std::filesystem::path& path) {
  const bool is_compiled = cli::is_compiled(path);
  const std::string text =
      is_compiled ? detail::read_file(path, detail::largest_module) : cli::read_source(path);
  return nb::make_tuple(nb::bytes(text.data(), text.size()), path.string(), is_compiled);
}

std::vector<std::string> parameters(const PyFunction& self) {
  std::vector<std::string> names;
  for (const detail::Prototype::Slot& input : self.prototype().inputs) names.push_back(input.name);
  return names;
}

/// Raises the current C++ exception in Python. Only a bound function has nanobind translate it.
PyObject* raise_current_exception() {
  const nb::object thrower =
      nb::cpp_function([error = std::current_exception()] { std::rethrow_exception(error); });
  return PyObject_CallNoArgs(thrower.ptr());
}

/// A slot, since a method would cost a small call a fifth of its time. And a daemon thread that
/// is in `_call_through_libraries` at exit could not be unwound through nanobind's frames.
PyObject* call(PyObject* self, PyObject* args, PyObject* kwargs) {
  static PyObject* const otherwise = PyUnicode_InternFromString("_call_through_libraries");
  const nb::handle options = kwargs == nullptr ? Py_None : kwargs;
  try {
    nb::object result = call_directly(self, nb::borrow<nb::tuple>(args), options);
    if (!result.is_none()) return result.release().ptr();
  } catch (const std::exception&) {
    return raise_current_exception();
  }
  const std::array given{self, args, options.ptr()};
  return PyObject_VectorcallMethod(otherwise, given.data(), given.size(), nullptr);
}

void bind_function(nb::module_& module) {
  static const std::array slots{PyType_Slot{Py_tp_call, reinterpret_cast<void*>(call)},
                                PyType_Slot{}};
  nb::class_<PyFunction>(module, "Function", nb::type_slots(slots.data()))
      .def(nb::init<const PyFunction&>())
      .def_prop_ro("_name", [](const PyFunction& self) { return self.prototype().name; })
      .def_prop_ro("_declaration",
                   [](const PyFunction& self) { return self.prototype().declaration; })
      .def_prop_ro("_documentation",
                   [](const PyFunction& self) { return self.prototype().documentation; })
      .def_prop_ro("_parameters", parameters)
      .def("_run", run, "arguments"_a, "axis"_a.none(), "keepdims"_a, "out"_a, "offsets"_a.none(),
           "device"_a.none(), "stream"_a.none(), "ambient"_a.none(), "allocate"_a.none())
      .def("_layout", layout, "arguments"_a, "axis"_a.none(), "keepdims"_a)
      .def("_in_chunks", in_chunks);
  module.def("open", open);
  module.def("read_module", read_module);
}

void bind_devices(nb::module_& module) {
  using Waits = nb::call_guard<Unlocked>;
  module.def(
      "devices",
      [] {
        std::vector<std::string> names;
        for (const Device device : Device::all()) names.push_back(device.name());
        return names;
      },
      Waits(), "The name of every GPU, and then \"cpu\".");
  module.def(
      "synchronize", [](std::string_view device) { Device::named(device).synchronize(); }, Waits(),
      "device"_a = "auto",
      "Waits for all work on the device, and raises any fault that has not been reported.");
  module.def(
      "synchronize_stream",
      [](std::uintptr_t handle) { Stream(reinterpret_cast<CUstream_st*>(handle)).synchronize(); },
      Waits());
  module.def(
      "set_memory_limit",
      [](std::int64_t bytes, std::string_view device) {
        Device::named(device).set_memory_limit(bytes);
      },
      "bytes"_a, "device"_a = "auto", "Caps what vecc allocates on a GPU. 0 lifts the cap.");
  module.def(
      "set_launch_budget",
      [](double seconds, std::string_view device) {
        Device::named(device).set_launch_budget(seconds);
      },
      "seconds"_a, "device"_a = "auto",
      "Cuts work on a GPU into launches of about this long. 0 turns that off.");
}

}  // namespace
}  // namespace vecc::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_native, module) {
  using namespace vecc::python;
  // Functions and arrays in globals may well outlive the module.
  nb::set_leak_warnings(false);
  const nb::exception<vecc::Error> error(module, "Error");
  const nb::exception<vecc::CompileError> compile_error(module, "CompileError", error);
  module.attr("version") = VECC_VERSION;
  bind_array(module);
  bind_function(module);
  bind_devices(module);
}
