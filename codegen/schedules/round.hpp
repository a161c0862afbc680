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
  /// A group of the thread's run.
  struct Piece {
    Value present;
    Group group;
    Scope scope;
  };

  /// Loads the run that starts at `first`. All of the warp must get here, and to `store`.
  Round(const Scope& scope, const RunningRow& row, Value first);

  std::deque<Piece> pieces;

  /// Whether a lane of the piece is a position of the row, given that the piece is present.
  [[nodiscard]] Value is_real(std::size_t piece, int lane) const;
  /// Writes the store's values. The pieces must hold the running results.
  void store();

 private:
  [[nodiscard]] Piece piece_at(const Scope& scope, Value first, Value end, Value skipped, int steps,
                               int step) const;
  void find_turned_pieces(const Scope& scope);
  [[nodiscard]] bool turns(NodeId load) const;
  void load(Piece& piece, Nodes loads) const;
  void trade(std::span<Values> groups) const;

  Kernel& k_;
  const RunningRow& row_;
  Value first_;
  Value left_;    // Positions from `first_` to the end of the run or row.
  bool crosses_;  // The threads that turn have items of their own.
  std::deque<Items> partner_items_;
  std::deque<Scope> partner_scopes_;
  std::deque<Piece> turned_;  // What this thread loads and stores.
};

}  // namespace vecc::codegen
