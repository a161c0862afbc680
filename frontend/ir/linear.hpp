#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "frontend/ir/graph.hpp"

namespace vecc::ir {

/// A constant plus whole multiples of integer nodes.
struct Linear {
  std::int64_t constant = 0;
  std::map<NodeId, std::int64_t> terms{};
  bool overflowed = false;  ///< Some coefficient did, so the form means nothing.

  /// This plus `factor` times `other`.
  [[nodiscard]] Linear plus(const Linear& other, std::int64_t factor = 1) const;
  [[nodiscard]] Linear minus(const Linear& other) const { return plus(other, -1); }
};

inline Linear linear_term(NodeId id) { return {0, {{id, 1}}}; }

/// A form that equals the integer `id` modulo 2^64.
Linear linear_form(const Graph& graph, NodeId id);

/// The value of an integer constant whose type is settled, if an i64 holds it.
std::optional<std::int64_t> integer_constant(const Graph& graph, NodeId id);

/// The constant by which `id` divides its first operand, or shifts it right, if that is positive.
std::optional<std::int64_t> constant_divisor(const Graph& graph, NodeId id);

/// `x` for max(x, 0), else `id`. Both are the same extent.
NodeId without_clamp(const Graph& graph, NodeId id);

}  // namespace vecc::ir
