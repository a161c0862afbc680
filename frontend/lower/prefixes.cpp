#include "frontend/lower/prefixes.hpp"

#include <algorithm>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/linear.hpp"
#include "frontend/ir/nests.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

std::vector<NodeId> with_rows(NodeId length, ir::Nodes row_extents) {
  std::vector<NodeId> extents{length};
  extents.insert(extents.end(), row_extents.begin(), row_extents.end());
  return extents;
}

/// Whether `position` takes equal steps, and so cannot stay in an array for more rounds than that
/// has elements.
bool advances(const ir::Graph& graph, NodeId position, NodeId index) {
  const auto is_fixed = [&](NodeId id) {
    return std::ranges::none_of(graph.free_variables(id), [&](NodeId variable) {
      return variable == index || graph[variable].op == Op::variable;
    });
  };
  const auto is_index = [&](NodeId id) {
    return graph[id].op == Op::cast && graph[id].operands[0] == index;
  };
  const ir::Node& node = graph[position];
  if (node.op == Op::cast && graph[node.operands[0]].type == DType::i32) {
    const ir::Node& counter = graph[node.operands[0]];
    return is_index(node.operands[0]) ||
           (counter.op == Op::add && std::ranges::any_of(counter.operands, is_index) &&
            std::ranges::any_of(counter.operands, is_fixed));
  }
  ir::Linear form = ir::linear_form(graph, position);
  return form.terms.erase(index) == 1 &&
         std::ranges::all_of(form.terms, [&](const auto& term) { return is_fixed(term.first); });
}

/// The conditions under which a fault with this site is sure to be raised.
std::vector<NodeId> sure_causes(Builder& b, NodeId site) {
  std::vector<NodeId> causes;
  for (std::vector<NodeId> pending{site}; !pending.empty();) {
    const ir::Node& node = b[pending.back()];
    pending.pop_back();
    if (node.op != Op::select) continue;
    b.spend(1);
    if (b.bits_of(node.operands[1]).value_or(0) != 0) {
      causes.push_back(node.operands[0]);
      pending.push_back(node.operands[2]);
    } else if (node.operands[0] == b.is_zero(node.operands[2])) {  // See Context::first_of.
      pending.insert(pending.end(), {node.operands[1], node.operands[2]});
    }
  }
  return causes;
}

/// The length of an array that the rounds walk along, so that they fault when they pass its end.
std::optional<NodeId> walked_length(Context& context, const Round& round) {
  Builder& b = context.builder;
  for (const NodeId cause : sure_causes(b, round.fault_site)) {
    for (const NodeId test : b[cause].operands) {
      if (b[test].op != Op::less_equal || b[b[test].operands[0]].type != DType::i64) continue;
      const NodeId length = b[test].operands[0];
      const NodeId position = b[test].operands[1];
      if (cause == is_outside(b, position, length) && ir::is_formula(b.graph(), length) &&
          advances(b.graph(), position, round.index) && context.is_always_at_least(length, 0))
        return length;
    }
  }
  return std::nullopt;
}

std::optional<NodeId> bounding_dimension(Context& context, NodeId index) {
  for (std::size_t i = 0; i < context.dimensions.size(); ++i) {
    const NodeId dimension = context.builder.leaf(Op::dimension, DType::i64, i);
    if (context.is_always_within(index, dimension)) return dimension;
  }
  return std::nullopt;
}

std::vector<NodeId> nodes_of(const Value& value) {
  std::vector<NodeId> nodes;
  for (const Tensor& leaf : value.leaves)
    nodes.insert(nodes.end(), {leaf.element, leaf.fault.site, leaf.fault.value});
  return nodes;
}

}  // namespace

std::optional<LongerScan> LongerScan::make(Context& context, const Round& round,
                                           ir::Nodes row_extents, const Prefixes& prefixes) {
  Builder& b = context.builder;
  LongerScan scan;
  std::optional<NodeId> length = bounding_dimension(context, round.index);
  if (!length) {
    scan.overrun_ = walked_length(context, round);
    if (!scan.overrun_) return std::nullopt;
    length = b.apply(Op::add, {*scan.overrun_, b.integer(1)});
  }
  scan.array_ = tabulate(context, with_rows(*length, row_extents), prefixes);
  const auto is_axis = [&](NodeId variable) { return ir::is_array_axis(b.graph(), variable); };
  for (const NodeId id : nodes_of(scan.array_)) {
    // It also runs rounds that the program does not.
    if (!std::ranges::all_of(b.graph().free_variables(id), is_axis) || ir::may_hang(b, id))
      return std::nullopt;
  }
  return scan;
}

Value LongerScan::at(Context& context, NodeId position) const {
  if (!overrun_) return take(context, array_, {&position, 1});
  Builder& b = context.builder;
  const NodeId last = b.apply(Op::min, {position, *overrun_});
  Value element = take(context, array_, {&last, 1});
  // The scan's own fault comes first. This one tells the same bound to a scan of this scan.
  if (element.leaves[0].rank() == 0)
    context.raise_if(is_outside(b, position, *overrun_), "index {} is out of range", position);
  return element;
}

bool LongerScan::shares_a_variable_with(const ir::Graph& graph, NodeId id) const {
  return std::ranges::any_of(nodes_of(array_), [&](NodeId own) {
    const ir::Nodes used = graph.free_variables(own);
    return std::ranges::find_first_of(used, graph.free_variables(id)) != used.end();
  });
}

Value tabulate_scan(Context& context, const Round& round, ir::Nodes row_extents,
                    const Prefixes& prefixes) {
  const NodeId length = context.builder[round.index].operands[0];
  if (!ir::is_formula(context.builder.graph(), length)) {
    if (const auto longer = LongerScan::make(context, round, row_extents, prefixes)) {
      return tabulate(context, {&length, 1},
                      [&](ir::Nodes last) { return longer->at(context, last[0]); });
    }
  }
  return tabulate(context, with_rows(length, row_extents), prefixes);
}

}  // namespace vecc::frontend
