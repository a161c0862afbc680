#include "frontend/ir/sharing.hpp"

#include <algorithm>
#include <bit>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/walk.hpp"

namespace vecc::ir {

Sharing::Sharing(Builder& builder, std::span<const Store> stores)
    : inputs_(builder.graph().size()) {
  const Graph& graph = builder.graph();
  builder.spend(graph.size() / 16);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::load || node.op == Op::argument) inputs_[id] = Inputs{1} << node.payload;
    if (node.op == Op::load) arrays_ |= inputs_[id];
    for (const NodeId operand : node.operands) inputs_[id] |= inputs_[operand];
  }
  const auto add_pass = [&](NodeId index, Inputs inputs) {
    passes_.push_back({graph[index].operands[0], inputs});
  };
  for (const Store& store : stores) {
    for (const NodeId index : store.indices) add_pass(index, ~Inputs{0});
    walk(graph, nodes_of(store), [&](NodeId id) {
      all_ |= inputs_[id];
      if (is_binder(graph[id].op)) add_pass(graph[id].operands[0], inputs_[id]);
      return true;
    });
  }
}

bool Sharing::is_worth_sharing(NodeId binder, Nodes lengths) const {
  const Inputs own = inputs_[binder];
  if (!may_be_shared(binder) || std::popcount(own & arrays_) != 1) return false;
  return std::ranges::any_of(lengths, [&](NodeId length) {
    return std::ranges::none_of(passes_, [&](const Pass& pass) {
      return pass.length == length && (pass.inputs & ~own) != 0;
    });
  });
}

}  // namespace vecc::ir
