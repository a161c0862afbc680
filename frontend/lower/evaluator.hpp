#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "frontend/lower/arrays.hpp"
#include "frontend/lower/reduce_law.hpp"

namespace vecc::frontend {

/// Checks types and builds the IR at once, by running the syntax tree on symbolic values. Calls are
/// inlined and both sides of each branch are run. Errors are thrown as Problem.
class Evaluator {
 public:
  /// Notes each `reduce` in `laws`, if that is given.
  explicit Evaluator(Context& context, std::vector<ReduceLaw>* laws = nullptr)
      : context_(context), builder_(context.builder), laws_(laws) {}

  /// The IR of a function on its own, before ir::finish.
  ir::Function lower_function(const Item& item, std::span<const DType> types);
  Value constant_value(const Item& item);

 private:
  using Kind = Expr::Kind;
  /// The type that the place of an expression expects, which decides a generic call on constants.
  using Hint = std::optional<DType>;

  /// A `break` or `return`, taken if `reached`.
  struct Exit {
    NodeId reached;
    std::vector<NodeId> carried;  // The enclosing loop's variables.
    Value result;                 // Nothing for a break.
  };

  /// A function's or loop's body.
  struct Body {
    const Expr* loop = nullptr;
    std::vector<Exit> exits{};
  };

  struct Frame {
    const Item* item;
    std::vector<DType> types;
    std::vector<Value> slots;
    Value result_model{};
    Body body{};
    bool has_left = false;  // Every path to here has taken an exit.
  };

  struct Range {
    NodeId first;
    NodeId extent;
  };

  /// The parts of a fold. `close` is null where a partial is already a total.
  struct Folding {
    const Binding* step;
    const Binding* close;
    const Binding* merge;
    Value start;
    Value identity;
    bool commutative;
    bool scans;
  };

  // expressions.cpp
  Value evaluate(const Expr& expr, Hint hint = {});
  Value evaluate_any(const Expr& expr, Hint hint);
  Value dispatch(const Expr& expr, Hint hint);
  Value evaluate_literal(const Expr& expr);
  Value evaluate_collection(const Expr& expr, Hint hint);
  Value evaluate_comprehension(const Expr& expr, Hint hint);
  Value evaluate_index(const Expr& expr);
  Value evaluate_chain(const Expr& expr);
  Value apply_operator(Operator op, const Value& left, const Value& right);
  Value evaluate_where(const Tensor& condition, const std::function<Value(bool)>& side);
  Tensor tensor_of(const Value& value) const;
  NodeId evaluate_scalar(const Expr& expr);
  std::vector<NodeId> evaluate_positions(const Expr& expr, const Value& array);
  std::size_t field_number(const Expr& expr, const Value& tuple);
  Range evaluate_range(const Expr& expr);
  void bind_counter(const Expr& name, const Range& range, NodeId index);
  void blame(Span span);

  // statements.cpp
  Value evaluate_block(const Expr& expr, Hint hint);
  Value evaluate_conditional(const Expr& expr, Hint hint);
  NodeId evaluate_condition(const Expr& expr);
  void run_let(const Expr& expr);
  void bind_pattern(const Expr& pattern, Value value);
  void run_assignment(const Expr& expr);
  void assign(const Expr& target, const Value& value);
  Value in_cells(const Value& value);
  void leave(NodeId reached, Value result);
  void run_exit(const Expr& expr);

  // loops.cpp
  Value run_loop(const Expr& expr, Hint hint);
  Value evaluate_round(const Expr& loop, Hint hint);
  std::vector<NodeId> carried_cells(const Expr& loop);
  void set_carried(const Expr& loop, ir::Nodes cells);

  // calls.cpp
  Value evaluate_call(const Expr& expr, Hint hint);
  Value call(const Binding& callee, std::vector<Value> arguments, Hint hint = {});
  Value call_function(const Item& item, std::vector<Value> arguments, Hint hint);
  Value call_reduction(const Item& first_overload, const Value& argument, Hint hint);
  Value inline_call(const Item& item, const std::vector<DType>& types,
                    std::vector<Value> arguments);
  void bind_arguments(std::vector<Value> arguments);
  Value run_body();
  Value convert_result(const Expr& expr, Value value);
  Value model_of(const TypeSyntax& type);
  DType type_named(const Expr& name) const;
  Hint hint_from(const Value& model) const;

  /// Runs `body` in a new frame and region, then raises its fault.
  Value in_frame(const Item& item, std::vector<DType> types, const std::function<Value()>& body);

  // reductions.cpp
  Value evaluate_reduce(const Expr& expr, Hint hint);
  Value evaluate_fold(const Expr& expr);
  Value fold(const Folding& folding, const Value& items);
  Value fold_prefix(const Folding& folding, const Value& items, NodeId length);
  Value fold_unrolled(const Folding& folding, const Value& items, std::int64_t length);
  Value combine(const Binding& op, const Value& state, Value other);
  void note_law(const Expr& expr, const Folding& folding, const Value& items);

  // entry.cpp
  void declare_operands(ir::Function& function);
  void append_formula(const Expr& expr, detail::Extent& formula);

  Context& context_;
  ir::Builder& builder_;
  std::vector<ReduceLaw>* laws_;
  Frame* frame_ = nullptr;
  int depth_ = 0;
  int call_depth_ = 0;
  std::unordered_map<const Item*, std::pair<Value, ir::Fault>> constants_;
  // Each fold has its own variables, so equal ones must be recognised before they are built.
  std::map<std::pair<const Expr*, std::vector<NodeId>>, std::pair<Value, ir::Fault>> folds_;
};

}  // namespace vecc::frontend
