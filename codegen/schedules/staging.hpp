#pragma once

// Keeps a tile's operands in shared memory while its teams work on them.

#include <memory>

#include "codegen/schedules/saved_states.hpp"

namespace vecc::codegen {

class Staging {
 public:
  virtual ~Staging() = default;

  // Every thread of the block must get to these.
  virtual void start_copying_in() = 0;
  /// Asks the cache for a later tile, so that memory stays busy while this one is computed.
  virtual void look_ahead() = 0;
  virtual void copy_out() {}

  /// Points the staged operands of the group `number` at shared memory.
  virtual void redirect(Items& items, Value number) const = 0;
};

/// Whole rows, or in a cluster a part of one, in aligned chunks whatever the length of a row.
std::unique_ptr<Staging> stage_rows(Kernel& k, const TeamPlace& place);
/// The ragged rows between two offsets, which must fit. Where `has_gaps` holds, some of them are
/// not written, and their outputs must stay as they are.
std::unique_ptr<Staging> stage_ragged_rows(Kernel& k, Value first, Value end, Value has_gaps);
/// The block's part of its items' columns.
std::unique_ptr<Staging> stage_columns(Kernel& k, const TeamPlace& place);

}  // namespace vecc::codegen
