#include "frontend/ir/rounds.hpp"

#include "frontend/ir/rewrite.hpp"

namespace vecc::ir {
namespace {

std::vector<NodeId> list(Nodes nodes) { return {nodes.begin(), nodes.end()}; }

}  // namespace

std::size_t Rounds::add_hidden(Builder& b, NodeId value) {
  variables.push_back(b.fresh_variable(b[value].type));
  initial.push_back(b.like(value, 0));
  next.push_back(value);
  return next.size() - 1;
}

Rounds Rounds::copy(Builder& b, NodeId new_index, NodeId round) const {
  Rounds copy{new_index, condition, b.fresh_variables(variables), initial};
  Substitution substitute(b, variables, copy.variables, {{index, round}});
  copy.condition = substitute(condition);
  copy.next = substitute.each(next);
  return copy;
}

Rounds rounds_of(Builder& b, NodeId binder) {
  if (b[binder].op == Op::fold) return rounds_of(b, b.graph().fold(binder));
  const Loop loop = b.graph().loop(binder);
  return {loop.index, loop.condition, list(loop.variables), list(loop.initial), list(loop.next)};
}

Rounds rounds_of(Builder& b, const Fold& fold) {
  const std::vector<NodeId> stepped = Substitution(b, fold.partial, fold.start).each(fold.step);
  const std::vector<NodeId> closed = Substitution(b, fold.partial, stepped).each(fold.close);
  const NodeId goes_on =
      fold.carries_fault ? b.is_zero(fold.left[fold.left.size() - 2]) : Builder::always;
  return {fold.index, goes_on, list(fold.left), list(fold.identity),
          Substitution(b, fold.right, closed).each(fold.merge)};
}

}  // namespace vecc::ir
