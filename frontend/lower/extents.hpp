#pragma once

// An extent is an i64 in a normal form, so that equal lengths are one node. Below 0 it means empty.

#include <string>

#include "frontend/lower/context.hpp"

namespace vecc::frontend {

/// The integer `length` as an extent.
NodeId to_extent(Context& context, NodeId length);

/// The extent of first..end, which are integers of one type.
NodeId extent_between(Context& context, NodeId first, NodeId end);

/// The number of elements: never negative.
NodeId length_of(Context& context, NodeId extent);

/// `extent`, or 0 where the program does not get here, unless the dimensions already bound it.
NodeId extent_on_this_path(Context& context, NodeId extent);

/// "[n - 1, 3]", or nothing for a scalar.
std::string describe(const Context& context, ir::Nodes extents);

}  // namespace vecc::frontend
