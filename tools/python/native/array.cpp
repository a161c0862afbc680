#include "tools/python/native/array.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "runtime/devices/backend.hpp"
#include "tools/python/native/dlpack.hpp"

namespace vecc::python {
namespace {

using namespace nb::literals;

/// Memory that an array interface describes. Strides count elements.
PyArray view(std::uintptr_t address, std::string_view type, nb::handle shape, nb::handle strides,
             bool read_only, bool on_gpu, nb::object owner) {
  auto* data = reinterpret_cast<void*>(address);
  Device device = Device::cpu();
  if (on_gpu) device = data == nullptr ? Device::cuda() : Device::holding(data);
  const AnyArray array =
      AnyArray::wrap(data, to_dtype(type), to_dims(shape),
                     strides.is_none() ? std::nullopt : std::optional(to_dims(strides)), device);
  return {read_only ? array.read_only() : array, std::move(owner)};
}

/// Lets other code use the array on a stream, after vecc's work so far.
void hand_to(const PyArray& self, nb::handle stream) {
  self.array.device().backend().claim(self.array.buffer(), true, to_stream(stream));
}

}  // namespace

nb::object to_numpy(const AnyArray& array) {
  const bool is_bf16 = array.type() == DType::bf16;
  const DLDataType type = to_dlpack(is_bf16 ? DType::u16 : array.type());
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  const nb::object result =
      nb::ndarray<nb::numpy>(array.address(), shape.size(), shape.data(), nb::cast(PyArray{array}),
                             array.strides().begin(), {type.code, type.bits, type.lanes})
          .cast();
  return is_bf16 ? result.attr("view")(nb::module_::import_("ml_dtypes").attr("bfloat16")) : result;
}

nb::tuple to_tuple(const Dims& dims) {
  return to_tuple(dims, [](std::int64_t value) { return nb::int_(value); });
}

Dims to_dims(nb::handle values) {
  Dims dims;
  for (const nb::handle value : values) dims.push_back(nb::cast<std::int64_t>(value));
  return dims;
}

DType to_dtype(std::string_view name) { return dtype_named(name).value(); }

Stream to_stream(nb::handle handle) {
  return handle.is_none()
             ? Stream()
             : Stream(reinterpret_cast<CUstream_st*>(nb::cast<std::uintptr_t>(handle)));
}

void bind_array(nb::module_& module) {
  nb::class_<PyArray>(module, "Array", nb::is_weak_referenceable(),
                      "An array that vecc owns, as a rule on a GPU. vecc.to_device makes one.")
      .def_prop_ro("shape", [](const PyArray& self) { return to_tuple(self.array.shape()); })
      .def_prop_ro("ndim", [](const PyArray& self) { return self.array.rank(); })
      .def_prop_ro("size", [](const PyArray& self) { return self.array.size(); })
      .def_prop_ro(
          "type", [](const PyArray& self) { return name_of(self.array.type()); },
          "The type of the elements, as .vec source spells it.")
      .def_prop_ro("device", [](const PyArray& self) { return self.array.device().name(); })
      .def("_lend",
           [](PyArray& self) {
             if (!self.owner.is_valid()) self.owner = to_capsule(self.array, true);
             return reinterpret_cast<std::uintptr_t>(self.array.address());
           })
      .def("__dlpack_device__",
           [](const PyArray& self) {
             const DLDevice device = to_dlpack(self.array.device());
             return nb::make_tuple(static_cast<int>(device.device_type), device.device_id);
           })
      .def("_to_numpy", [](const PyArray& self) { return to_numpy(self.array); })
      .def("_hand_to", hand_to, "stream"_a.none())
      .def("_to_capsule",
           [](const PyArray& self, bool versioned) { return to_capsule(self.array, versioned); })
      .def(
          "_copy_to",
          [](const PyArray& self, std::string_view device, nb::handle stream) {
            const Stream on = to_stream(stream);
            const Unlocked unlocked;
            return PyArray{self.array.copy_to(Device::named(device), on)};
          },
          "device"_a, "stream"_a.none());
  module.def("view", view, "address"_a, "type"_a, "shape"_a, "strides"_a.none(), "read_only"_a,
             "on_gpu"_a, "owner"_a.none());
  module.def("from_capsule", from_capsule);
}

}  // namespace vecc::python
