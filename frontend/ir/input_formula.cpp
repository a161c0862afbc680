#include "frontend/ir/input_formula.hpp"

#include "frontend/ir/linear.hpp"

namespace vecc::ir {
namespace {

using detail::Extent;
using Kind = Extent::Kind;
using Formula = std::optional<Extent>;

constexpr std::size_t most_terms = 256;

Formula term(Kind kind, std::int64_t value) { return Extent{{{kind, value}}}; }

Formula apply(Kind kind, Formula a, const Formula& b) {
  if (!a || !b || a->terms.size() + b->terms.size() > most_terms) return std::nullopt;
  a->terms.insert(a->terms.end(), b->terms.begin(), b->terms.end());
  a->terms.push_back({kind});
  return a;
}

// A condition is 0 or 1.
Formula negated(const Formula& condition) {
  return apply(Kind::subtract, term(Kind::constant, 1), condition);
}

Formula chosen(const Formula& condition, const Formula& if_true, const Formula& if_false) {
  return apply(Kind::add, apply(Kind::multiply, condition, if_true),
               apply(Kind::multiply, negated(condition), if_false));
}

/// Takes only what a formula computes as the kernel would. It fails where the kernel wraps.
class Translator {
 public:
  explicit Translator(const Function& function) : function_(function) {}

  Formula of(NodeId id) {
    const Node& node = function_.graph[id];
    const auto payload = static_cast<std::int64_t>(node.payload);
    if (--fuel_ < 0 || node.op >= Op::loop ||
        (!is_signed_integer(node.type) && node.type != DType::boolean))
      return std::nullopt;
    if (node.op == Op::constant && node.type == DType::boolean)
      return term(Kind::constant, payload);
    if (const auto value = integer_constant(function_.graph, id))
      return term(Kind::constant, *value);
    if (node.op == Op::dimension) return term(Kind::dimension, payload);
    if (node.op == Op::argument) {
      return node.type == DType::boolean
                 ? std::nullopt
                 : term(Kind::dimension, std::ssize(function_.signature.dimensions) + payload);
    }
    std::vector<Formula> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(of(operand));
    return combined(node, operands);
  }

 private:
  [[nodiscard]] Formula combined(const Node& node, const std::vector<Formula>& x) const {
    const bool is_wide = node.type == DType::i64;
    const bool is_condition = node.type == DType::boolean;
    switch (node.op) {
        // clang-format off
      case Op::cast: return size_of(node.type) > size_of(function_.graph[node.operands[0]].type) ? x[0] : std::nullopt;
      case Op::add: return is_wide ? apply(Kind::add, x[0], x[1]) : std::nullopt;
      case Op::subtract: return is_wide ? apply(Kind::subtract, x[0], x[1]) : std::nullopt;
      case Op::multiply: return is_wide ? apply(Kind::multiply, x[0], x[1]) : std::nullopt;
      case Op::select: return chosen(x[0], x[1], x[2]);
      case Op::min: return chosen(apply(Kind::less, x[0], x[1]), x[0], x[1]);
      case Op::max: return chosen(apply(Kind::less, x[0], x[1]), x[1], x[0]);
      case Op::less: return apply(Kind::less, x[0], x[1]);
      case Op::less_equal: return negated(apply(Kind::less, x[1], x[0]));
      case Op::equal: return negated(apply(Kind::add, apply(Kind::less, x[0], x[1]), apply(Kind::less, x[1], x[0])));
      case Op::bit_and: return is_condition ? apply(Kind::multiply, x[0], x[1]) : std::nullopt;
      case Op::bit_or: return is_condition ? negated(apply(Kind::multiply, negated(x[0]), negated(x[1]))) : std::nullopt;
      case Op::bit_not: return is_condition ? negated(x[0]) : std::nullopt;
      default: return std::nullopt;
        // clang-format on
    }
  }

  const Function& function_;
  int fuel_ = 128;
};

}  // namespace

Extent formula_over_inputs(const Function& function, NodeId extent) {
  return Translator(function).of(extent).value_or(Extent{});
}

}  // namespace vecc::ir
