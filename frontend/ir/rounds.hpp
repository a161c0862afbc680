#pragma once

#include <vector>

#include "frontend/ir/builder.hpp"

namespace vecc::ir {

/// A Loop that is still being put together.
struct Rounds {
  NodeId index;
  NodeId condition = Builder::always;
  std::vector<NodeId> variables{};
  std::vector<NodeId> initial{};
  std::vector<NodeId> next{};

  /// Adds a variable that starts at zero and that the body does not read. Returns its position.
  std::size_t add_hidden(Builder& b, NodeId value);
  /// With new variables, and `round` in place of the index. It then runs over `new_index`.
  [[nodiscard]] Rounds copy(Builder& b, NodeId new_index, NodeId round) const;
  [[nodiscard]] Loop loop() const { return {index, condition, variables, initial, next}; }
};

/// A loop's own rounds, or a fold's with a partial for each element.
Rounds rounds_of(Builder& b, NodeId binder);
Rounds rounds_of(Builder& b, const Fold& fold);

}  // namespace vecc::ir
