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

/// PyTorch's table.
class Exchange {
 public:
  /// Null unless the object is a tensor, and its type has one.
  static const Exchange* of(nb::handle object);

  /// Valid while the object is. Nothing for a tensor that needs a closer look.
  [[nodiscard]] std::optional<AnyArray> view(nb::handle object) const;
  /// The same for a new tensor, which has no gradient and no pending sign.
  [[nodiscard]] std::optional<AnyArray> view_as_stored(nb::handle object) const;
  [[nodiscard]] CUstream_st* current_stream(Device device) const;

  const DLPackExchangeAPI* api = nullptr;
};

}  // namespace vecc::python
