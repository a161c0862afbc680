#include "frontend/ir/rewrite.hpp"

#include <algorithm>

namespace vecc::ir {

NodeId Rewriter::operator()(NodeId root) {
  is_ready(root);
  while (!pending_.empty()) {
    builder_.spend(1);
    const NodeId id = pending_.back();
    if (rewritten_.contains(id)) {
      pending_.pop_back();
    } else if (const auto result = try_rebuild(id)) {
      rewritten_.emplace(id, *result);
    }
  }
  return rewritten_.at(root);
}

std::vector<NodeId> Rewriter::each(Nodes roots) {
  std::vector<NodeId> results;
  for (const NodeId root : roots) results.push_back((*this)(root));
  return results;
}

// Queues `id` if it is not ready.
bool Rewriter::is_ready(NodeId id) {
  if (rewritten_.contains(id)) return true;
  const auto result = shortcut(id);
  if (result) {
    rewritten_.emplace(id, *result);
  } else {
    pending_.push_back(id);
  }
  return result.has_value();
}

bool Rewriter::are_ready(Nodes ids) {
  bool ready = true;
  for (const NodeId id : ids) ready = is_ready(id) && ready;
  return ready;
}

std::optional<NodeId> Rewriter::try_rebuild(NodeId id) {
  const Node& node = builder_[id];
  if (is_binder(node.op) && copies_binders()) return try_rebuild_binder(id);
  if (node.op == Op::select) {
    // Skipping the side that is not chosen makes a constant index into a list cheap.
    if (!is_ready(node.operands[0])) return std::nullopt;
    if (const auto condition = builder_.bits_of(rewritten_.at(node.operands[0]))) {
      const NodeId chosen = node.operands[*condition != 0 ? 1 : 2];
      return is_ready(chosen) ? std::optional(rewritten_.at(chosen)) : std::nullopt;
    }
  }
  return try_rebuild_operands(id);
}

std::optional<NodeId> Rewriter::try_rebuild_operands(NodeId id) {
  if (!are_ready(builder_[id].operands)) return std::nullopt;
  Node node = builder_[id];
  for (NodeId& operand : node.operands) operand = rewritten_.at(operand);
  adjust(node);
  return builder_.make(std::move(node));
}

std::optional<NodeId> Rewriter::try_rebuild_binder(NodeId id) {
  const Graph& graph = builder_.graph();
  const Nodes free = graph.free_variables(id);
  auto [known, is_original] = builder_.recipe_of_binder_.try_emplace(id, 1, id);
  if (is_original) {
    known->second.insert(known->second.end(), free.begin(), free.end());
    builder_.binder_of_recipe_.emplace(known->second, id);
  }
  std::vector<NodeId> recipe = known->second;
  for (NodeId& variable : std::span(recipe).subspan(1)) {
    if (const auto it = rewritten_.find(variable); it != rewritten_.end()) variable = it->second;
  }
  if (const auto it = builder_.binder_of_recipe_.find(recipe);
      it != builder_.binder_of_recipe_.end()) {
    return it->second;
  }

  const std::vector<NodeId> bound = graph.bound_variables(id);
  if (!rewritten_.contains(bound[0])) {
    const NodeId extent = graph[bound[0]].operands[0];
    if (!is_ready(extent)) return std::nullopt;
    for (const NodeId variable : bound) {
      rewritten_[variable] = variable == bound[0] ? builder_.fresh_index(rewritten_.at(extent))
                                                  : builder_.fresh_variable(graph[variable].type);
    }
  }
  Builder::Origin origin = builder_.origin_of(id);
  if (!are_ready(origin.images)) return std::nullopt;
  const auto copy = try_rebuild_operands(id);
  if (!copy) return std::nullopt;
  for (NodeId& image : origin.images) image = rewritten_.at(image);
  // An image that the copy has simplified away would miss later substitutions.
  const auto is_current = [&](NodeId image) {
    return std::ranges::includes(graph.free_variables(*copy), graph.free_variables(image));
  };
  if (std::ranges::all_of(origin.images, is_current))
    builder_.origins_.emplace(*copy, std::move(origin));
  builder_.binder_of_recipe_.emplace(recipe, *copy);
  // A copy that only renames variables can stand for its original in later copies.
  std::vector<NodeId> images(recipe.begin() + 1, recipe.end());
  std::ranges::sort(images);
  if (std::ranges::equal(images, graph.free_variables(*copy))) {
    builder_.recipe_of_binder_.emplace(*copy, std::move(recipe));
  }
  return copy;
}

Substitution::Substitution(Builder& builder, std::unordered_map<NodeId, NodeId> replacements)
    : Rewriter(builder) {
  rewritten_ = std::move(replacements);
}

Substitution::Substitution(Builder& builder, Nodes from, Nodes to,
                           std::unordered_map<NodeId, NodeId> others)
    : Substitution(builder, std::move(others)) {
  for (std::size_t i = 0; i < from.size(); ++i) rewritten_[from[i]] = to[i];
}

std::optional<NodeId> Substitution::shortcut(NodeId id) {
  const Nodes free = builder_.graph().free_variables(id);
  builder_.spend(free.size() / 8);
  const bool is_affected = std::ranges::any_of(free, [&](NodeId variable) {
    const auto it = rewritten_.find(variable);
    return it != rewritten_.end() && it->second != variable;
  });
  return is_affected ? std::nullopt : std::optional(id);
}

}  // namespace vecc::ir
