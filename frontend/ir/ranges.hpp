#pragma once

#include <cstdint>
#include <vector>

#include "frontend/ir/linear.hpp"

namespace vecc::ir {

/// Proves bounds on integers, given that their indices are in range. It is sound, and gives up
/// after a fixed effort. It takes dimensions to be below 2^56, which no call can work through.
class RangeProver {
 public:
  explicit RangeProver(const Graph& graph) : graph_(graph) {}

  /// Takes the bool `condition` to have the value `holds`.
  void assume(NodeId condition, bool holds = true);
  void assume_at_least(NodeId value, std::int64_t bound);

  bool proves_within(NodeId position, NodeId extent);
  bool proves_at_least(NodeId value, std::int64_t bound);

  /// The steps taken so far.
  [[nodiscard]] int effort() const { return effort_; }

 private:
  static constexpr int max_effort = 600;

  bool has_fuel() { return ++effort_ < max_effort; }
  void assume_indices_exist(NodeId id);
  void assume_comparison(const Node& comparison, bool holds);
  [[nodiscard]] NodeId nonempty_extent(NodeId index) const;
  double magnitude(NodeId id);
  double magnitude(const Linear& form);
  Linear exact_form(NodeId id);
  bool is_never_negative(NodeId id);
  std::vector<Linear> facts_about(NodeId id);
  bool proves_by_cases(const Linear& goal, NodeId id);
  bool proves(const Linear& goal);

  const Graph& graph_;
  std::vector<Linear> facts_;  // Each is at least 0, as is a goal.
  int effort_ = 0;
};

}  // namespace vecc::ir
