#pragma once

#include <vector>

#include "frontend/ir/builder.hpp"
#include "frontend/ir/function.hpp"
#include "frontend/syntax/tree.hpp"

namespace vecc::frontend {

using ir::NodeId;

inline constexpr ir::Fault no_fault{ir::Builder::zero_i32, ir::Builder::zero_i64};

constexpr bool can_fault(const ir::Fault& fault) { return fault.site != no_fault.site; }

/// A scalar or an array. An array is never stored: it is the formula for one element, in terms of
/// Builder::axis_index, and that element's fault is raised by whatever reads it.
struct Tensor {
  NodeId element = 0;
  std::vector<NodeId> extents{};
  ir::Fault fault = no_fault;

  [[nodiscard]] std::size_t rank() const { return extents.size(); }
};

/// What an expression gives: a tensor, nested tuples of them, or nothing.
struct Value {
  Layout layout;
  std::vector<Tensor> leaves;

  Value() = default;
  explicit Value(Tensor tensor) : layout("."), leaves{std::move(tensor)} {}
  explicit Value(NodeId scalar) : Value(Tensor{scalar}) {}
  Value(Layout nesting, std::vector<Tensor> tensors)
      : layout(std::move(nesting)), leaves(std::move(tensors)) {}

  static Value tuple(const std::vector<Value>& fields);

  [[nodiscard]] bool is_nothing() const { return layout.empty(); }
  [[nodiscard]] bool is_tuple() const { return layout.size() > 1; }
  /// None unless it is a tuple.
  [[nodiscard]] std::vector<Value> fields() const;
};

}  // namespace vecc::frontend
