#pragma once

// A scan that depends on a loop's variables, or whose length has no bound, fits no temporary array.
// A loop or fold that reads it carries it along instead, in one thread.

#include "frontend/ir/rounds.hpp"

namespace vecc::ir {

/// These give the results, as the builder's own do.
std::vector<NodeId> make_loop(Builder& builder, const Rounds& rounds);
std::vector<NodeId> make_fold(Builder& builder, const Fold& fold);

}  // namespace vecc::ir
