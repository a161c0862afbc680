#pragma once

// A temporary array's length must be a formula of dimensions. A scan or loop of any other length
// can often be read from a longer one that has such a length.

#include <functional>
#include <optional>

#include "frontend/lower/arrays.hpp"

namespace vecc::frontend {

/// What one round of a scan or loop does.
struct Round {
  NodeId index;
  NodeId fault_site;
};

/// Gives the elements of a scan at some indices. The first is the last round that it runs.
using Prefixes = std::function<Value(ir::Nodes)>;

/// A scan that has room for every round of a shorter one that can run.
class LongerScan {
 public:
  /// Nothing if the rounds have no known bound, or if no temporary array could hold the scan.
  static std::optional<LongerScan> make(Context& context, const Round& round, ir::Nodes row_extents,
                                        const Prefixes& prefixes);

  /// The element, or row, of the shorter scan.
  Value at(Context& context, NodeId position) const;
  /// Whether its elements depend on one of the free variables of `id`.
  [[nodiscard]] bool shares_a_variable_with(const ir::Graph& graph, NodeId id) const;

 private:
  Value array_;
  /// If so many rounds have run, one of them has faulted. Empty if there are never so many.
  std::optional<NodeId> overrun_;
};

/// As tabulate does, over the rounds and then `row_extents`.
Value tabulate_scan(Context& context, const Round& round, ir::Nodes row_extents,
                    const Prefixes& prefixes);

}  // namespace vecc::frontend
