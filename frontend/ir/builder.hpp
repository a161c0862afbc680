#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "frontend/ir/graph.hpp"
#include "frontend/ir/scalar.hpp"

namespace vecc::ir {

/// Thrown when a Builder's allowance of work is spent.
struct TooLarge : std::exception {};

/// Makes a graph, simplifying each node and sharing equal ones.
class Builder {
 public:
  /// Constants that every builder starts with.
  static constexpr NodeId zero_i32 = 0, zero_i64 = 1, never = 2, always = 3;

  Builder();

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Node& operator[](NodeId id) const { return graph_[id]; }

  /// Whether new float arithmetic is marked as fast.
  bool fast = false;

  NodeId make(Node node);
  NodeId leaf(Op op, DType type, std::uint64_t payload, bool open = false);
  NodeId constant(DType type, Bits bits) { return leaf(Op::constant, type, bits); }
  NodeId integer(std::int64_t value) { return constant(DType::i64, static_cast<Bits>(value)); }
  /// A constant of the same type as `model`.
  NodeId like(NodeId model, double value);

  /// An operation whose type follows from its operands.
  NodeId apply(Op op, std::vector<NodeId> operands);
  NodeId cast(DType type, NodeId value, bool open = false);
  NodeId select(NodeId condition, NodeId a, NodeId b) {
    return apply(Op::select, {condition, a, b});
  }
  NodeId both(NodeId a, NodeId b) { return apply(Op::bit_and, {a, b}); }
  NodeId either(NodeId a, NodeId b) { return apply(Op::bit_or, {a, b}); }
  NodeId negation(NodeId a) { return apply(Op::bit_not, {a}); }
  NodeId is_zero(NodeId a) { return apply(Op::equal, {a, like(a, 0)}); }
  NodeId is_negative(NodeId a) { return apply(Op::less, {a, like(a, 0)}); }

  /// The index that arrays, stores and phases share for an axis, counted from the right.
  NodeId axis_index(std::size_t axis, NodeId extent);
  NodeId fresh_index(NodeId extent);
  NodeId fresh_variable(DType type);
  /// A fresh variable of the same type as each of `models`.
  std::vector<NodeId> fresh_variables(Nodes models);

  /// These return the results.
  std::vector<NodeId> loop(const Loop& loop);
  std::vector<NodeId> fold(const Fold& fold);

  /// The bits of a constant. An open integer has none: its payload belongs to the frontend.
  [[nodiscard]] std::optional<Bits> bits_of(NodeId id) const;

  /// A loop or fold as a copy of the first of its kind, as an array's element is of the array.
  struct Origin {
    NodeId binder;
    std::vector<NodeId> images;  ///< What replaces each of that one's free variables.
  };
  /// The images use exactly the free variables of `binder`, and have ids no higher than its own.
  [[nodiscard]] Origin origin_of(NodeId binder) const;

  /// Whether `extent` uses anything besides constants, dimensions and indices.
  bool depends_on_data(NodeId extent);

  /// Counts work, so that no program can make compilation slow. Throws TooLarge.
  void spend(std::size_t work);
  [[nodiscard]] std::size_t work() const { return work_; }

 private:
  friend class Rewriter;

  NodeId intern(Node node);
  NodeId share_index_if_closed(NodeId fold);
  std::vector<NodeId> results(NodeId binder, Nodes models);

  Graph graph_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_multimap<std::uint64_t, NodeId> by_hash_{&arena_};
  std::uint64_t next_variable_ = 64;  // Lower payloads are axes.
  std::size_t work_ = 0;

  // A copy of a binder gets new variables, so hashing cannot tell that two copies are equal. These
  // can. A recipe is a binder, then what replaces each of its free variables.
  std::map<std::vector<NodeId>, NodeId> binder_of_recipe_;
  std::unordered_map<NodeId, std::vector<NodeId>> recipe_of_binder_;
  std::unordered_map<NodeId, Origin> origins_;
};

}  // namespace vecc::ir
