#pragma once

// Copies a tile's rows into shared memory and its results out, in aligned chunks whatever the
// length of a row.

#include "codegen/emit/memory.hpp"

namespace vecc::codegen {

class Staging {
 public:
  /// The tile is the items from `first_item`; in a cluster, the positions from `first_position` of
  /// that one.
  Staging(Kernel& kernel, Value first_item, Value first_position);

  // Every thread of the block must get to these.
  void copy_in();
  void copy_out();

  /// Points the staged operands of item `number` at shared memory.
  void redirect(Items& items, Value number) const;

 private:
  struct Region {
    int operand = 0;
    Value global;
    Value shared;
    Value bytes;
  };

  void copy(const Region& region, bool inwards);

  Kernel& k_;
  Value first_item_;
  Value first_position_;
  std::vector<Region> regions_;
};

}  // namespace vecc::codegen
