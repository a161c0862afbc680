#pragma once

// Where the schedules compute each loop and fold: as far out as its free variables allow.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "frontend/ir/builder.hpp"
#include "frontend/ir/function.hpp"
#include "frontend/ir/running.hpp"

namespace vecc::ir {

/// A loop or fold, in one of the places where it is computed.
struct Nest {
  NodeId binder;
  std::vector<NodeId> indices;  ///< It is computed once for each value of these.
  bool certain;                 ///< The program asks for every one of those values.
};

/// Calls `visit` for each nest in `stores`, from the outside in. It returns the nodes that are read
/// in place of the nest, or nothing to go inside. `spread` are the folds that get teams of their
/// own, each of which runs the function's phases again.
void visit_nests(Builder& builder, std::span<const Store> stores, Nodes spread,
                 const RunningAxes& running,
                 const std::function<std::optional<Nodes>(const Nest&)>& visit);

/// Whether `extent` is that of a `while` loop.
bool is_while(const Graph& graph, NodeId extent);
/// Whether a temporary array can have an axis for this index or variable.
bool is_array_axis(const Graph& graph, NodeId variable);

/// The loops and folds that `root` computes for itself, from the outside in.
std::vector<NodeId> binders_within(Builder& builder, NodeId root);
/// Whether data decides how long one of those runs, so that it must not run unless asked for.
bool may_hang(Builder& builder, NodeId root);

}  // namespace vecc::ir
