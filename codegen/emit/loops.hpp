#pragma once

// Loops and folds that one thread runs by itself.

#include "codegen/emit/scope.hpp"

namespace vecc::codegen {

/// Folds over one index, seen as one fold with all of their values.
struct Folds {
  Folds(const ir::Graph& graph, Nodes folds);

  [[nodiscard]] std::vector<NodeId> roots() const;
  /// Merges two totals that have the same number of lanes.
  [[nodiscard]] Values merged(const Scope& scope, const Values& left, const Values& right) const;
  /// Merges a partial into the total before it.
  [[nodiscard]] Values closed_into(const Scope& scope, const Values& total,
                                   const Values& state) const;

  /// Whether any fold has yet to fault, in each lane. A bad bound must not keep a device busy.
  [[nodiscard]] Value still_matters(Kernel& k, const Values& total) const;

  bool ordered = false;
  std::vector<std::size_t> fault_sites;  ///< Among the totals. Empty unless every fold has one.
  std::vector<NodeId> partial, start, step, close, identity, merge;
  std::vector<NodeId> sides;  ///< The left variables, then the right ones.
};

/// What the node takes from `scope` must be there already.
Values emit_loop(Scope& scope, NodeId id);
Values emit_fold(Scope& scope, NodeId id);

}  // namespace vecc::codegen
