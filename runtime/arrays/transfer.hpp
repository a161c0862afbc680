#pragma once

#include <vecc/any_array.hpp>

namespace vecc::detail {

/// Copies between arrays of one shape, with any strides and on any devices. The target's type
/// must hold the source's without loss. Where the target repeats an element, so must the source.
void transfer(const AnyArray& to, const AnyArray& from, const Stream& stream);

}  // namespace vecc::detail
