#include "tools/python/native/direct_call.hpp"

#include <algorithm>

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "runtime/arrays/layout.hpp"
#include "runtime/devices/backend.hpp"
#include "tools/python/native/arguments.hpp"
#include "tools/python/native/dlpack.hpp"
#include "tools/python/native/gil.hpp"

namespace vecc::python {
namespace {

using namespace nb::literals;

template <class Results, class Convert>
nb::object one_or_tuple(Results&& results, const Convert& convert) {
  if (results.size() == 1) return convert(results[0]);
  return to_tuple(results, convert);
}

/// Null unless it is a vecc.Array that has been given its contents.
const AnyArray* own_array(nb::handle object) {
  static const nb::handle type = nb::type<PyArray>();
  const bool is_own = object.type().is(type) && nb::inst_ready(object);
  return is_own ? &nb::inst_ptr<PyArray>(object)->array : nullptr;
}

/// Not a subclass, which may have a mask.
bool is_numpy_array(nb::handle type) { return type.is(numpy_types().ndarray); }

/// The one that torch.compile's code calls, which skips the dispatcher.
struct TorchAllocator {
  /// It only makes torch.Tensor itself, on the current GPU.
  static const TorchAllocator* serving(nb::handle type, Device device) {
    static constinit TorchAllocator found;  // The GIL guards it.
    if (!device.is_gpu()) return nullptr;
    if (!found.tensor.is_valid() &&
        std::string_view(nb::type_name(type).c_str()) == "torch.Tensor") {
      const nb::object native = nb::module_::import_("torch").attr("_C");
      found = {
          type.inc_ref(), nb::object(native.attr("_cuda_getDevice")).release(),
          nb::object(native.attr("_dynamo").attr("guards").attr("_empty_strided_cuda")).release()};
    }
    const bool serves =
        type.is(found.tensor) && nb::cast<int>(found.current_gpu()) == to_dlpack(device).device_id;
    return serves ? &found : nullptr;
  }

  nb::handle tensor;
  nb::handle current_gpu;
  nb::handle allocate;
};

class DirectCall {
 public:
  explicit DirectCall(nb::handle self) : self_(self), function_(*nb::inst_ptr<PyFunction>(self)) {}

  bool add_argument(nb::handle object) {
    if (const AnyArray* own = own_array(object)) {
      arguments_.emplace_back(*own);
      return takes(object.type());
    }
    if (const std::optional<Number> number = to_number(object)) {
      arguments_.emplace_back(*number);
      return true;
    }
    std::optional<AnyArray> array = view(object);
    if (array) arguments_.emplace_back(std::move(*array));
    return array.has_value();
  }

  bool add_option(std::string_view name, nb::handle value) {
    // A parameter of that name comes first.
    if (std::ranges::contains(function_.prototype().inputs, name, &detail::Prototype::Slot::name))
      return false;
    if (name == "axis") {
      options_.axis = to_axes(value);
      return true;
    }
    if (name == "keepdims") return nb::try_cast(value, options_.keepdims);
    if (name == "device" && nb::isinstance<nb::str>(value)) {
      options_.device = Device::named(nb::cast<std::string_view>(value));
      return true;
    }
    if (name != "out") return false;
    if (!nb::isinstance<nb::tuple>(value)) return value.is_none() || add_output(value);
    return std::ranges::all_of(nb::borrow<nb::tuple>(value),
                               [&](nb::handle output) { return add_output(output); });
  }

  nb::object run() {
    if (!type_.is_valid()) return nb::none();
    if (library_ != nullptr) prepare_for_library();
    std::vector<AnyArray> results = call_unlocked(function_, arguments_, options_);
    if (!outputs_.empty()) return one_or_tuple(outputs_, std::identity());
    return one_or_tuple(results, [&](AnyArray& result) {
      if (!is_numpy_array(type_)) return nb::cast(PyArray{std::move(result)});
      const nb::object array = to_numpy(result);
      return result.rank() == 0 ? nb::object(array[nb::tuple()]) : array;
    });
  }

 private:
  bool takes(nb::handle type) {
    if (!type_.is_valid()) type_ = type;
    return type_.is(type);
  }

  std::optional<AnyArray> view(nb::handle object) {
    if (!takes(object.type())) return std::nullopt;
    if (const AnyArray* own = own_array(object)) return *own;
    if (is_numpy_array(type_)) return view_of_numpy_array(object);
    library_ = Exchange::of(object);
    if (library_ == nullptr) return std::nullopt;
    std::optional<AnyArray> array = library_->view(object);
    if (array && !model_) model_ = {object, array->type(), array->device()};
    return array;
  }

  /// The arguments keep the memory alive.
  static std::optional<AnyArray> view_of_numpy_array(nb::handle object) {
    try {
      const nb::object capsule = object.attr("__dlpack__")("max_version"_a = nb::make_tuple(1, 0));
      return from_capsule(nb::borrow<nb::capsule>(capsule)).array;
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      return std::nullopt;  // Its type or byte order is not DLPack's.
    } catch (const Error&) {
      return std::nullopt;  // It is misaligned.
    }
  }

  bool add_output(nb::handle object) {
    std::optional<AnyArray> array = view(object);
    if (!array) return false;
    options_.out.push_back(std::move(*array));
    outputs_.push_back(nb::borrow(object));
    return true;
  }

  void prepare_for_library() {
    std::optional<Device> gpu;
    const auto meet = [&](const AnyArray* array) {
      if (array != nullptr && array->device().is_gpu()) gpu = array->device();
    };
    for (const Argument& argument : arguments_) meet(argument.array());
    for (const AnyArray& output : options_.out) meet(&output);
    if (gpu) options_.stream = detail::Backend::ambient(library_->current_stream(*gpu));
    for (const nb::handle output : outputs_) self_.attr("_note_write")(output);
    options_.allocate = [this](DType type, const Dims& shape, Device device) {
      const Locked locked;
      const nb::object& tensor = outputs_.emplace_back(new_tensor(type, shape, device));
      std::optional<AnyArray> array = library_->view_as_stored(tensor);
      return array ? std::move(*array) : AnyArray::empty(type, shape, device);  // It is empty.
    };
  }

  /// One that came through DLPack could not be resized, and would ignore `record_stream`.
  [[nodiscard]] nb::object new_tensor(DType type, const Dims& shape, Device device) const {
    static const nb::handle new_empty = nb::str("new_empty").release();
    static const nb::handle dtype = nb::str("dtype").release();
    const nb::tuple lengths = to_tuple(shape);
    if (type != model_->type || device != model_->device)
      return self_.attr("_new_tensor")(name_of(type), lengths, device.name());
    if (const TorchAllocator* allocator = TorchAllocator::serving(type_, device))
      return allocator->allocate(lengths, to_tuple(detail::c_strides(shape)),
                                 model_->tensor.attr(dtype));
    // PyTorch reads separate lengths twice as fast as a tuple of them.
    const nb::object make = model_->tensor.attr(new_empty);
    return shape.empty() ? make(lengths) : make(*lengths);
  }

  struct Model {
    nb::handle tensor;
    DType type;
    Device device;
  };

  nb::handle self_;
  const PyFunction& function_;
  Arguments arguments_;
  Options options_;
  nb::handle type_;  // Of all the arrays.
  const Exchange* library_ = nullptr;
  std::optional<Model> model_;
  boost::container::small_vector<nb::object, 4> outputs_;
};

}  // namespace

nb::object call_directly(nb::handle self, const nb::tuple& args, nb::handle kwargs) {
  if (args.size() != nb::cast<const PyFunction&>(self).prototype().inputs.size()) return nb::none();
  DirectCall call(self);
  for (const nb::handle object : args) {
    if (!call.add_argument(object)) return nb::none();
  }
  if (kwargs.is_none()) return call.run();
  for (const auto& [name, value] : nb::borrow<nb::dict>(kwargs)) {
    if (!call.add_option(nb::cast<std::string_view>(name), value)) return nb::none();
  }
  return call.run();
}

}  // namespace vecc::python
