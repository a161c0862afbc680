// Fourier-Motzkin elimination: to show that a linear form is at least 0, cancel its newest term
// against a fact about that term, until only a constant is left.

#include "frontend/ir/ranges.hpp"

#include <algorithm>
#include <cmath>

#include "frontend/ir/scalar.hpp"

namespace vecc::ir {

void RangeProver::assume(NodeId condition, bool holds) {
  // Most of the effort is kept for the proof.
  if (effort_ > max_effort / 2 || !has_fuel()) return;
  const Node& node = graph_[condition];
  if (node.op == Op::bit_not) {
    assume(node.operands[0], !holds);
  } else if (node.op == (holds ? Op::bit_and : Op::bit_or)) {
    assume(node.operands[1], holds);
    assume(node.operands[0], holds);
  } else if (node.op == Op::less || node.op == Op::less_equal || node.op == Op::equal) {
    assume_comparison(node, holds);
  }
}

void RangeProver::assume_at_least(NodeId value, std::int64_t bound) {
  facts_.push_back(exact_form(value).minus({bound}));
}

void RangeProver::assume_comparison(const Node& comparison, bool holds) {
  if (!is_integer(graph_[comparison.operands[0]].type)) return;
  const Linear left = exact_form(comparison.operands[0]);
  const Linear rise = exact_form(comparison.operands[1]).minus(left);
  const Linear fall = Linear{}.minus(rise);
  if (comparison.op != Op::equal) {
    const bool strict = (comparison.op == Op::less) == holds;
    facts_.push_back((holds ? rise : fall).minus({strict ? 1 : 0}));
    return;
  }
  for (const Linear& gap : {rise, fall}) {
    if (holds || proves(gap)) facts_.push_back(gap.minus({holds ? 0 : 1}));
  }
}

bool RangeProver::proves_within(NodeId position, NodeId extent) {
  const Node& node = graph_[position];
  if (node.op == Op::index && node.operands[0] == extent) return true;
  assume_indices_exist(position);
  // The form may wrap on the way: if its true value is in range, the wrapped one is the same.
  const Linear form = linear_form(graph_, position);
  return proves(form) && proves(exact_form(extent).minus(form).minus({1}));
}

bool RangeProver::proves_at_least(NodeId value, std::int64_t bound) {
  assume_indices_exist(value);
  return proves(exact_form(value).minus({bound}));
}

void RangeProver::assume_indices_exist(NodeId id) {
  for (const NodeId variable : graph_.free_variables(id)) {
    if (graph_[variable].op == Op::index && has_fuel()) {
      facts_.push_back(exact_form(nonempty_extent(variable)).minus({1}));
    }
  }
}

NodeId RangeProver::nonempty_extent(NodeId index) const {
  NodeId extent = graph_[index].operands[0];
  const auto is_else_empty = [&](const Node& node) {
    return node.op == Op::select && integer_constant(graph_, node.operands[2]) == 0;
  };
  // One choice may come from the path, and one from the range's bounds.
  for (int choices = 0; choices < 2 && is_else_empty(graph_[extent]); ++choices) {
    extent = graph_[extent].operands[1];
  }
  return without_clamp(graph_, extent);
}

double RangeProver::magnitude(NodeId id) {
  const Node& node = graph_[id];
  const double of_type = std::ldexp(1.0, width_of(node.type));
  if (node.type != DType::i64 || !has_fuel()) return of_type;
  const auto operand = [&](std::size_t i) {
    return magnitude(linear_form(graph_, node.operands[i]));
  };
  switch (node.op) {
    case Op::dimension:
      return 0x1p56;
    case Op::cast:
      return is_float(graph_[node.operands[0]].type) ? of_type : operand(0);
    case Op::index:
    case Op::abs:
    case Op::divide:
    case Op::shift_right:
      return operand(0);
    case Op::remainder:
      return operand(1);
    case Op::bit_and:
      return integer_constant(graph_, node.operands[1]) > 0 ? operand(1) : of_type;
    case Op::min:
    case Op::max:
      return std::max(operand(0), operand(1));
    case Op::select:
      return std::max(operand(1), operand(2));
    default:
      return of_type;
  }
}

double RangeProver::magnitude(const Linear& form) {
  double total = std::abs(static_cast<double>(form.constant));
  for (const auto& [id, coefficient] : form.terms) {
    total += std::abs(static_cast<double>(coefficient)) * magnitude(id);
  }
  return total;
}

// A form that equals `id` outright, since it cannot wrap.
Linear RangeProver::exact_form(NodeId id) {
  const Linear form = linear_form(graph_, id);
  const bool is_trivial = form.terms.empty() || form.terms.contains(id);
  return is_trivial || magnitude(form) < 0x1p62 ? form : linear_term(id);
}

// For a float or what becomes one. NaN counts, as it spreads and then converts to 0.
bool RangeProver::is_never_negative(NodeId id) {
  const Node& node = graph_[id];
  if (!has_fuel()) return false;
  if (!is_float(node.type)) return !is_signed_integer(node.type) || proves(exact_form(id));
  const auto operand = [&](std::size_t i) { return is_never_negative(node.operands[i]); };
  switch (node.op) {
    case Op::constant:
      return to_double(node.type, node.payload) >= 0;
    case Op::abs:
    case Op::sqrt:
      return true;
    case Op::cast:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::rint:
      return operand(0);
    case Op::max:
      return operand(1) || operand(0);
    case Op::min:
    case Op::add:
    case Op::multiply:
      return operand(0) && operand(1);
    case Op::select:
      return operand(1) && operand(2);
    default:
      return false;
  }
}

std::vector<Linear> RangeProver::facts_about(NodeId id) {
  const Node& node = graph_[id];
  const Linear self = linear_term(id);
  const auto operand = [&](std::size_t i) { return exact_form(node.operands[i]); };
  std::vector<Linear> facts;
  const auto between = [&](const Linear& low, const Linear& middle, const Linear& high) {
    facts.push_back(middle.minus(low));
    facts.push_back(high.minus(middle));
  };
  const bool is_from_float = node.op == Op::cast && is_float(graph_[node.operands[0]].type);
  if (node.op == Op::index) {
    between({}, self, exact_form(nonempty_extent(id)).minus({1}));
  } else if (node.op == Op::dimension || (is_from_float && is_never_negative(node.operands[0]))) {
    facts.push_back(self);
  } else if (node.op == Op::min || node.op == Op::max) {
    for (const Linear& side : {operand(0), operand(1)}) {
      facts.push_back(node.op == Op::min ? side.minus(self) : self.minus(side));
    }
  } else if (node.op == Op::cast && converts_losslessly(graph_[node.operands[0]].type, node.type)) {
    between(operand(0), self, operand(0));
  } else if (node.op == Op::bit_and && proves(operand(1))) {
    between({}, self, operand(1));
  } else if (node.op == Op::remainder && proves(operand(1).minus({1}))) {
    const Linear highest = operand(1).minus({1});
    between(proves(operand(0)) ? Linear{} : Linear{}.minus(highest), self, highest);
  } else if (const auto divisor = constant_divisor(graph_, id);
             divisor && (node.op == Op::shift_right || proves(operand(0)))) {
    between({}, operand(0).plus(self, -*divisor), {*divisor - 1});
  }
  for (const Linear& fact : facts_) {
    if (!fact.terms.empty() && fact.terms.rbegin()->first == id) facts.push_back(fact);
  }
  if (width_of(node.type) < 64) {
    const std::int64_t count = std::int64_t{1} << width_of(node.type);
    const std::int64_t lowest = is_signed_integer(node.type) ? -count / 2 : 0;
    between({lowest}, self, {lowest + count - 1});
  }
  return facts;
}

// A min, max or select is one of its last two operands.
bool RangeProver::proves_by_cases(const Linear& goal, NodeId id) {
  const Node& node = graph_[id];
  if (node.op != Op::min && node.op != Op::max && node.op != Op::select) return false;
  const auto proves_case = [&](bool first) {
    const std::size_t known = facts_.size();
    if (node.op == Op::select) assume(node.operands[0], first);
    const NodeId chosen = node.operands[node.operands.size() - (first ? 2 : 1)];
    const bool proved =
        proves(goal.plus(exact_form(chosen).minus(linear_term(id)), goal.terms.at(id)));
    facts_.resize(known);
    return proved;
  };
  return proves_case(true) && proves_case(false);
}

bool RangeProver::proves(const Linear& goal) {
  if (goal.overflowed) return false;
  if (goal.terms.empty()) return goal.constant >= 0;
  if (!has_fuel()) return false;
  const auto [id, coefficient] = *goal.terms.rbegin();
  for (const Linear& fact : facts_about(id)) {
    const auto term = fact.terms.find(id);
    if (fact.overflowed || term == fact.terms.end() || (term->second > 0) != (coefficient > 0)) {
      continue;
    }
    // A whole number is at least 0 if k times it is above -k.
    const std::int64_t scale = std::abs(term->second);
    if (proves(Linear{scale - 1}.plus(goal, scale).plus(fact, -std::abs(coefficient)))) return true;
  }
  return proves_by_cases(goal, id);
}

}  // namespace vecc::ir
