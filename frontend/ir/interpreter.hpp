#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <unordered_map>
#include <vector>

#include "frontend/ir/graph.hpp"
#include "frontend/ir/scalar.hpp"

namespace vecc::ir {

/// Computes nodes for one item, slowly and without a code generator.
class Interpreter {
 public:
  /// Gives the value of an argument, dimension or load. A load's positions may be out of range.
  using Inputs = std::function<Bits(const Node& node, std::span<const Bits> positions)>;

  struct OutOfSteps : std::exception {};

  /// Evaluation throws OutOfSteps once it has taken `max_steps` in all.
  Interpreter(const Graph& graph, Inputs inputs, std::uint64_t max_steps);

  void bind(NodeId variable, Bits value);
  void bind(Nodes variables, std::span<const Bits> values);

  /// Their free variables must be bound.
  Bits evaluate(NodeId root);
  std::vector<Bits> evaluate(Nodes roots);

  /// The state of a running loop or fold after the position that its index is bound to. The state
  /// is empty before the first.
  std::vector<Bits> advanced(NodeId binder, const std::vector<Bits>& state);

 private:
  struct Slot {
    Bits value = 0;
    std::uint64_t time = 0;  // When it was computed or bound; 0 for never.
  };

  [[nodiscard]] bool is_current(NodeId id) const;
  Nodes prerequisites(NodeId id);
  Bits run(NodeId id);
  std::vector<Bits> run_loop(const Loop& loop, std::int64_t extent);
  std::vector<Bits> run_fold(const Fold& fold, std::int64_t extent);
  void advance_scans(Nodes scans, std::unordered_map<NodeId, std::vector<Bits>>& states);
  std::uint64_t tick();

  const Graph& graph_;
  Inputs inputs_;
  std::uint64_t max_steps_;
  std::uint64_t time_ = 0;
  std::unordered_map<NodeId, Slot> slots_;
  std::unordered_map<NodeId, std::vector<Bits>> results_;
  std::unordered_map<NodeId, std::vector<NodeId>> invariants_;
};

}  // namespace vecc::ir
