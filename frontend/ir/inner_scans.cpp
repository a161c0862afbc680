#include "frontend/ir/inner_scans.hpp"

#include <algorithm>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/rewrite.hpp"
#include "frontend/ir/running.hpp"
#include "frontend/ir/walk.hpp"

namespace vecc::ir {
namespace {

std::vector<NodeId> rewritten(Rewriter&& rewrite, Nodes roots) {
  std::vector<NodeId> results;
  for (const NodeId root : roots) results.push_back(rewrite(root));
  return results;
}

std::vector<NodeId> substituted(Builder& b, Nodes roots, Nodes from, Nodes to) {
  std::unordered_map<NodeId, NodeId> replacements;
  for (std::size_t i = 0; i < from.size(); ++i) replacements[from[i]] = to[i];
  return rewritten(Substitution(b, std::move(replacements)), roots);
}

/// A loop that owns its lists.
struct Rounds {
  NodeId index;
  NodeId condition;
  std::vector<NodeId> variables;
  std::vector<NodeId> initial;
  std::vector<NodeId> next;
};

Rounds rounds_of(const Loop& loop) {
  const auto list = [](Nodes nodes) { return std::vector(nodes.begin(), nodes.end()); };
  return {loop.index, loop.condition, list(loop.variables), list(loop.initial), list(loop.next)};
}

/// With a partial for each element.
Rounds rounds_of(Builder& b, const Fold& fold) {
  const std::vector<NodeId> own =
      substituted(b, fold.close, fold.partial, substituted(b, fold.step, fold.partial, fold.start));
  const NodeId goes_on =
      fold.carries_fault ? b.is_zero(fold.left[fold.left.size() - 2]) : Builder::always;
  return rounds_of(
      {fold.index, goes_on, fold.left, fold.identity, substituted(b, fold.merge, fold.right, own)});
}

/// Puts values in place of the results of a loop or fold that ends at `index`.
class Replacement final : public Rewriter {
 public:
  Replacement(Builder& builder, NodeId index, NodeId binder, Nodes values)
      : Rewriter(builder), index_(index), binder_(binder), values_(values) {}

 protected:
  std::optional<NodeId> shortcut(NodeId id) override {
    const Node& node = builder_[id];
    if (node.op == Op::result && node.operands[0] == binder_) return values_[node.payload];
    const bool stays = is_binder(node.op) || id == index_ ||
                       !std::ranges::binary_search(builder_.graph().free_variables(id), index_);
    return stays ? std::optional(id) : std::nullopt;
  }

 private:
  NodeId index_;
  NodeId binder_;
  Nodes values_;
};

/// One that `roots` read at `index`, and that uses none of `own`, the reader's variables.
std::optional<NodeId> find_inner_scan(Builder& b, NodeId index, Nodes own, Nodes roots) {
  const Graph& graph = b.graph();
  const auto fits_no_array = [&](NodeId variable) {
    return graph[variable].op != Op::index ||
           formula_of(graph, graph[variable].operands[0]).terms.empty();
  };
  std::optional<NodeId> found;
  walk(graph, {roots.begin(), roots.end()}, [&](NodeId id) {
    const Nodes free = graph.free_variables(id);
    if (found || !std::ranges::binary_search(free, index)) return false;
    if (!is_binder(graph[id].op)) return true;
    b.spend(1);
    if (end_of(graph, id) == index && std::ranges::any_of(free, fits_no_array) &&
        std::ranges::find_first_of(free, own) == free.end() && only_ends_at(graph, id, {index}))
      found = id;
    return false;
  });
  return found;
}

std::vector<NodeId> carry_inner_scans(Builder& b, Rounds outer) {
  const std::size_t count = outer.variables.size();
  while (const auto scan = find_inner_scan(b, outer.index, outer.variables, outer.next)) {
    Rounds inner = b[*scan].op == Op::loop ? rounds_of(b.graph().loop(*scan))
                                           : rounds_of(b, b.graph().fold(*scan));
    for (std::size_t i = 0; i < inner.next.size(); ++i)
      inner.next[i] = b.select(inner.condition, inner.next[i], inner.variables[i]);
    std::vector<NodeId> fresh = b.fresh_variables(inner.variables);
    outer.variables.insert(outer.variables.end(), fresh.begin(), fresh.end());
    outer.initial.insert(outer.initial.end(), inner.initial.begin(), inner.initial.end());
    inner.variables.push_back(inner.index);
    fresh.push_back(outer.index);
    const std::vector<NodeId> values = substituted(b, inner.next, inner.variables, fresh);
    outer.next = rewritten(Replacement(b, outer.index, *scan, values), outer.next);
    outer.next.insert(outer.next.end(), values.begin(), values.end());
  }
  std::vector<NodeId> results =
      b.loop({outer.index, outer.condition, outer.variables, outer.initial, outer.next});
  results.resize(count);
  return results;
}

}  // namespace

std::vector<NodeId> make_loop(Builder& builder, const Loop& loop) {
  // An element of an array keeps its form, since a store or a later reader may run it all at once.
  return prefix_end(builder.graph(), builder[loop.index].operands[0])
             ? builder.loop(loop)
             : carry_inner_scans(builder, rounds_of(loop));
}

std::vector<NodeId> make_fold(Builder& builder, const Fold& fold) {
  if (prefix_end(builder.graph(), builder[fold.index].operands[0]) ||
      !find_inner_scan(builder, fold.index, fold.partial, fold.step))
    return builder.fold(fold);
  return carry_inner_scans(builder, rounds_of(builder, fold));
}

}  // namespace vecc::ir
