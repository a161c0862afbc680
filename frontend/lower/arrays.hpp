#pragma once

// Operations on whole tensors and values.

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "frontend/lower/types.hpp"

namespace vecc::frontend {

/// "f32[n]", "(i64, bool)"
std::string describe(const Context& context, const Value& value);

/// The shared index of each axis.
std::vector<NodeId> axis_indices(Context& context, ir::Nodes extents);

/// Makes `extents` the dimensions of both, if one is a scalar's or they are the same.
void merge_extents(const Context& context, std::vector<NodeId>& extents, ir::Nodes other);

/// Applies a scalar operation, which makes no arrays of its own, to each element.
Tensor map_elements(Context& context, std::span<const Tensor> operands,
                    const std::function<NodeId(std::vector<NodeId>)>& operation);

/// The array of what `element` gives for fresh indices over `extents`. Its new axes come first.
Value tabulate(Context& context, ir::Nodes extents, const std::function<Value(ir::Nodes)>& element);

/// Fixes the axes from `first_axis` on at `positions`, with no range check.
Tensor take(Context& context, const Tensor& array, ir::Nodes positions, std::size_t first_axis = 0);
Value take(Context& context, Value array, ir::Nodes positions);

/// `array` with `axis` moved before the others.
Value with_axis_first(Context& context, Value array, std::size_t axis);

NodeId is_outside(ir::Builder& b, NodeId position, NodeId extent);
/// `position` as an i64, after raising the fault for one outside `extent`.
NodeId check_position(Context& context, NodeId position, NodeId extent);

/// `array` with `part` at the leading `positions`.
Tensor replace(Context& context, Tensor array, ir::Nodes positions, const Tensor& part);

/// The array whose rows are `rows`.
Value stack(Context& context, std::vector<Value> rows);

/// `yes` where the bool `condition` holds, else `no`.
Value choose(Context& context, const Tensor& condition, Value yes, const Value& no);

/// A tensor of a small constant size can be a list of scalars, as variables and states must be.
/// Appends them, in row-major order.
void append_cells(Context& context, const Value& value, std::vector<NodeId>& cells);
std::vector<NodeId> to_cells(Context& context, const Value& value);
/// A value shaped like `model`, from the front of `cells`, which it advances.
Value take_cells(Context& context, Value model, ir::Nodes& cells);
Value from_cells(Context& context, const Value& model, ir::Nodes cells);

/// Converts `value` implicitly to the types of `model`, whose layout and extents it must have.
Value convert_like(Context& context, Value value, const Value& model);

}  // namespace vecc::frontend
