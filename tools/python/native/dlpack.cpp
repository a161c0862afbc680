#include "tools/python/native/dlpack.hpp"

#include <algorithm>
#include <unordered_map>

#include "runtime/devices/backend.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::python {
namespace {

template <class Managed>
constexpr bool is_versioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
template <class Managed>
constexpr const char* capsule_name = is_versioned<Managed> ? "dltensor_versioned" : "dltensor";

DType element_type(DLDataType given) {
  for (const DType type : all_dtypes) {
    const DLDataType own = to_dlpack(type);
    if (own.code == given.code && own.bits == given.bits && given.lanes == 1) return type;
  }
  throw nb::type_error(
      formatted("vecc has no {}-bit {} type", given.bits * given.lanes,
                given.code == kDLComplex ? "complex" : formatted("DLPack code {}", given.code))
          .c_str());
}

Device device_of(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged)
    return Device::cuda(device.device_id);
  throw nb::type_error(formatted("vecc cannot reach memory of DLPack device type {}",
                                 static_cast<int>(device.device_type))
                           .c_str());
}

AnyArray wrap(const DLTensor& tensor) {
  const DType type = element_type(tensor.dtype);
  const auto rank = static_cast<std::size_t>(tensor.ndim);
  std::optional<Dims> strides;
  if (tensor.strides != nullptr) {
    // A producer that divides unsigned bytes turns a negative stride into a huge one.
    for (std::int64_t& stride :
         strides.emplace(std::span<const std::int64_t>(tensor.strides, rank)))
      stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * size_of(type)) /
               size_of(type);
  }
  return AnyArray::wrap(static_cast<void*>(static_cast<char*>(tensor.data) + tensor.byte_offset),
                        type, Dims(std::span<const std::int64_t>(tensor.shape, rank)), strides,
                        device_of(tensor.device));
}

template <class Managed>
void release(Managed* tensor) {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

template <class Managed>
PyArray take(const nb::capsule& capsule) {
  auto* tensor = static_cast<Managed*>(capsule.data(capsule_name<Managed>));
  PyCapsule_SetName(capsule.ptr(),
                    is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
  const nb::capsule owner(tensor,
                          [](void* taken) noexcept { release(static_cast<Managed*>(taken)); });
  bool read_only = false;
  if constexpr (is_versioned<Managed>) {
    if (tensor->version.major != DLPACK_MAJOR_VERSION)
      throw nb::buffer_error("vecc takes DLPack 1 and older");
    read_only =
        (tensor->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
  }
  const AnyArray array = wrap(tensor->dl_tensor);
  return {read_only ? array.read_only() : array, owner};
}

template <class Managed>
struct Export {
  Managed managed{};
  AnyArray array;

  static void destroy(Managed* managed) {
    const std::unique_ptr<Export> self(static_cast<Export*>(managed->manager_ctx));
    if (!self->array.device().is_gpu() || Py_IsInitialized() == 0) return;
    const Unlocked unlocked;
    self->array.device().backend().await_all();
  }
};

template <class Managed>
nb::capsule give(const AnyArray& array) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below.
  auto* exported = new Export<Managed>{{}, array};
  Managed& managed = exported->managed;
  if constexpr (is_versioned<Managed>)
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed.manager_ctx = exported;
  managed.deleter = Export<Managed>::destroy;
  managed.dl_tensor = {array.address(),
                       to_dlpack(array.device()),
                       array.rank(),
                       to_dlpack(array.type()),
                       const_cast<std::int64_t*>(exported->array.shape().begin()),
                       const_cast<std::int64_t*>(exported->array.strides().begin()),
                       0};
  // A consumer renames the capsule, and then releases the tensor itself.
  return nb::steal<nb::capsule>(
      PyCapsule_New(&managed, capsule_name<Managed>, [](PyObject* capsule) {
        if (PyCapsule_IsValid(capsule, capsule_name<Managed>) != 0)
          release(static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>)));
      }));
}

void check(int status) {
  if (status != 0) nb::raise_python_error();
}

}  // namespace

DLDataType to_dlpack(DType type) {
  DLDataTypeCode code = is_signed_integer(type) ? kDLInt : kDLUInt;
  if (is_float(type)) code = type == DType::bf16 ? kDLBfloat : kDLFloat;
  if (type == DType::boolean) code = kDLBool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

DLDevice to_dlpack(Device device) {
  if (!device.is_gpu()) return {kDLCPU, 0};
  int ordinal = 0;
  while (Device::cuda(ordinal) != device) ++ordinal;
  return {kDLCUDA, ordinal};
}

PyArray from_capsule(const nb::capsule& capsule) {
  return PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensorVersioned>) != 0
             ? take<DLManagedTensorVersioned>(capsule)
             : take<DLManagedTensor>(capsule);
}

nb::capsule to_capsule(const AnyArray& array, bool versioned) {
  return versioned ? give<DLManagedTensorVersioned>(array) : give<DLManagedTensor>(array);
}

const Exchange* Exchange::of(nb::handle object) {
  // Each type is kept alive, so that no other takes its address. The GIL guards the map.
  static auto& known = *new std::unordered_map<PyObject*, Exchange>;
  const nb::handle type = object.type();
  const auto [entry, is_new] = known.try_emplace(type.ptr());
  if (is_new) {
    type.inc_ref();
    const nb::object table = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
    constexpr const char* name = "dlpack_exchange_api";
    const auto* api =
        PyCapsule_IsValid(table.ptr(), name) != 0
            ? static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(table.ptr(), name))
            : nullptr;
    if (api != nullptr && api->header.version.major == DLPACK_MAJOR_VERSION &&
        api->dltensor_from_py_object_no_sync != nullptr && nb::hasattr(type, "new_empty"))
      entry->second.api = api;
  }
  return entry->second.api == nullptr ? nullptr : &entry->second;
}

std::optional<AnyArray> Exchange::view(nb::handle object) const {
  // The table says nothing of gradients, or of a sign that is yet to be applied.
  static const nb::handle requires_grad = nb::str("requires_grad").release();
  static const nb::handle is_neg = nb::str("is_neg").release();
  const nb::object negated = nb::getattr(object, is_neg, nb::none());
  if (nb::getattr(object, requires_grad, nb::none()).ptr() == Py_True ||
      (!negated.is_none() && negated().ptr() == Py_True))
    return std::nullopt;
  return view_as_stored(object);
}

std::optional<AnyArray> Exchange::view_as_stored(nb::handle object) const {
  DLTensor tensor;
  if (api->dltensor_from_py_object_no_sync(object.ptr(), &tensor) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  return tensor.data == nullptr ? std::nullopt : std::optional(wrap(tensor));
}

CUstream_st* Exchange::current_stream(Device device) const {
  void* stream = nullptr;
  check(api->current_work_stream(kDLCUDA, to_dlpack(device).device_id, &stream));
  return static_cast<CUstream_st*>(stream);
}

}  // namespace vecc::python
