#include "frontend/ir/inner_scans.hpp"

#include <algorithm>

#include "frontend/ir/linear.hpp"
#include "frontend/ir/nests.hpp"
#include "frontend/ir/rewrite.hpp"
#include "frontend/ir/running.hpp"
#include "frontend/ir/walk.hpp"

namespace vecc::ir {
namespace {

bool uses_any(const Graph& graph, NodeId id, const std::set<NodeId>& variables) {
  return std::ranges::any_of(graph.free_variables(id),
                             [&](NodeId variable) { return variables.contains(variable); });
}

std::set<NodeId> bound_by(NodeId index, Nodes variables) {
  std::set<NodeId> bound(variables.begin(), variables.end());
  bound.insert(index);
  return bound;
}

/// Puts values in place of the results of a scan, within the body of the loop that binds `own`.
class Replacement final : public Rewriter {
 public:
  Replacement(Builder& builder, const std::set<NodeId>& own, NodeId scan, Nodes values)
      : Rewriter(builder), own_(own), scan_(scan), values_(values) {}

 protected:
  std::optional<NodeId> shortcut(NodeId id) override {
    const Node& node = builder_[id];
    if (node.op == Op::result && node.operands[0] == scan_) return values_[node.payload];
    const bool stays = id < scan_ || own_.contains(id) || !uses_any(builder_.graph(), id, own_);
    return stays ? std::optional(id) : std::nullopt;
  }
  [[nodiscard]] bool copies_binders() const override { return false; }

 private:
  const std::set<NodeId>& own_;
  NodeId scan_;
  Nodes values_;
};

/// Whether a temporary array can hold the scan that `binder` is an element of.
bool has_array(const Builder& b, NodeId binder) {
  const Graph& graph = b.graph();
  const auto is_axis = [&](NodeId variable) { return is_array_axis(graph, variable); };
  if (end_of(graph, binder) && std::ranges::all_of(graph.free_variables(binder), is_axis))
    return true;
  const Builder::Origin array = b.origin_of(binder);
  return std::ranges::equal(graph.free_variables(array.binder), array.images,
                            [&](NodeId variable, NodeId image) {
                              return graph.free_variables(image).empty() || is_axis(variable);
                            });
}

/// The scans with no array that `body` reads at a position that changes with `own`, the reader's
/// index and variables, and that do not depend on those otherwise.
std::vector<NodeId> find_inner_scans(Builder& b, const std::set<NodeId>& own, Nodes body) {
  const Graph& graph = b.graph();
  std::set<NodeId> in_scope;
  for (const NodeId root : body)
    in_scope.insert(graph.free_variables(root).begin(), graph.free_variables(root).end());
  std::vector<NodeId> found;
  walk(graph, {body.begin(), body.end()}, [&](NodeId id) {
    if (own.contains(id) || !uses_any(graph, id, own)) return false;
    if (!is_binder(graph[id].op)) return true;
    b.spend(1);
    if (end_of(graph, b.origin_of(id).binder) && !has_array(b, id) &&
        std::ranges::includes(in_scope, graph.free_variables(id)) && only_ends_at(graph, id, own))
      found.push_back(id);
    return true;
  });
  return found;
}

/// Whether `position` may move forwards with `index`. A gather does not, nor does n - 1 - index.
bool rises(const Graph& graph, NodeId position, NodeId index) {
  bool may_rise = true;
  walk(graph, {position}, [&](NodeId id) {
    if (!uses_any(graph, id, {index})) return false;
    const Op op = graph[id].op;
    const bool is_difference = op == Op::subtract || op == Op::negate;
    may_rise &= op != Op::load && (!is_difference || linear_form(graph, id).terms[index] >= 0);
    return may_rise;
  });
  return may_rise;
}

/// Both of these add the scan's state to the variables of `outer`, and give its next values.
std::vector<NodeId> carry_in_step(Builder& b, Rounds& outer, const Rounds& scan) {
  Rounds inner = scan.copy(b, outer.index, outer.index);
  outer.variables.insert(outer.variables.end(), inner.variables.begin(), inner.variables.end());
  outer.initial.insert(outer.initial.end(), inner.initial.begin(), inner.initial.end());
  for (std::size_t i = 0; i < inner.next.size(); ++i)
    inner.next[i] = b.select(inner.condition, inner.next[i], inner.variables[i]);
  return inner.next;
}

/// The scan goes on from where it was last read, and starts again only for an earlier position.
std::vector<NodeId> carry_resuming(Builder& b, Rounds& outer, const Rounds& scan) {
  const NodeId length = b.apply(Op::max, {b[scan.index].operands[0], Builder::zero_i64});
  const NodeId done = b.fresh_variable(DType::i64);
  const NodeId restarts = b.apply(Op::less, {length, done});
  const NodeId first = b.select(restarts, Builder::zero_i64, done);
  const NodeId index = b.fresh_index(b.apply(Op::subtract, {length, first}));
  Rounds rest = scan.copy(b, index, b.apply(Op::add, {first, index}));
  for (NodeId& initial : rest.initial) {
    outer.initial.push_back(initial);
    outer.variables.push_back(b.fresh_variable(b[initial].type));
    initial = b.select(restarts, initial, outer.variables.back());
  }
  outer.variables.push_back(done);
  outer.initial.push_back(Builder::zero_i64);
  std::vector<NodeId> values = b.loop(rest.loop());
  values.push_back(length);
  return values;
}

Rounds with_inner_scans(Builder& b, Rounds outer) {
  while (true) {
    const std::set<NodeId> own = bound_by(outer.index, outer.variables);
    const std::vector<NodeId> scans = find_inner_scans(b, own, outer.next);
    if (scans.empty()) return outer;
    const auto carry = end_of(b.graph(), scans[0]) == outer.index ? carry_in_step : carry_resuming;
    const std::vector<NodeId> values = carry(b, outer, with_inner_scans(b, rounds_of(b, scans[0])));
    outer.next = Replacement(b, own, scans[0], values).each(outer.next);
    outer.next.insert(outer.next.end(), values.begin(), values.end());
  }
}

}  // namespace

std::vector<NodeId> make_loop(Builder& builder, const Rounds& rounds) {
  std::vector<NodeId> results = builder.loop(with_inner_scans(builder, rounds).loop());
  results.resize(rounds.variables.size());
  return results;
}

std::vector<NodeId> make_fold(Builder& builder, const Fold& fold) {
  const Graph& graph = builder.graph();
  // A fold gives up its threads only where that spares it repeats.
  const auto gains = [&](NodeId scan) { return rises(graph, graph.length_of(scan), fold.index); };
  return std::ranges::any_of(find_inner_scans(builder, {fold.index}, fold.step), gains)
             ? make_loop(builder, rounds_of(builder, fold))
             : builder.fold(fold);
}

}  // namespace vecc::ir
