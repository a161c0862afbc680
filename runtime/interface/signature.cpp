#include "runtime/interface/signature.hpp"

#include <algorithm>
#include <limits>

namespace vecc::detail {
namespace {

std::optional<std::int64_t> apply(Extent::Kind kind, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  bool failed = true;
  if (kind == Extent::Kind::less) return a < b ? 1 : 0;
  if (kind == Extent::Kind::add) {
    failed = __builtin_add_overflow(a, b, &result);
  } else if (kind == Extent::Kind::subtract) {
    failed = __builtin_sub_overflow(a, b, &result);
  } else if (kind == Extent::Kind::multiply) {
    failed = __builtin_mul_overflow(a, b, &result);
  } else if (b != 0 && (b != -1 || a != std::numeric_limits<std::int64_t>::min())) {
    return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  }
  return failed ? std::nullopt : std::optional(result);
}

/// In the first dimension. The formula must be well formed.
bool is_linear(const Extent& extent) {
  std::vector<bool> varies;
  for (const Extent::Term& term : extent.terms) {
    if (term.kind == Extent::Kind::constant || term.kind == Extent::Kind::dimension) {
      varies.push_back(term.kind == Extent::Kind::dimension && term.value == 0);
      continue;
    }
    const bool right = varies.back();
    varies.pop_back();
    const bool either = varies.back() || right;
    if (term.kind == Extent::Kind::multiply ? varies.back() && right
                                            : either && term.kind > Extent::Kind::multiply)
      return false;
    varies.back() = either;
  }
  return true;
}

}  // namespace

std::optional<std::int64_t> Extent::evaluate(std::span<const std::int64_t> dimensions) const {
  std::vector<std::int64_t> stack;
  for (const Term& term : terms) {
    if (term.kind == Kind::constant) {
      stack.push_back(term.value);
    } else if (term.kind == Kind::dimension) {
      if (static_cast<std::size_t>(term.value) >= dimensions.size()) return std::nullopt;
      stack.push_back(dimensions[static_cast<std::size_t>(term.value)]);
    } else {
      if (stack.size() < 2) return std::nullopt;
      const auto result = apply(term.kind, stack[stack.size() - 2], stack.back());
      if (!result) return std::nullopt;
      stack.pop_back();
      stack.back() = *result;
    }
  }
  return stack.size() == 1 ? std::optional(stack.back()) : std::nullopt;
}

bool uses_first_dimension(const Extent& extent) {
  return std::ranges::count(extent.terms, Extent::Term{Extent::Kind::dimension, 0}) > 0;
}

std::optional<RaggedAxis> ragged_axis(const Signature::Operand& operand,
                                      std::vector<std::int64_t> dimensions) {
  RaggedAxis found;
  for (int axis = 0; axis < std::ssize(operand.core); ++axis) {
    const Extent& extent = operand.core[axis];
    if (!uses_first_dimension(extent)) continue;
    const auto at = [&](std::int64_t length) {
      dimensions[0] = length;
      return extent.evaluate(dimensions);
    };
    const auto extra = at(0);
    const auto scale =
        extra && at(1) ? apply(Extent::Kind::subtract, *at(1), *extra) : std::nullopt;
    if (found.axis >= 0 || !scale || *scale < 1 || !is_linear(extent)) return std::nullopt;
    found = {axis, *scale, *extra};
  }
  return found;
}

std::optional<RaggedAxis> ragged_room(Signature::Operand operand,
                                      const std::vector<std::int64_t>& dimensions) {
  // Dividing a whole length by a positive number cannot make it longer.
  for (Extent& extent : operand.core) {
    std::vector<Extent::Term>& terms = extent.terms;
    while (uses_first_dimension(extent) && terms.back().kind == Extent::Kind::floor_divide) {
      const Extent divisor{{terms.end() - 2, terms.end() - 1}};
      if (uses_first_dimension(divisor) || divisor.evaluate(dimensions).value_or(0) < 1) break;
      terms.resize(terms.size() - 2);
    }
  }
  return ragged_axis(operand, dimensions);
}

double product_of(std::span<const Extent> factors, std::span<const std::int64_t> dimensions,
                  std::int64_t if_unknown) {
  double result = 1;
  for (const Extent& factor : factors)
    result *= static_cast<double>(
        std::max<std::int64_t>(factor.evaluate(dimensions).value_or(if_unknown), 0));
  return result;
}

double rounds_of(const Signature& signature, std::span<const std::int64_t> dimensions,
                 std::int64_t if_unknown) {
  double rounds = 0;
  for (const auto& factors : signature.rounds)
    rounds += product_of(factors, dimensions, if_unknown);
  return rounds;
}

std::uint64_t sizing_inputs(const Signature& signature) {
  std::uint64_t inputs = 0;
  const auto add = [&](std::int64_t input) {
    if (input >= 0 && input < signature.input_count) inputs |= std::uint64_t{1} << input;
  };
  for (const Signature::Dimension& dimension : signature.dimensions) add(dimension.input);
  for (const Signature::Phase& phase : signature.phases) {
    for (const Extent::Term& term : phase.given_extent.terms) {
      if (term.kind == Extent::Kind::dimension) add(term.value - std::ssize(signature.dimensions));
    }
  }
  return inputs;
}

bool has_known_work(const Signature& signature) {
  const auto is_open = [](const Signature::Phase& phase) { return phase.extent.terms.empty(); };
  return (!signature.has_loops || (signature.loops_are_counted && !signature.rounds.empty())) &&
         std::ranges::none_of(signature.phases, is_open);
}

std::string describe_operand(const Signature& signature, std::size_t index) {
  return index < signature.inputs().size()
             ? "'" + signature.operands[index].name + "'"
             : "result " + std::to_string(index + 1 - signature.input_count);
}

std::string instance_name(const std::string& name, std::span<const DType> types) {
  std::string text = name;
  for (std::size_t i = 0; i < types.size(); ++i) {
    text += i == 0 ? "<" : ", ";
    text += name_of(types[i]);
  }
  return types.empty() ? text : text + ">";
}

}  // namespace vecc::detail
