#pragma once

// Finds the ragged row that a team works on. RowWord describes the lists.

#include "codegen/schedules/saved_states.hpp"

namespace vecc::codegen {

/// The i64 at a place in the offsets.
Value load_offset(Kernel& k, Value place);
/// Where one of the lists starts: RowWord::list for some size, or RowWord::first_parts.
Value list_address(Kernel& k, Value size);
/// A row of the last size has this many.
Value parts_of_row(Kernel& k, Value length);

/// The rows of the size that a launch runs. They must have been sorted.
class RaggedRows {
 public:
  RaggedRows(Kernel& k, const Seat& seat);

  /// None if an offset is bad.
  [[nodiscard]] Value tiles() const { return tiles_; }
  /// Whether rows are cut into parts, and a block has only one.
  [[nodiscard]] Value splits() const { return splits_; }
  /// Also gives the kernel the row's length.
  [[nodiscard]] TeamPlace place_in(Value tile) const;
  /// Where the rows of a tile of the first size begin and end, if each is one item.
  [[nodiscard]] std::pair<Value, Value> positions_in(Value tile) const;

 private:
  [[nodiscard]] Value listed(Value size, Value entry) const;
  [[nodiscard]] Value entry_with_part(Value part) const;

  Kernel& k_;
  const Seat& seat_;
  Value size_;
  Value splits_;
  Value rows_;
  Value entries_;  // Rows, or their parts.
  Value teams_;    // For each of those.
  Value tiles_;
};

/// The offset at which the array of a ragged operand begins.
Value first_position(Kernel& k, int operand);
/// Moves the places of the items from the first ragged row to the team's.
void enter_row(Kernel& k, const TeamPlace& place, Items& items);

}  // namespace vecc::codegen
