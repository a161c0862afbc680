#pragma once

// The items of a call may all be given one array, and then what follows from it alone is the same
// for each of them.

#include <cstdint>
#include <span>
#include <vector>

#include "frontend/ir/builder.hpp"
#include "frontend/ir/function.hpp"

namespace vecc::ir {

class Sharing {
 public:
  /// Sees the nodes that `builder` has now.
  Sharing(Builder& builder, std::span<const Store> stores);

  /// Whether `binder` reads a single array, and has one of its `lengths` in common with nothing
  /// that reads other inputs. Items that share it then save more than a constant factor.
  [[nodiscard]] bool is_worth_sharing(NodeId binder, Nodes lengths) const;
  /// Whether some input does not reach it, so that items may differ and still share it.
  [[nodiscard]] bool may_be_shared(NodeId binder) const { return inputs_[binder] != all_; }

 private:
  using Inputs = std::uint64_t;  // A bit for each.
  static_assert(detail::max_operands <= 64);

  struct Pass {
    NodeId length;
    Inputs inputs;
  };

  std::vector<Inputs> inputs_;  // Of each node.
  Inputs arrays_ = 0;
  Inputs all_ = 0;
  std::vector<Pass> passes_;
};

}  // namespace vecc::ir
