#pragma once

// Turns what a kernel wrote in a fault record into a message.

#include <cstdint>

#include <vecc/error.hpp>

#include "runtime/interface/parameters.hpp"

namespace vecc::detail {

/// The tag for the function's kernels to report under. It stays valid after the module has gone,
/// since a stream may be synchronised later than that.
std::uint64_t register_faults(const Signature& signature, bool ragged);

Error fault_error(const FaultRecord& record);

/// The short error that points back to a sticky one. Work on several threads must prefer any other
/// error, which may be the one full report.
struct AlreadyReported : Error {
  using Error::Error;
};

}  // namespace vecc::detail
