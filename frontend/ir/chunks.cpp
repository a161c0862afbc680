#include "frontend/ir/chunks.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/nests.hpp"
#include "frontend/ir/walk.hpp"
#include "runtime/interface/parameters.hpp"

namespace vecc::ir {
namespace {

using detail::Extent;
using detail::Signature;

/// A function while it is being put together.
struct Draft {
  explicit Draft(const Signature& model) {
    function.signature.name = model.name;
    function.signature.types = model.types;
    function.signature.fault_sites = model.fault_sites;
    // Its dimensions are not the model's.
    for (Signature::FaultSite& site : function.signature.fault_sites) site.dimension = -1;
    function.stores.emplace_back();
  }

  int add_operand(const std::string& name, DType type, std::vector<NodeId> extents = {}) {
    Signature::Operand& operand = function.signature.operands.emplace_back();
    operand.name = name;
    operand.type = type;
    for (const NodeId extent : extents) operand.core.push_back(formula_of(graph, extent));
    function.extents.push_back(std::move(extents));
    return static_cast<int>(function.extents.size()) - 1;
  }

  /// A new input, read at `indices`.
  NodeId add_input(DType type, const std::vector<NodeId>& indices = {}) {
    std::vector<NodeId> extents;
    // An input's length cannot be a formula, so each gets a name.
    for (auto& dimensions = function.signature.dimensions; extents.size() < indices.size();) {
      extents.push_back(graph.append({Op::dimension, DType::i64, false, dimensions.size(), {}}));
      dimensions.push_back({"state"});
    }
    const auto input = static_cast<std::uint64_t>(add_operand("state", type, extents));
    ++function.signature.input_count;
    return graph.append({indices.empty() ? Op::argument : Op::load, type, false, input, indices});
  }

  /// To the last store.
  void add_result(NodeId value) {
    Store& store = function.stores.back();
    std::vector<NodeId> extents = store.indices;
    for (NodeId& index : extents) index = graph[index].operands[0];
    store.operands.push_back(add_operand({}, graph[value].type, extents));
    store.values.push_back(value);
  }

  /// The node as it is, on the copies of its operands.
  NodeId copy(Node node) {
    for (NodeId& operand : node.operands) operand = copies[operand];
    return graph.append(std::move(node));
  }

  Function finished() && {
    finish(function, graph);
    return std::move(function);
  }

  Function function;
  Graph graph;
  std::vector<NodeId> copies;
};

/// Folds over the dimension that need only the totals of earlier passes.
struct Pass {
  std::vector<NodeId> axes;  ///< The indices that they depend on, and so the axes of their totals.
  std::vector<NodeId> folds;
};

class Chunker {
 public:
  Chunker(const Function& whole, int dimension)
      : whole_(whole), graph_(whole.graph), length_{Extent::Kind::dimension, dimension} {}

  [[nodiscard]] std::vector<Function> run() {
    if (!find_passes() || !keeps_to_its_chunk()) return {};
    std::vector<Function> functions;
    for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
      functions.push_back(totals_of_chunk(pass));
      functions.push_back(merge_of(passes_[pass]));
    }
    functions.push_back(results_of_chunk());
    const auto fits = [](const Function& function) {
      return function.signature.operands.size() <= detail::max_operands &&
             detail::ParameterLayout(function.signature).rank_capacity() >= 2;
    };
    return std::ranges::all_of(functions, fits) ? functions : std::vector<Function>();
  }

 private:
  /// A copy of the graph for one chunk.
  struct OnChunk : Draft {
    using Draft::Draft;

    [[nodiscard]] std::vector<NodeId> in_chunk(std::vector<NodeId> nodes) const {
      for (NodeId& node : nodes) node = local.contains(node) ? local.at(node) : copies[node];
      return nodes;
    }

    /// The chunk's own length and indices. Their `copies` count in the whole row.
    std::map<NodeId, NodeId> local;
  };

  [[nodiscard]] bool is_length(NodeId id) const {
    return graph_[id].op == Op::dimension && std::cmp_equal(graph_[id].payload, length_.value);
  }
  [[nodiscard]] bool mentions_length(const Extent& extent) const {
    return std::ranges::contains(extent.terms, length_);
  }
  [[nodiscard]] bool is_position(NodeId id) const {
    return graph_[id].op == Op::index && is_length(graph_[id].operands[0]);
  }

  /// Fails if the totals of a fold over the dimension would fit no small array, or if there is a
  /// loop over it.
  bool find_passes() {
    constexpr std::size_t most_axes = 2;
    const auto is_other_axis = [&](NodeId id) {
      return is_array_axis(graph_, id) &&
             !mentions_length(formula_of(graph_, graph_[id].operands[0]));
    };
    std::vector<int> depths(graph_.size());
    std::map<std::pair<int, std::vector<NodeId>>, std::vector<NodeId>> groups;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      for (const NodeId operand : node.operands) depths[id] = std::max(depths[id], depths[operand]);
      if (!is_binder(node.op) || !is_position(node.operands[0])) continue;
      std::vector<NodeId> axes(graph_.free_variables(id).begin(), graph_.free_variables(id).end());
      if (node.op == Op::loop || axes.size() > most_axes ||
          !std::ranges::all_of(axes, is_other_axis) || !merges_totals_alone(id))
        return false;
      std::ranges::stable_sort(axes, std::greater(),
                               [&](NodeId axis) { return graph_[axis].payload; });
      groups[{++depths[id], axes}].push_back(id);
    }
    for (const auto& [key, folds] : groups) passes_.push_back({key.second, folds});
    return true;
  }

  [[nodiscard]] bool merges_totals_alone(NodeId fold) const {
    const Nodes merge = graph_.fold(fold).merge;
    bool suits = true;
    walk(graph_, {merge.begin(), merge.end()}, [&](NodeId id) {
      return suits &= graph_[id].op < Op::argument || graph_[id].op > Op::index;
    });
    return suits;
  }

  /// Whether arrays that have the dimension are only touched at the position being worked on.
  [[nodiscard]] bool keeps_to_its_chunk() const {
    const Signature& signature = whole_.signature;
    const auto scans = [](const Function& part) { return !part.signature.running.empty(); };
    bool suits = signature.dimensions[length_.value].input < 0 && !scans(whole_) &&
                 std::ranges::none_of(whole_.steps, scans);
    for (const Signature::Operand& operand : signature.operands) {
      const auto times = std::ranges::count_if(
          operand.core, [&](const Extent& extent) { return mentions_length(extent); });
      suits &= times <= 1 && times == std::ranges::count(operand.core, Extent{{length_}});
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      for (std::size_t axis = 0; node.op == Op::load && axis < node.operands.size(); ++axis)
        suits &= !is_length(whole_.extents[node.payload][axis]) || is_position(node.operands[axis]);
    }
    return suits;
  }

  /// Given the totals of so many passes.
  [[nodiscard]] OnChunk on_chunk(std::size_t known_passes) const {
    const Signature& signature = whole_.signature;
    OnChunk draft(signature);
    draft.function.signature.dimensions = signature.dimensions;
    draft.function.signature.input_count = signature.input_count;
    for (const Signature::Operand& input : signature.inputs()) {
      draft.add_operand(input.name, input.type);
      draft.function.signature.operands.back().core = input.core;
    }
    const NodeId first = draft.add_input(DType::i64);
    const NodeId whole_length = draft.add_input(DType::i64);

    // The inputs for totals go in the order of the passes, so their axes are copied first.
    draft.copies.resize(graph_.size());
    std::set<NodeId> copied;
    std::map<NodeId, std::vector<NodeId>> totals;
    for (const Pass& pass : std::span(passes_).first(known_passes)) {
      std::set<NodeId> needed;
      walk(graph_, pass.axes,
           [&](NodeId id) { return copied.insert(id).second && needed.insert(id).second; });
      for (const NodeId id : needed) draft.copies[id] = draft.copy(graph_[id]);
      for (const NodeId fold : pass.folds) {
        for (const NodeId total : graph_.fold(fold).left)
          totals[fold].push_back(draft.add_input(graph_[total].type, draft.in_chunk(pass.axes)));
      }
    }
    const auto copy = [&](NodeId id) {
      Node node = graph_[id];
      if (is_length(id) || is_position(id)) {
        node.operands = draft.in_chunk(node.operands);
        const NodeId own = draft.local[id] = draft.graph.append(node);
        return is_length(id) ? whole_length
                             : draft.graph.append({Op::add, DType::i64, false, 0, {own, first}});
      }
      if (node.op == Op::result && totals.contains(node.operands[0]))
        return totals[node.operands[0]][node.payload];
      for (std::size_t i = 0; i < node.operands.size(); ++i) {
        NodeId& operand = node.operands[i];
        const bool is_local = node.op == Op::load ? is_length(whole_.extents[node.payload][i])
                                                  : is_binder(node.op) && i == 0;
        operand = is_local ? draft.in_chunk({operand})[0] : draft.copies[operand];
      }
      return draft.graph.append(std::move(node));
    };
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!copied.contains(id)) draft.copies[id] = copy(id);
    }
    for (int input = 0; input < signature.input_count; ++input)
      draft.function.extents[input] = draft.in_chunk(whole_.extents[input]);
    return draft;
  }

  [[nodiscard]] Function totals_of_chunk(std::size_t number) const {
    const Pass& pass = passes_[number];
    OnChunk draft = on_chunk(number);
    if (!pass.axes.empty())
      draft.function.stores.emplace_back().indices = draft.in_chunk(pass.axes);
    for (const NodeId fold : pass.folds) {
      const Nodes totals = graph_.fold(fold).left;
      for (std::size_t i = 0; i < totals.size(); ++i)
        draft.add_result(draft.copy({Op::result, graph_[totals[i]].type, false, i, {fold}}));
    }
    return std::move(draft).finished();
  }

  [[nodiscard]] Function merge_of(const Pass& pass) const {
    std::vector<Fold> folds;
    folds.reserve(pass.folds.size());
    for (const NodeId fold : pass.folds) folds.push_back(graph_.fold(fold));
    Draft draft(whole_.signature);
    std::map<NodeId, NodeId> sides;
    for (const auto side : {&Fold::left, &Fold::right}) {
      for (const Fold& fold : folds) {
        for (const NodeId total : fold.*side) sides[total] = draft.add_input(graph_[total].type);
      }
    }
    for (NodeId id = 0; id < graph_.size(); ++id)
      draft.copies.push_back(sides.contains(id) ? sides[id] : draft.copy(graph_[id]));
    for (const Fold& fold : folds) {
      for (const NodeId merged : fold.merge) draft.add_result(draft.copies[merged]);
    }
    return std::move(draft).finished();
  }

  [[nodiscard]] Function results_of_chunk() const {
    OnChunk draft = on_chunk(passes_.size());
    const Signature& signature = whole_.signature;
    for (std::size_t i = signature.input_count; i < signature.operands.size(); ++i) {
      const Signature::Operand& output = signature.operands[i];
      draft.add_operand(output.name, output.type, draft.in_chunk(whole_.extents[i]));
      draft.function.signature.operands.back().core = output.core;
    }
    draft.function.stores = whole_.stores;
    for (Store& store : draft.function.stores) {
      store.indices = draft.in_chunk(store.indices);
      for (int& operand : store.operands)
        operand += draft.function.signature.input_count - signature.input_count;
      for (NodeId& value : store.values) value = draft.copies[value];
      if (store.fault)
        store.fault = Fault{draft.copies[store.fault->site], draft.copies[store.fault->value]};
    }
    return std::move(draft).finished();
  }

  const Function& whole_;
  const Graph& graph_;
  Extent::Term length_;
  std::vector<Pass> passes_;
};

}  // namespace

std::vector<Function> chunk_functions(const Function& whole, int dimension) {
  return Chunker(whole, dimension).run();
}

}  // namespace vecc::ir
