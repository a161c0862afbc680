#pragma once

// One thread's pass over its share of a row. Phases and array results both go through it.

#include "codegen/emit/loops.hpp"

namespace vecc::codegen {

/// Groups of `lanes` positions from `begin`, `step` apart.
struct RowShare {
  int lanes = 1;
  Value start{};          ///< The positions from here...
  Value aligned_start{};  ///< ...to where the row's whole groups begin are its head.
  Value begin{};
  Value end{};
  Value step{};
  bool whole_rounds = false;  ///< Each round starts at a multiple of the variant's groups.
  Value takes_head{};
  Value takes_tail{};  ///< Whether a last group that `end` cuts short is this thread's.
};

/// The totals of the share's elements. With `state_lanes` above 1, each lane has its own.
Values fold_share(Scope& scope, const Folds& folds, NodeId index, const RowShare& share,
                  int state_lanes);

/// Binds the indices of a store to its element number `position`, in C order.
void bind_element(Scope& scope, Nodes indices, Value position);

/// Computes and writes the share's elements. Several indices count as one, in C order.
void store_share(Scope& scope, const ir::Store& store, Nodes indices, const RowShare& share);
/// The same for a CPU's share of several axes, which is adjacent elements. Lanes run along the
/// last.
void store_in_lines(Scope& scope, const ir::Store& store, Nodes indices, const RowShare& share);

/// Some lines of each plane, cut into bands of one line for each of the variant's groups.
struct Bands {
  Value first_line;
  Value end_line;
  Value count;
};
/// For a GPU's stencil. The share counts the columns of the bands. A thread takes a whole column,
/// whose elements have loads in common.
void store_in_bands(Scope& scope, const ir::Store& store, Nodes indices, const Bands& bands,
                    const RowShare& share);

}  // namespace vecc::codegen
