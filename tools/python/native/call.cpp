#include <boost/container/small_vector.hpp>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "runtime/devices/backend.hpp"
#include "tools/python/native/arguments.hpp"
#include "tools/python/native/dlpack.hpp"
#include "tools/python/native/function.hpp"

namespace vecc::python {
namespace {

using Arguments = boost::container::small_vector<Argument, 4>;

bool is_on_gpu(const Argument& argument) {
  return argument.array() != nullptr && argument.array()->device().is_gpu();
}

void heed_signals(double) {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) nb::raise_python_error();
}

std::vector<AnyArray> call_unlocked(const PyFunction& self, const Arguments& arguments,
                                    Options& options) {
  // Work on device arrays goes on after the call, so there is no wait to interrupt.
  const auto is_on_host = [](const Argument& argument) {
    return argument.array() != nullptr && !is_on_gpu(argument);
  };
  if (std::ranges::none_of(arguments, is_on_gpu) || std::ranges::any_of(arguments, is_on_host))
    options.progress = heed_signals;
  const nb::gil_scoped_release unlocked;
  return self.function.call({arguments.data(), arguments.size()}, options);
}

template <class Result, class Convert>
nb::object one_or_tuple(Result& results, const Convert& convert) {
  if (results.size() == 1) return convert(results[0]);
  nb::list objects;
  for (auto& result : results) objects.append(convert(result));
  return nb::tuple(objects);
}

/// The usual calls, whose time would otherwise go to Python: on numbers, and either vecc's arrays
/// or those of one library with DLPack's table. Gives nothing for any other.
nb::object call_directly(const PyFunction& self, const nb::args& args, const nb::kwargs& kwargs) {
  Options options;
  bool has_own = false;
  for (const auto& [key, value] : kwargs) {
    const auto name = nb::cast<std::string_view>(key);
    // A parameter of that name comes first.
    if (std::ranges::count(self.prototype().inputs, name, &detail::Prototype::Slot::name) > 0)
      return {};
    if (name == "axis") {
      options.axis = to_axes(value);
    } else if (name == "keepdims" && nb::isinstance<nb::bool_>(value)) {
      options.keepdims = value.ptr() == Py_True;
    } else if (name == "out" && nb::isinstance<PyArray>(value)) {
      options.out.push_back(nb::inst_ptr<PyArray>(value)->array);
      has_own = true;
    } else {
      return {};
    }
  }
  if (args.size() != self.prototype().inputs.size()) return {};

  Arguments arguments;
  const Exchange* library = nullptr;
  for (const nb::handle object : args) {
    if (auto simple = simple_argument(object)) {
      has_own |= simple->array() != nullptr;
      arguments.push_back(std::move(*simple));
      continue;
    }
    const Exchange* its = Exchange::of(object);
    if (its == nullptr || (library != nullptr && its->api != library->api)) return {};
    library = its;
    const std::optional<AnyArray> array = its->view(object);
    if (!array) return {};
    arguments.emplace_back(*array);
  }
  if (has_own == (library != nullptr)) return {};
  if (has_own) {
    std::vector<AnyArray> results = call_unlocked(self, arguments, options);
    if (!options.out.empty()) return kwargs["out"];
    return one_or_tuple(results,
                        [](AnyArray& result) { return nb::cast(PyArray{std::move(result)}); });
  }

  if (const auto found = std::ranges::find_if(arguments, is_on_gpu); found != arguments.end())
    options.stream = detail::Backend::ambient(library->current_stream(found->array()->device()));
  boost::container::small_vector<Exchange::Tensor, 4> results;
  options.allocate = [&](DType type, const Dims& shape, Device device) {
    auto [tensor, array] = library->allocate(type, shape, device);
    results.push_back(std::move(tensor));
    return std::move(array);
  };
  call_unlocked(self, arguments, options);
  return one_or_tuple(
      results, [&](Exchange::Tensor& result) { return library->to_object(std::move(result)); });
}

}  // namespace

nb::object call(nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
  nb::object result = call_directly(nb::cast<const PyFunction&>(self), args, kwargs);
  return result.is_valid() ? result : self.attr("_call")(args, kwargs);
}

nb::list run(const PyFunction& self, nb::handle arguments, nb::handle axis, bool keepdims,
             nb::handle out, nb::handle offsets, nb::handle device, nb::handle stream,
             nb::handle ambient, nb::handle allocate) {
  Arguments converted;
  for (const nb::handle object : arguments) converted.push_back(to_argument(object));
  Options options{.axis = to_axes(axis), .keepdims = keepdims};
  for (const nb::handle output : out) options.out.push_back(nb::cast<const PyArray&>(output).array);
  if (!offsets.is_none()) options.offsets = nb::cast<const PyArray&>(offsets).array;
  if (!device.is_none()) options.device = Device::named(nb::cast<std::string_view>(device));
  options.stream =
      stream.is_none() ? detail::Backend::ambient(to_stream(ambient).handle()) : to_stream(stream);
  if (!allocate.is_none()) {
    options.allocate = [&](DType type, const Dims& shape, Device home) {
      const nb::gil_scoped_acquire locked;
      return nb::cast<const PyArray&>(allocate(name_of(type), to_tuple(shape), home.name())).array;
    };
  }
  nb::list results;
  for (AnyArray& result : call_unlocked(self, converted, options))
    results.append(PyArray{std::move(result)});
  return results;
}

}  // namespace vecc::python
