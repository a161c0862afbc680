// Each part that Repeats finds becomes a function. Readers come before writers here, since they
// decide which values of a loop or fold are worth storing.

#include "frontend/ir/steps.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/repeats.hpp"
#include "frontend/ir/rewrite.hpp"
#include "runtime/interface/parameters.hpp"

namespace vecc::ir {
namespace {

using detail::Signature;

/// Finds the nodes that follow from the results of one loop or fold alone, as a mean does from its
/// total. Storing those spares each reader the division.
class Owners {
 public:
  static constexpr NodeId none = UINT32_MAX;
  static constexpr NodeId uniform = none - 1;  ///< It follows from constants and dimensions.

  explicit Owners(const Graph& graph) : graph_(graph) {}

  NodeId of(NodeId id) {
    while (owners_.size() <= id) owners_.push_back(find(graph_[owners_.size()]));
    return owners_[id];
  }

 private:
  [[nodiscard]] NodeId find(const Node& node) const {
    if (node.op == Op::result) return node.operands[0];
    if (node.op == Op::constant || node.op == Op::dimension) return uniform;
    if (node.op < Op::cast || is_binder(node.op)) return none;
    NodeId owner = uniform;
    for (const NodeId operand : node.operands) {
      if (owners_[operand] == uniform) continue;
      owner = owner == uniform || owner == owners_[operand] ? owners_[operand] : none;
    }
    return owner;
  }

  const Graph& graph_;
  std::vector<NodeId> owners_;
};

/// Rebuilds a node on the results of another copy of its owner.
class Transplant final : public Rewriter {
 public:
  Transplant(Builder& builder, Owners& owners, NodeId from, NodeId to)
      : Rewriter(builder), owners_(owners) {
    rewritten_[from] = to;
  }

 protected:
  std::optional<NodeId> shortcut(NodeId id) override {
    return owners_.of(id) == Owners::uniform ? std::optional(id) : std::nullopt;
  }

 private:
  Owners& owners_;
};

class Cutter {
 public:
  Cutter(const Function& whole, Builder& builder, const Repeats& repeats)
      : whole_(whole),
        builder_(builder),
        repeats_(repeats),
        owners_(builder.graph()),
        arrays_(whole.signature.operands),
        extents_(whole.extents),
        written_(repeats.parts().size()) {}

  std::vector<Function> cut() {
    std::vector<std::size_t> order;
    add_after_sources(0, order);
    std::vector<Function> steps;
    for (const std::size_t part : order | std::views::reverse) {
      if (part == 0 || !written_[part].empty()) steps.push_back(make_step(part));
    }
    std::ranges::reverse(steps);
    number_as_written(steps);
    return steps;
  }

 private:
  /// A load of a temporary, in place of a node.
  struct Read {
    int array;
    Nodes positions;
  };

  void add_after_sources(std::size_t part, std::vector<std::size_t>& order) const {
    if (std::ranges::contains(order, part)) return;
    for (const std::size_t source : repeats_.sources(repeats_.parts()[part]))
      add_after_sources(source, order);
    order.push_back(part);
  }

  std::optional<Read> read_for(NodeId id, const Repeats::Part& reader) {
    const NodeId owner = owners_.of(id);
    const Repeats::Lookup* lookup = repeats_.lookup(owner, reader);
    if (lookup == nullptr) return std::nullopt;
    const Repeats::Part& writer = repeats_.parts()[lookup->part];
    const NodeId value = Transplant(builder_, owners_, owner, *writer.binder)(id);
    const auto [entry, is_new] = written_[lookup->part].emplace(value, arrays_.size());
    if (is_new) {
      Signature::Operand& array = arrays_.emplace_back();
      array.type = builder_[value].type;
      extents_.emplace_back();
      for (const NodeId index : writer.stores.back().indices) {
        extents_.back().push_back(builder_[index].operands[0]);
        array.core.push_back(formula_of(builder_.graph(), extents_.back().back()));
      }
    }
    return Read{entry->second, lookup->positions};
  }

  /// The nodes that a step needs, with loads that name arrays rather than operands.
  std::map<NodeId, Node> nodes_for(const Repeats::Part& part, std::vector<NodeId> pending) {
    std::map<NodeId, Node> nodes;
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (nodes.contains(id)) continue;
      builder_.spend(1);
      Node& node = nodes[id] = builder_[id];
      if (const auto read = read_for(id, part)) {
        node = {read->positions.empty() ? Op::argument : Op::load,
                node.type,
                false,
                static_cast<std::uint64_t>(read->array),
                {read->positions.begin(), read->positions.end()}};
      }
      pending.insert(pending.end(), node.operands.begin(), node.operands.end());
    }
    return nodes;
  }

  Function make_step(std::size_t number) {
    const Repeats::Part& part = repeats_.parts()[number];
    Function step;
    step.stores = part.stores;
    if (number != 0) step.stores.back().values.clear();
    for (const auto& [value, array] : written_[number]) {
      step.stores.back().operands.push_back(array);
      step.stores.back().values.push_back(value);
    }

    std::vector<NodeId> roots;
    for (const Store& store : step.stores)
      std::ranges::copy(nodes_of(store), std::back_inserter(roots));
    std::map<NodeId, Node> nodes = nodes_for(part, std::move(roots));
    declare(step, nodes);
    step.signature.rounds = repeats_.rounds(part, true);

    // The draft keeps the builder's ids. Only what the step reaches is copied from it.
    Graph draft;
    builder_.spend(builder_.graph().size() / 16);
    for (NodeId id = 0; id < builder_.graph().size(); ++id) {
      const auto found = nodes.find(id);
      draft.append(found == nodes.end() ? Node(builder_[id]) : std::move(found->second));
    }
    finish(step, draft);
    return step;
  }

  /// Makes operands of the arrays that `nodes` and the stores name, and renumbers them to match.
  void declare(Function& step, std::map<NodeId, Node>& nodes) const {
    Signature& signature = step.signature = whole_.signature;
    for (Signature::Dimension& dimension : signature.dimensions) dimension.input = -1;
    std::vector<int>& arrays = signature.arrays;
    for (Node& node : nodes | std::views::values) {
      if (node.op != Op::load && node.op != Op::argument) continue;
      const auto array = static_cast<int>(node.payload);
      node.payload = std::ranges::find(arrays, array) - arrays.begin();
      if (node.payload == arrays.size()) arrays.push_back(array);
    }
    signature.input_count = static_cast<int>(arrays.size());
    for (Store& store : step.stores) {
      for (int& operand : store.operands)
        arrays.push_back(std::exchange(operand, static_cast<int>(arrays.size())));
    }
    signature.operands.clear();
    for (const int array : arrays) {
      signature.operands.push_back(arrays_[array]);
      step.extents.push_back(extents_[array]);
    }
    if (arrays.size() > detail::max_operands ||
        detail::ParameterLayout(signature).rank_capacity() < 2)
      throw TooLarge();
  }

  void number_as_written(std::vector<Function>& steps) const {
    const auto first = static_cast<int>(whole_.signature.operands.size());
    std::map<int, int> numbers;
    for (Function& step : steps) {
      for (int& array : step.signature.arrays) {
        if (array >= first) array = numbers.emplace(array, first + numbers.size()).first->second;
      }
    }
  }

  const Function& whole_;
  Builder& builder_;
  const Repeats& repeats_;
  Owners owners_;
  // The function's operands, and then the temporaries.
  std::vector<Signature::Operand> arrays_;
  std::vector<std::vector<NodeId>> extents_;
  std::vector<std::map<NodeId, int>> written_;  // By each part: a value, and its array.
};

}  // namespace

void add_steps(Function& function, Builder& builder) {
  try {
    const Repeats repeats(builder, function.stores);
    function.signature.rounds = repeats.rounds(repeats.parts()[0], false);
    if (repeats.matter()) function.steps = Cutter(function, builder, repeats).cut();
  } catch (const TooLarge&) {
    function.steps.clear();
  }
}

}  // namespace vecc::ir
