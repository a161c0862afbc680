#include "frontend/ir/graph.hpp"

#include <algorithm>
#include <array>

#include "frontend/ir/ranges.hpp"

namespace vecc::ir {
namespace {

/// A fold's payload holds two flags, the size of its partial, and from here that of its scans.
constexpr int scans_shift = 32;

Node binder(Op op, std::uint64_t payload, std::initializer_list<Nodes> parts) {
  Node node{op, DType::boolean, false, payload, {}};
  for (const Nodes part : parts)
    node.operands.insert(node.operands.end(), part.begin(), part.end());
  return node;
}

Nodes take(Nodes& rest, std::size_t count) {
  const Nodes front = rest.first(count);
  rest = rest.subspan(count);
  return front;
}

}  // namespace

const char* name_of(Op op) {
  static constexpr std::array names{
      "constant",  "argument", "dimension",  "load",     "index",    "variable",   "cast",
      "bitcast",   "select",   "add",        "subtract", "multiply", "negate",     "divide",
      "remainder", "bit_and",  "bit_or",     "bit_xor",  "bit_not",  "shift_left", "shift_right",
      "equal",     "less",     "less_equal", "min",      "max",      "abs",        "popcount",
      "clz",       "fma",      "copysign",   "floor",    "ceil",     "trunc",      "rint",
      "sqrt",      "rsqrt",    "cbrt",       "pow",      "exp",      "exp2",       "expm1",
      "log",       "log2",     "log10",      "log1p",    "sin",      "cos",        "tan",
      "asin",      "acos",     "atan",       "atan2",    "sinh",     "cosh",       "tanh",
      "asinh",     "acosh",    "atanh",      "hypot",    "erf",      "erfc",       "lgamma",
      "tgamma",    "loop",     "fold",       "result"};
  static_assert(names.size() == static_cast<std::size_t>(Op::result) + 1);
  return names[static_cast<std::size_t>(op)];
}

Node to_node(const Loop& loop) {
  return binder(Op::loop, loop.variables.size(),
                {{&loop.index, 1}, {&loop.condition, 1}, loop.variables, loop.initial, loop.next});
}

Node to_node(const Fold& fold) {
  return binder(
      Op::fold,
      (4 * fold.partial.size()) + (fold.carries_fault ? 2 : 0) + (fold.commutative ? 1 : 0),
      {{&fold.index, 1},
       fold.partial,
       fold.start,
       fold.step,
       fold.close,
       fold.left,
       fold.right,
       fold.identity,
       fold.merge});
}

void add_scans(Node& fold, Nodes scans) {
  fold.payload += scans.size() << scans_shift;
  fold.operands.insert(fold.operands.end(), scans.begin(), scans.end());
}

NodeId Graph::size() const { return static_cast<NodeId>(nodes_.size()); }

Loop Graph::loop(NodeId id) const {
  const Node& node = nodes_[id];
  Nodes rest = Nodes(node.operands).subspan(2);
  return {node.operands[0], node.operands[1], take(rest, node.payload), take(rest, node.payload),
          take(rest, node.payload)};
}

Fold Graph::fold(NodeId id) const {
  const Node& node = nodes_[id];
  Nodes rest = Nodes(node.operands).subspan(1);
  const std::size_t partials = node.payload % (std::uint64_t{1} << scans_shift) / 4;
  const std::size_t totals = (rest.size() - (3 * partials) - (node.payload >> scans_shift)) / 5;
  return {node.operands[0],     node.payload % 2 == 1,   take(rest, partials),
          take(rest, partials), take(rest, partials),    take(rest, totals),
          take(rest, totals),   take(rest, totals),      take(rest, totals),
          take(rest, totals),   (node.payload & 2) != 0, rest};
}

Nodes Graph::free_variables(NodeId id) const { return variable_sets_[set_of_node_[id]]; }

bool Graph::proves_within(NodeId position, NodeId extent) const {
  return RangeProver(*this).proves_within(position, extent);
}

std::vector<NodeId> Graph::bound_variables(NodeId id) const {
  std::vector<NodeId> bound{nodes_[id].operands[0]};
  const auto add = [&](Nodes more) { bound.insert(bound.end(), more.begin(), more.end()); };
  if (nodes_[id].op == Op::loop) {
    add(loop(id).variables);
  } else {
    const Fold parts = fold(id);
    for (const Nodes variables : {parts.partial, parts.left, parts.right}) add(variables);
    std::ranges::copy_if(parts.scans, std::back_inserter(bound),
                         [&](NodeId part) { return nodes_[part].op == Op::variable; });
  }
  return bound;
}

NodeId Graph::append(Node node) {
  const NodeId id = size();
  nodes_.push_back(std::move(node));
  set_of_node_.push_back(find_free_variables(id));
  return id;
}

bool Graph::uses(NodeId id, NodeId variable) const {
  return std::ranges::binary_search(free_variables(id), variable);
}

std::uint32_t Graph::find_free_variables(NodeId id) {
  const Node& node = nodes_[id];
  std::vector<NodeId> used;
  for (const NodeId operand : node.operands) {
    const Nodes more = free_variables(operand);
    used.insert(used.end(), more.begin(), more.end());
  }
  if (node.op == Op::index || node.op == Op::variable) used.push_back(id);
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  if (is_binder(node.op)) {
    std::vector<NodeId> bound = bound_variables(id);
    std::ranges::sort(bound);
    std::erase_if(used,
                  [&](NodeId variable) { return std::ranges::binary_search(bound, variable); });
  }
  if (used.empty()) return 0;
  for (const NodeId operand : node.operands) {
    if (variable_sets_[set_of_node_[operand]] == used) return set_of_node_[operand];
  }
  variable_sets_.push_back(std::move(used));
  return static_cast<std::uint32_t>(variable_sets_.size() - 1);
}

}  // namespace vecc::ir
