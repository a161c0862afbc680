#pragma once

// One round of a scan or loop, in which each thread holds a run of adjacent positions.

#include <deque>

#include "codegen/schedules/saved_states.hpp"

namespace vecc::codegen {

/// What the rounds of one store have in common.
struct RunningRow {
  const ir::Store& store;
  NodeId index;
  const TeamPlace& place;
  int lanes = 1;  ///< Positions in a group.
  Value end{};    ///< 0 for a team that is not live.
};

/// By itself, each thread would read and write in a cache line of its own. So `variant.turn`
/// threads side by side take one run at a time together, and then trade groups.
class Round {
 public:
  /// A group that has at least one position of the row.
  struct Piece {
    int number;
    Group group;
    Scope scope;
    Values gives{};  ///< What a visit leaves for later.

    /// Whether the lane is such a position.
    [[nodiscard]] Value is_real(int lane) const;
  };
  using Visit = llvm::function_ref<Values(Piece&, const Values& state)>;

  /// Loads the run that starts at `first`. All of the warp must get here.
  Round(const Scope& scope, const RunningRow& row, Value first);

  [[nodiscard]] Value is_empty() const { return row_.end <= first_; }

  /// Takes the state through the run's pieces. Each gives the values of `kept`, which its later
  /// visits then find in its scope.
  Values visit(const Values& state, Nodes kept, Visit visit);
  /// The same, after each of which the store is written. All of the warp must get here.
  Values visit_and_store(const Values& state, Visit visit);

 private:
  /// The run of this thread, or of one that it turns with.
  struct Run {
    const Scope* scope;
    Value first;
    Value end;
  };
  /// Group i is in run `i % runs.size()`. The groups in one run are `step` positions apart.
  struct Share {
    std::vector<Run> runs;
    int step = 0;
    Value is_whole;
  };

  [[nodiscard]] Share turned_share(const Scope& scope);
  [[nodiscard]] bool turns(NodeId load) const;
  /// Returns the state, and sets `given` to what each piece gives.
  Values go_through(const Share& share, const Values& state, std::vector<Values>& given,
                    Visit visit) const;
  void keep(Nodes nodes, const std::vector<Values>& given);
  void trade(std::span<Values> groups) const;

  Kernel& k_;
  const RunningRow& row_;
  Value first_;
  Share own_;
  Share turned_;  // What this thread loads and stores.
  std::deque<Items> partner_items_;
  std::deque<Scope> partner_scopes_;
  std::vector<NodeId> kept_;
  std::vector<Values> kept_values_;  // For each piece.
};

}  // namespace vecc::codegen
