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
  /// Ragged rows number their parts on from each other, up to this many in all.
  Value first_part{};
  Value all_parts{};
  Value row{};        ///< Which ragged row the items belong to...
  Value row_start{};  ///< ...and its offset.
};

/// Where the slots of state value `number` start in scratch, and how far on the next value's do.
std::pair<Value, Value> saved_states_of(Kernel& k, const TeamPlace& place, int number);

class SavedStates {
 public:
  /// `first_value` counts the state values of earlier phases.
  SavedStates(const Scope& scope, const Folds& folds, const TeamPlace& place, int first_value,
              Values identity);

  /// For later launches. Where `follows` holds, they join the totals that are there.
  /// The team's first member gets back what was saved.
  [[nodiscard]] Values save_totals(const Values& totals, Value follows) const;
  [[nodiscard]] Values load_totals() const { return load((place_.parts * 2) - 1); }

  // Every thread of the block must get to these.

  /// Saves this part's state. Of each run of parts, the block that finishes last merges the run and
  /// goes on in the same way with that. Returns the totals, then whether this block has them.
  /// If there are several parts, only the team's first member does.
  [[nodiscard]] Values merge_parts(const Values& own) const;
  /// Gives every block of a cluster the totals, through shared memory. After the last phase it
  /// arrives at a barrier, for which the block must wait before it ends: others may still be
  /// reading.
  [[nodiscard]] Values merge_in_cluster(const Values& own, bool is_last_phase) const;

 private:
  void save(Value slot, const Values& state) const;
  [[nodiscard]] Values load(Value slot) const;
  [[nodiscard]] Value is_last_to_arrive(Value ticket, Value arrivals) const;
  [[nodiscard]] Values merge_run(Value first_slot, Value count) const;
  [[nodiscard]] std::pair<Value, Value> address_and_spacing(Value slot) const;

  const Scope& scope_;
  Kernel& k_;
  const Folds& folds_;
  const TeamPlace& place_;
  int first_value_;
  Values identity_;
};

}  // namespace vecc::codegen
