#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "frontend/ir/builder.hpp"

namespace vecc::ir {

/// Rebuilds nodes from their rewritten operands. It does not recurse, as graphs can be very deep.
class Rewriter {
 public:
  explicit Rewriter(Builder& builder) : builder_(builder) {}
  virtual ~Rewriter() = default;

  NodeId operator()(NodeId root);
  std::vector<NodeId> each(Nodes roots);

 protected:
  /// The result for `id`, if it does not come from rebuilding.
  virtual std::optional<NodeId> shortcut(NodeId id) = 0;
  /// Edits a node whose operands have been rewritten.
  virtual void adjust(Node& /*node*/) {}
  /// If not, a rebuilt loop or fold keeps its variables, so the old one must go out of use.
  [[nodiscard]] virtual bool copies_binders() const { return true; }

  Builder& builder_;
  std::unordered_map<NodeId, NodeId> rewritten_;

 private:
  bool is_ready(NodeId id);
  bool are_ready(Nodes ids);
  std::optional<NodeId> try_rebuild(NodeId id);
  std::optional<NodeId> try_rebuild_operands(NodeId id);
  std::optional<NodeId> try_rebuild_binder(NodeId id);

  std::vector<NodeId> pending_;
};

/// Replaces free indices and variables, all at once.
class Substitution final : public Rewriter {
 public:
  Substitution(Builder& builder, std::unordered_map<NodeId, NodeId> replacements);
  Substitution(Builder& builder, Nodes from, Nodes to,
               std::unordered_map<NodeId, NodeId> others = {});

 protected:
  std::optional<NodeId> shortcut(NodeId id) override;
};

}  // namespace vecc::ir
