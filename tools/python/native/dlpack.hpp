#pragma once

// Arrays to and from DLPack: its capsules, and its table of C functions.

#include <dlpack/dlpack.h>

#include "tools/python/native/array.hpp"

namespace vecc::python {

DLDevice to_dlpack(Device device);
DLDataType to_dlpack(DType type);

/// Takes the tensor over.
PyArray from_capsule(const nb::capsule& capsule);
/// The array must be vecc's own. Its release waits for the device, as others may have used it on
/// streams that vecc does not know.
nb::capsule to_capsule(const AnyArray& array, bool versioned);

/// A library whose array type has the table, such as PyTorch.
class Exchange {
 public:
  /// Null if the object's type has none.
  static const Exchange* of(nb::handle object);

  /// Valid while the object is. Nothing for a tensor that needs a closer look.
  [[nodiscard]] std::optional<AnyArray> view(nb::handle object) const;
  [[nodiscard]] CUstream_st* current_stream(Device device) const;

  struct Release {
    void operator()(DLManagedTensorVersioned* tensor) const;
  };
  using Tensor = std::unique_ptr<DLManagedTensorVersioned, Release>;

  /// In the library's own memory, for its current stream. It needs no GIL.
  [[nodiscard]] std::pair<Tensor, AnyArray> allocate(DType type, Dims shape, Device device) const;
  [[nodiscard]] nb::object to_object(Tensor tensor) const;

  const DLPackExchangeAPI* api = nullptr;
};

}  // namespace vecc::python
