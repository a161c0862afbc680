#include "frontend/ir/builder.hpp"

#include <algorithm>

#include "frontend/ir/rewrite.hpp"
#include "frontend/ir/simplify.hpp"
#include "frontend/ir/walk.hpp"

namespace vecc::ir {
namespace {

constexpr std::size_t max_work = 2'500'000;

std::uint64_t hash_of(const Node& node) {
  std::uint64_t hash =
      (static_cast<std::uint64_t>(node.op) << 8) | static_cast<std::uint64_t>(node.type);
  const auto mix = [&](std::uint64_t value) {
    hash = (hash * 0x9e3779b97f4a7c15) ^ (hash >> 29) ^ value;
  };
  mix(node.payload);
  for (const NodeId operand : node.operands) mix(operand);
  return hash;
}

}  // namespace

Builder::Builder() {
  constant(DType::i32, 0);
  constant(DType::i64, 0);
  constant(DType::boolean, 0);
  constant(DType::boolean, 1);
}

NodeId Builder::make(Node node) {
  spend(1);
  if (const auto simpler = simplify(*this, node)) return *simpler;
  const NodeId id = intern(std::move(node));
  return graph_[id].op == Op::fold ? share_index_if_closed(id) : id;
}

NodeId Builder::intern(Node node) {
  const std::uint64_t hash = hash_of(node);
  for (auto [it, end] = by_hash_.equal_range(hash); it != end; ++it) {
    if (graph_[it->second] == node) return it->second;
  }
  for (const NodeId operand : node.operands) spend(graph_.free_variables(operand).size() / 8);
  spend(2);
  const NodeId id = graph_.append(std::move(node));
  by_hash_.emplace(hash, id);
  return id;
}

// A fold with no free variables will be a phase, which shares its index with its neighbours.
NodeId Builder::share_index_if_closed(NodeId fold) {
  if (!graph_.free_variables(fold).empty()) return fold;
  Node node = graph_[fold];
  const NodeId index = node.operands[0];
  Substitution substitute(*this, {{index, axis_index(0, graph_[index].operands[0])}});
  for (NodeId& operand : node.operands) operand = substitute(operand);
  return intern(std::move(node));
}

NodeId Builder::leaf(Op op, DType type, std::uint64_t payload, bool open) {
  return intern({op, type, false, payload, {}, open});
}

NodeId Builder::like(NodeId model, double value) {
  const Node& node = graph_[model];
  return leaf(Op::constant, node.type, from_double(node.type, value), node.open);
}

NodeId Builder::apply(Op op, std::vector<NodeId> operands) {
  const DType from = graph_[operands.back()].type;
  const bool compares = op == Op::equal || op == Op::less || op == Op::less_equal;
  const bool open = std::ranges::any_of(operands, [&](NodeId id) { return graph_[id].open; });
  return make({op, compares ? DType::boolean : from,
               fast && is_float(from) && !compares && op != Op::select, 0, std::move(operands),
               open});
}

NodeId Builder::cast(DType type, NodeId value, bool open) {
  return make({Op::cast, type, false, 0, {value}, open});
}

NodeId Builder::axis_index(std::size_t axis, NodeId extent) {
  return intern({Op::index, DType::i64, false, axis, {extent}});
}

NodeId Builder::fresh_index(NodeId extent) {
  return intern({Op::index, DType::i64, false, next_variable_++, {extent}});
}

NodeId Builder::fresh_variable(DType type) { return leaf(Op::variable, type, next_variable_++); }

std::vector<NodeId> Builder::fresh_variables(Nodes models) {
  std::vector<NodeId> variables;
  for (const NodeId model : models) variables.push_back(fresh_variable(graph_[model].type));
  return variables;
}

std::vector<NodeId> Builder::loop(const Loop& loop) {
  return results(make(to_node(loop)), loop.variables);
}

std::vector<NodeId> Builder::fold(const Fold& fold) {
  return results(make(to_node(fold)), fold.left);
}

std::vector<NodeId> Builder::results(NodeId binder, Nodes models) {
  std::vector<NodeId> values;
  for (const NodeId model : models) {
    values.push_back(make({Op::result, graph_[model].type, false, values.size(), {binder}}));
  }
  return values;
}

std::optional<Bits> Builder::bits_of(NodeId id) const {
  const Node& node = graph_[id];
  if (node.op != Op::constant || (node.open && !is_float(node.type))) return std::nullopt;
  return node.payload;
}

Builder::Origin Builder::origin_of(NodeId binder) const {
  if (const auto found = origins_.find(binder); found != origins_.end()) return found->second;
  const Nodes free = graph_.free_variables(binder);
  return {binder, {free.begin(), free.end()}};
}

bool Builder::depends_on_data(NodeId extent) {
  bool found = false;
  walk(graph_, {extent}, [&](NodeId id) {
    spend(1);
    const Op op = graph_[id].op;
    found |= op == Op::argument || op == Op::load || op == Op::variable || op == Op::result;
    return !found;
  });
  return found;
}

void Builder::spend(std::size_t work) {
  work_ += work;
  if (work_ > max_work) throw TooLarge();
}

}  // namespace vecc::ir
