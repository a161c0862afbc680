#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "runtime/devices/backend.hpp"
#include "tools/python/native/arguments.hpp"
#include "tools/python/native/function.hpp"

namespace vecc::python {
namespace {

bool is_on_gpu(const Argument& argument) {
  return argument.array() != nullptr && argument.array()->device().is_gpu();
}

void heed_signals(double) {
  const Locked locked;
  if (PyErr_CheckSignals() != 0) nb::raise_python_error();
}

}  // namespace

std::vector<AnyArray> call_unlocked(const PyFunction& self, const Arguments& arguments,
                                    Options& options) {
  // Work on device arrays goes on after the call, so there is no wait to interrupt.
  const auto is_on_host = [](const Argument& argument) {
    return argument.array() != nullptr && !is_on_gpu(argument);
  };
  if (std::ranges::none_of(arguments, is_on_gpu) || std::ranges::any_of(arguments, is_on_host))
    options.progress = heed_signals;
  const Unlocked unlocked;
  return self.function.call({arguments.data(), arguments.size()}, options);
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
      const Locked locked;
      return nb::cast<const PyArray&>(allocate(name_of(type), to_tuple(shape), home.name())).array;
    };
  }
  nb::list results;
  for (AnyArray& result : call_unlocked(self, converted, options))
    results.append(PyArray{std::move(result)});
  return results;
}

}  // namespace vecc::python
