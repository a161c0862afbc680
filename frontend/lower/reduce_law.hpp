#pragma once

#include "frontend/lower/value.hpp"

namespace vecc::frontend {

/// What one `reduce` assumes about its operator, as nodes that can be tried on sample values.
struct ReduceLaw {
  Span operator_name;
  Span identity_span;
  bool commutative = false;
  std::vector<NodeId> identity{};
  NodeId index = 0;
  std::vector<NodeId> item{};  ///< The element at `index`, in the state's types.
  std::vector<NodeId> left{};
  std::vector<NodeId> right{};
  std::vector<NodeId> combined{};  ///< The operator on `left` and `right`.
  NodeId fault_site = 0;           ///< Of `combined`.
};

}  // namespace vecc::frontend
