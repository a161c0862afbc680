#pragma once

#include <optional>
#include <vector>

#include "frontend/ir/graph.hpp"
#include "runtime/interface/signature.hpp"

namespace vecc::ir {

/// A run-time fault as a value: an i32 site, which is 0 for none, and the offending i64.
struct Fault {
  NodeId site;
  NodeId value;
};

/// A scan, or a loop that yields an array, which a store carries along one of its axes. A
/// phase carries scans likewise.
struct Running {
  NodeId binder;  ///< A fold or loop that binds the store's index for that axis.
  /// Variables that stand for its results once it has passed the index. A payload says which.
  std::vector<NodeId> results;
};

/// Folds with no free variables that run in one pass. They all bind `index`, and use the results
/// of earlier phases only.
struct Phase {
  NodeId index;
  std::vector<NodeId> folds;
  std::vector<Running> running{};  ///< The scans of those folds.
};

/// The outputs of one core shape. Phases and one-dimensional stores over the same extent share
/// their index node, so an element that several of them use is one node.
struct Store {
  std::vector<NodeId> indices;     ///< One for each core axis; none for scalar outputs.
  std::vector<int> operands;       ///< Into Signature::operands.
  std::vector<NodeId> values;      ///< One for each operand, of its type.
  std::optional<Fault> fault;      ///< Of one element.
  std::vector<Running> running{};  ///< Each may use the results of those before it.
};

/// What one item computes: its phases, in order, then its stores.
struct Function {
  detail::Signature signature;
  Graph graph;
  std::vector<std::vector<NodeId>> extents;  ///< Of each operand's core axes.
  std::vector<Phase> phases;
  /// Folds whose free variables are all indices of the one array store.
  std::vector<Phase> element_phases;
  /// The first has no indices and is always there, since it also holds the item's own fault.
  std::vector<Store> stores;
  /// The same work with no loop or fold repeated, if any is here; see detail::Signature.
  std::vector<Function> steps;
};

}  // namespace vecc::ir
