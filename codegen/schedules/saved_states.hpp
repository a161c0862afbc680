#pragma once

// The states of a phase's parts, in scratch memory, where the blocks that share an item meet.

#include "codegen/schedules/team_merge.hpp"

namespace vecc::codegen {

/// Where a team is in the work.
struct TeamPlace {
  const Seat& seat;
  Value parts;
  Value part;
  Value item_block;
  Value group;  ///< Of items. A team past the last one repeats it...
  Value live;   ///< ...and this is false.
  int item_lanes = 1;
};

class SavedStates {
 public:
  /// `first_value` counts the state values of earlier phases.
  SavedStates(const Scope& scope, const Folds& folds, const TeamPlace& place, int first_value,
              Values identity);

  /// The totals are saved as the part after the last.
  void save(Value part, const Values& state) const;
  [[nodiscard]] Values load(Value part) const;

  // Every thread of the block must get to these.

  /// Whether every other part of these items has been saved.
  [[nodiscard]] Value take_ticket() const;
  /// For the block with the last ticket.
  [[nodiscard]] Values merge_parts() const;
  /// Gives every block of a cluster the totals.
  [[nodiscard]] Values merge_in_cluster(const Values& own) const;

 private:
  [[nodiscard]] std::pair<Value, Value> address_and_spacing(Value part) const;

  const Scope& scope_;
  Kernel& k_;
  const Folds& folds_;
  const TeamPlace& place_;
  int first_value_;
  Values identity_;
};

}  // namespace vecc::codegen
