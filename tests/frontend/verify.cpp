#include "tests/frontend/verify.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace vecc::cases {
namespace {

using ir::NodeId;
using ir::Op;

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("the IR should ensure that ") + promise);
}

void require_same_types(const ir::Graph& graph, ir::Nodes a, ir::Nodes b) {
  const auto type = [&](NodeId id) { return graph[id].type; };
  require(std::ranges::equal(a, b, {}, type, type), "variables get values of their own types");
}

void verify_arithmetic(const ir::Graph& graph, const ir::Node& node) {
  const DType type = graph[node.operands[0]].type;
  const bool is_bitwise = node.op >= Op::bit_and && node.op <= Op::bit_not;
  const bool compares = node.op >= Op::equal && node.op <= Op::less_equal;
  for (const NodeId operand : node.operands)
    require(graph[operand].type == type, "operands have one type");
  require(size_of(type) >= 4 || (type == DType::boolean && (is_bitwise || node.op == Op::equal)),
          "arithmetic is not narrow");
  require(node.type == (compares ? DType::boolean : type), "a result has its operands' type");
  require(node.op < Op::fma || is_float(type), "math sees floats");
  require(!is_bitwise || !is_float(type), "bit operations see integers");
}

void verify_node(const ir::Graph& graph, NodeId id) {
  const ir::Node& node = graph[id];
  require(!node.open, "no type is open");
  if (node.op == Op::load || node.op == Op::index) {
    for (const NodeId operand : node.operands)
      require(graph[operand].type == DType::i64, "positions are i64");
  } else if (node.op == Op::select) {
    require(graph[node.operands[0]].type == DType::boolean &&
                graph[node.operands[1]].type == node.type &&
                graph[node.operands[2]].type == node.type,
            "a select chooses by a bool between values of its type");
  } else if (node.op == Op::loop) {
    const ir::Loop loop = graph.loop(id);
    for (const ir::Nodes values : {loop.initial, loop.next})
      require_same_types(graph, loop.variables, values);
  } else if (node.op == Op::fold) {
    const ir::Fold fold = graph.fold(id);
    for (const ir::Nodes values : {fold.start, fold.step})
      require_same_types(graph, fold.partial, values);
    for (const ir::Nodes values : {fold.close, fold.right, fold.identity, fold.merge})
      require_same_types(graph, fold.left, values);
  } else if (node.op >= Op::add && node.op <= Op::tgamma) {
    verify_arithmetic(graph, node);
  }
}

void verify_store(const ir::Function& function, const ir::Store& store) {
  std::vector<NodeId> roots = store.values;
  if (store.fault) roots.insert(roots.end(), {store.fault->site, store.fault->value});
  for (const NodeId root : roots) {
    for (const NodeId variable : function.graph.free_variables(root)) {
      const auto is_result = [&](const ir::Running& running) {
        return std::ranges::count(running.results, variable) == 1;
      };
      require(std::ranges::count(store.indices, variable) == 1 ||
                  std::ranges::any_of(store.running, is_result),
              "a store uses only its own indices");
    }
  }
  for (std::size_t i = 0; i < store.values.size(); ++i) {
    require(
        function.graph[store.values[i]].type == function.signature.operands[store.operands[i]].type,
        "a stored value has its operand's type");
  }
}

}  // namespace

void verify(const ir::Function& function) {
  const ir::Graph& graph = function.graph;
  std::set<NodeId> bound;
  for (NodeId id = 0; id < graph.size(); ++id) {
    verify_node(graph, id);
    if (!ir::is_binder(graph[id].op)) continue;
    const auto carries_it = [&](const auto& pass) {
      return std::ranges::contains(pass.running, id, &ir::Running::binder);
    };
    const bool is_phase = graph.is_closed_fold(id);
    const bool is_running = std::ranges::any_of(function.stores, carries_it) ||
                            std::ranges::any_of(function.phases, carries_it);
    for (const NodeId variable : graph.bound_variables(id)) {
      const bool is_shared =
          graph[variable].op == Op::index
              ? is_phase || is_running
              : is_phase && std::ranges::contains(graph.fold(id).scans, variable);
      require(bound.insert(variable).second || is_shared, "each variable has one binder");
    }
  }
  for (const ir::Store& store : function.stores) verify_store(function, store);
}

}  // namespace vecc::cases
