#pragma once

// The IR: a graph of scalar values in which equal nodes are one node.
//
// Every node is pure and total. It has no effect, is defined for all operands, and a loop that the
// program would not reach ends at once. So a node may be computed anywhere that its variables are
// bound, and codegen is free to hoist, sink, share and vectorise. Faults are values too.

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include <vecc/dtype.hpp>

#include "runtime/interface/signature.hpp"

namespace vecc::ir {

/// A node's operands have lower ids than the node.
using NodeId = std::uint32_t;
using Nodes = std::span<const NodeId>;

// Arithmetic, comparisons and math see only i32, u32, i64, u64, f32 and f64, the same for every
// operand; bit_* and equal also see bool. Narrow types occur in the other operations.
enum class Op : std::uint8_t {
  constant,   // payload: the value's bits, zero-extended
  argument,   // payload: the input, which has no core dimensions
  dimension,  // payload: the dimension; an i64 that is never negative
  load,       // payload: the input; operands: an i64 for each core axis. Zero if out of range.
  index,      // A bound i64 in [0, operand 0), which may be negative. payload: tells them apart.
  variable,   // A bound value of a loop or fold. payload: likewise.

  cast,  // Between any two types, rounding once. To an integer it saturates floats, NaN giving 0.
  bitcast,
  select,  // condition, if true, if false

  add,
  subtract,
  multiply,
  negate,     // Integers wrap.
  divide,     // Integers truncate; x / 0 is 0 and MIN / -1 is MIN.
  remainder,  // Has the sign of operand 0, as fmod does. For integers, x % 0 is 0.
  bit_and,
  bit_or,
  bit_xor,
  bit_not,
  shift_left,
  shift_right,  // A count outside [0, width) gives 0, or -1 for a negative >>.
  equal,
  less,
  less_equal,  // False for NaN.
  min,
  max,  // NaN propagates, and -0 is below +0.
  abs,
  popcount,
  clz,

  fma,
  copysign,
  floor,
  ceil,
  trunc,
  rint,
  sqrt,
  rsqrt,
  // From here to tgamma, the spelling is also the C library's.
  cbrt,
  pow,
  exp,
  exp2,
  expm1,
  log,
  log2,
  log10,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  atan2,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  hypot,
  erf,
  erfc,
  lgamma,
  tgamma,

  loop,    // See Loop.
  fold,    // See Fold.
  result,  // payload: which value of operand 0, a loop or fold
};

/// The enumerator's spelling.
const char* name_of(Op op);

struct Node {
  Op op = Op::constant;
  DType type = DType::boolean;  // Unused by loop and fold.
  bool fast = false;            // From a @fast function.
  std::uint64_t payload = 0;
  std::vector<NodeId> operands;
  /// Its type is only a default, which its use may still replace. Never set in a Function.
  bool open = false;

  friend bool operator==(const Node&, const Node&) = default;
};

/// Whether `op` binds variables: each is bound by one such node, except a phase's index.
constexpr bool is_binder(Op op) { return op == Op::loop || op == Op::fold; }

///   variables = initial
///   for index in its range, while condition: variables = next
///
/// A `while` has an index over the whole of i64's positive range. The results are the variables.
struct Loop {
  NodeId index;
  NodeId condition;
  Nodes variables;
  Nodes initial;
  Nodes next;
};

using detail::max_partial_elements;

/// A reduction, in two levels so that the inner one can be cheap and the outer one exact:
///
///   total = identity
///   for each set of 1 to max_partial_elements positions:
///     partial = start
///     for index in the set, ascending: partial = step(partial, index)
///     total = merge(left = total, right = close(partial))
///
/// Totals may be merged in any grouping. Unless the fold is commutative, the sets are runs and are
/// merged in order. The results are the totals. `start` and `identity` use none of its variables.
struct Fold {
  NodeId index;
  bool commutative;
  Nodes partial;
  Nodes start;
  Nodes step;
  Nodes close;
  Nodes left;
  Nodes right;
  Nodes identity;
  Nodes merge;
  /// Its last two values are a fault's site and value. After a fault, the others do not matter.
  bool carries_fault = false;
  /// Only in a Function: the scans that run along it, which bind its index too. After each come the
  /// variables that stand for its results, which this fold binds.
  Nodes scans{};
};

/// The nodes that Graph::loop and Graph::fold read back.
Node to_node(const Loop& loop);
Node to_node(const Fold& fold);
void add_scans(Node& fold, Nodes scans);

class Graph {
 public:
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] NodeId size() const;

  [[nodiscard]] Loop loop(NodeId id) const;
  [[nodiscard]] Fold fold(NodeId id) const;

  /// The extent of the index of a loop or fold.
  [[nodiscard]] NodeId length_of(NodeId binder) const {
    return (*this)[(*this)[binder].operands[0]].operands[0];
  }

  /// The index and variable nodes that `id` uses and does not bind itself, ascending. An index
  /// counts as using what its extent uses.
  [[nodiscard]] Nodes free_variables(NodeId id) const;
  [[nodiscard]] bool uses(NodeId id, NodeId variable) const;
  /// Whether it is a fold with one value for the whole item.
  [[nodiscard]] bool is_closed_fold(NodeId id) const {
    return (*this)[id].op == Op::fold && free_variables(id).empty();
  }

  /// Whether 0 <= position < extent wherever the indices in `position` are in their ranges.
  [[nodiscard]] bool proves_within(NodeId position, NodeId extent) const;

  /// The index, then the variables, of a loop or fold.
  [[nodiscard]] std::vector<NodeId> bound_variables(NodeId id) const;

  /// Adds `node` as it is. Builder is what simplifies nodes and shares equal ones.
  NodeId append(Node node);

 private:
  std::uint32_t find_free_variables(NodeId id);

  std::deque<Node> nodes_;  // A deque, so that references outlive growth.
  std::vector<std::uint32_t> set_of_node_;
  std::vector<std::vector<NodeId>> variable_sets_{1};  // The first is empty.
};

}  // namespace vecc::ir
