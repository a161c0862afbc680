#pragma once

// The syntax tree. The parser builds it, and name resolution fills in the bindings.

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include <vecc/dtype.hpp>

#include "frontend/source/source.hpp"

namespace vecc::frontend {

enum class Operator : std::uint8_t {
  none,
  logical_or,
  logical_and,
  logical_not,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  bit_or,
  bit_xor,
  bit_and,
  shift_left,
  shift_right,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  negate,
  bit_not,
  power,
};

constexpr bool is_comparison(Operator op) {
  return op >= Operator::equal && op <= Operator::greater_equal;
}

struct Builtin;
struct Expr;
struct Item;

/// What a name stands for.
struct Binding {
  enum class Kind : std::uint8_t { none, local, item, builtin, type, type_parameter };

  Kind kind = Kind::none;
  DType type = DType::boolean;
  std::uint32_t index = 0;  ///< A local's slot, or which type parameter.
  const Item* item = nullptr;
  const Builtin* builtin = nullptr;
};

/// How a flat list of leaves nests into tuples: "." is one leaf, and "((..).)" a pair in a pair.
using Layout = std::string;

/// A written type. An array of tuples is the same as a tuple of arrays.
struct TypeSyntax {
  struct Leaf {
    Expr* element = nullptr;  ///< A name.
    std::vector<Expr*> dimensions;
    std::string label;  ///< Its path from a parameter or named result, such as "p.0".
  };

  Span span;
  Layout layout;
  std::vector<Leaf> leaves;
};

/// An expression or a statement. The comments list the operands.
struct Expr {
  enum class Kind : std::uint8_t {
    integer,
    decimal,
    boolean,
    name,
    tuple,          // fields...
    list,           // elements...
    comprehension,  // name, first, end, element
    field,          // tuple; the span is the field's number
    index,          // array, positions...
    call,           // name, arguments...
    unary,          // operand
    chain,          // first, links...; flat, so that a long sum is not a deep tree
    link,           // right operand; the span is the operator
    conditional,    // condition, block, and perhaps what follows `else`
    block,          // statements..., the last of which gives the value
    let,            // pattern, value
    assign,         // target, value; `op` is set for += and the like
    discard,        // an expression that a semicolon follows
    for_loop,       // name, first, end, block
    while_loop,     // condition, block
    break_loop,
    return_value,  // value
  };

  Kind kind = Kind::name;
  Span span;
  std::vector<Expr*> operands;
  Operator op = Operator::none;
  bool is_mutable = false;
  TypeSyntax* annotation = nullptr;
  Binding binding{};
  /// The slots from outside that a conditional or loop assigns to.
  std::vector<std::uint32_t> assigned{};

  const Expr& operator[](std::size_t i) const { return *operands[i]; }
};

/// A `fn` or a `const`.
struct Item {
  struct TypeParameter {
    Span name;
    std::vector<DType> allowed;
  };
  /// Its slot is its position.
  struct Parameter {
    Span name;
    TypeSyntax* type = nullptr;
    bool is_dimension = false;
  };

  Span name;
  Span start;      ///< Its first token.
  Span signature;  ///< From the name to the result type.
  bool is_function = false;
  bool is_fast = false;
  bool is_commutative = false;
  bool is_prelude = false;
  std::vector<TypeParameter> type_parameters;
  std::vector<Parameter> parameters;
  TypeSyntax* result = nullptr;
  Expr* body = nullptr;  ///< Null after a syntax error.

  /// The names that the signature uses as dimensions, in order of appearance.
  std::vector<const Expr*> dimensions;
  std::uint32_t slot_count = 0;
  std::vector<const Item*> uses;
  bool is_broken = false;               ///< It, or an item that it uses, has an error.
  const Item* next_overload = nullptr;  ///< Only the prelude has overloads.

  [[nodiscard]] bool is_private() const { return name.starts_with('_'); }
  [[nodiscard]] bool is_reduction() const { return is_prelude && is_function && !is_private(); }
};

/// Owns a file's nodes, which point to each other.
struct Tree {
  std::deque<Item> items;
  std::deque<Expr> expressions;
  std::deque<TypeSyntax> types;
  std::unordered_map<Span, Item*> by_name;
};

}  // namespace vecc::frontend
