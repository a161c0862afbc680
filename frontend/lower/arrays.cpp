#include "frontend/lower/arrays.hpp"

#include <algorithm>

#include "frontend/ir/linear.hpp"
#include "frontend/lower/extents.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using ir::Builder;
using ir::Op;

constexpr std::int64_t max_cells = 1024;

void substitute(Builder& b, Tensor& tensor, std::unordered_map<NodeId, NodeId> replacements) {
  ir::Substitution substitution(b, std::move(replacements));
  tensor.element = substitution(tensor.element);
  tensor.fault = {substitution(tensor.fault.site), substitution(tensor.fault.value)};
}

void check_rank(std::size_t rank) {
  if (rank > max_axes) throw Problem(formatted("an array has at most {} axes", max_axes));
}

bool have_same_shape(const Value& a, const Value& b) {
  return a.layout == b.layout &&
         std::ranges::equal(a.leaves, b.leaves, {}, &Tensor::extents, &Tensor::extents);
}

// A balanced tree, so that a constant index finds its option in few steps.
NodeId pick(Builder& b, NodeId index, ir::Nodes options, std::size_t first = 0) {
  if (options.size() == 1) return options[0];
  const std::size_t half = options.size() / 2;
  const NodeId is_early = b.apply(Op::less, {index, b.constant(DType::i64, first + half)});
  const NodeId early = pick(b, index, options.first(half), first);
  return b.select(is_early, early, pick(b, index, options.subspan(half), first + half));
}

std::vector<std::int64_t> constant_lengths(const Context& context, const Tensor& tensor) {
  std::vector<std::int64_t> lengths;
  std::int64_t count = 1;
  for (const NodeId extent : tensor.extents) {
    lengths.push_back(ir::integer_constant(context.builder.graph(), extent).value_or(0));
    count *= std::clamp<std::int64_t>(lengths.back(), 0, max_cells + 1);
    if (count == 0 || count > max_cells) {
      throw Problem(formatted("{} cannot be held in variables", describe(context, Value(tensor))),
                    formatted("an array that changes, that a loop returns or that is a reduction's "
                              "state has a constant size of 1 to {} elements",
                              max_cells));
    }
  }
  return lengths;
}

void append_rows(Context& context, const Tensor& tensor, std::vector<NodeId>& cells) {
  if (tensor.rank() == 0) {
    cells.push_back(tensor.element);
    return;
  }
  const std::int64_t length = constant_lengths(context, tensor)[0];
  for (std::int64_t i = 0; i < length; ++i) {
    const NodeId position = context.builder.integer(i);
    append_rows(context, take(context, tensor, {&position, 1}), cells);
  }
}

NodeId element_from_cells(Builder& b, ir::Nodes extents, ir::Nodes& cells) {
  if (extents.empty()) return std::exchange(cells, cells.subspan(1))[0];
  std::vector<NodeId> rows(b[extents[0]].payload);
  for (NodeId& row : rows) row = element_from_cells(b, extents.subspan(1), cells);
  return pick(b, b.axis_index(extents.size() - 1, extents[0]), rows);
}

}  // namespace

std::string describe(const Context& context, const Value& value) {
  if (value.is_nothing()) return "no value";
  constexpr std::size_t longest = 200;
  std::string text;
  auto leaf = value.leaves.begin();
  for (const char part : value.layout) {
    if (text.size() > longest) return text + "...";
    if (part != ')' && !text.empty() && text.back() != '(') text += ", ";
    if (part == '.') {
      text += describe(type_of(context, leaf->element)) + describe(context, leaf->extents);
      ++leaf;
    } else {
      text += part;
    }
  }
  return text;
}

std::vector<NodeId> axis_indices(Context& context, ir::Nodes extents) {
  std::vector<NodeId> indices;
  for (const NodeId extent : extents) {
    indices.push_back(context.builder.axis_index(extents.size() - 1 - indices.size(), extent));
  }
  return indices;
}

void merge_extents(const Context& context, std::vector<NodeId>& extents, ir::Nodes other) {
  if (extents.empty()) extents.assign(other.begin(), other.end());
  if (other.empty() || std::ranges::equal(extents, other)) return;
  throw Problem(formatted("the dimensions {} and {} differ", describe(context, extents),
                          describe(context, other)),
                extents.size() == other.size()
                    ? "dimensions that must be equal need the same name"
                    : "to work on each row, write '[m[i] + v for i in 0..k]'");
}

Tensor map_elements(Context& context, std::span<const Tensor> operands,
                    const std::function<NodeId(std::vector<NodeId>)>& operation) {
  context.count_operation();
  Tensor result;
  std::vector<NodeId> elements;
  for (const Tensor& operand : operands) {
    merge_extents(context, result.extents, operand.extents);
    result.fault = context.first_of(result.fault, operand.fault);
    elements.push_back(operand.element);
  }
  if (result.rank() == 0) return {operation(std::move(elements))};
  const ir::Fault own =
      context.in_region(Builder::always, [&] { result.element = operation(elements); });
  result.fault = context.first_of(result.fault, own);
  return result;
}

Value tabulate(Context& context, ir::Nodes extents,
               const std::function<Value(ir::Nodes)>& element) {
  if (extents.empty()) return element({});
  Builder& b = context.builder;
  std::vector<NodeId> indices;
  NodeId has_elements = Builder::always;
  for (const NodeId extent : extents) {
    indices.push_back(b.fresh_index(extent));
    has_elements = b.both(has_elements, b.apply(Op::less, {Builder::zero_i64, extent}));
  }
  Value result;
  const ir::Fault fault = context.in_region(has_elements, [&] { result = element(indices); });
  for (Tensor& leaf : result.leaves) {
    for (const NodeId inner : leaf.extents) {
      const ir::Nodes used = b.graph().free_variables(inner);
      if (std::ranges::find_first_of(used, indices) != used.end()) {
        throw Problem("the rows of an array must all have the same length");
      }
    }
    leaf.extents.insert(leaf.extents.begin(), extents.begin(), extents.end());
    check_rank(leaf.rank());
    leaf.fault = context.first_of(fault, leaf.fault);
    const std::vector<NodeId> shared = axis_indices(context, leaf.extents);
    std::unordered_map<NodeId, NodeId> replacements;
    for (std::size_t axis = 0; axis < indices.size(); ++axis)
      replacements[indices[axis]] = shared[axis];
    substitute(b, leaf, std::move(replacements));
  }
  return result;
}

Tensor take(Context& context, const Tensor& array, ir::Nodes positions, std::size_t first_axis) {
  if (positions.empty()) return array;
  const auto offset = static_cast<std::ptrdiff_t>(first_axis);
  Tensor part = array;
  part.extents.erase(part.extents.begin() + offset,
                     part.extents.begin() + offset + std::ssize(positions));
  std::vector<NodeId> images = axis_indices(context, part.extents);
  images.insert(images.begin() + offset, positions.begin(), positions.end());
  std::unordered_map<NodeId, NodeId> replacements;
  for (const NodeId index : axis_indices(context, array.extents)) {
    replacements.emplace(index, images[replacements.size()]);
  }
  substitute(context.builder, part, std::move(replacements));
  if (part.rank() == 0) context.raise(std::exchange(part.fault, no_fault));
  return part;
}

Value take(Context& context, Value array, ir::Nodes positions) {
  for (Tensor& leaf : array.leaves) leaf = take(context, leaf, positions);
  return array;
}

Value with_axis_first(Context& context, Value array, std::size_t axis) {
  const auto bring_forward = [&](std::vector<NodeId>& nodes) {
    const auto moved = nodes.begin() + static_cast<std::ptrdiff_t>(axis);
    std::rotate(nodes.begin(), moved, moved + 1);
  };
  for (Tensor& leaf : array.leaves) {
    std::vector<NodeId> before = axis_indices(context, leaf.extents);
    bring_forward(before);
    bring_forward(leaf.extents);
    std::unordered_map<NodeId, NodeId> replacements;
    for (const NodeId index : axis_indices(context, leaf.extents))
      replacements.emplace(before[replacements.size()], index);
    substitute(context.builder, leaf, std::move(replacements));
  }
  return array;
}

NodeId is_outside(Builder& b, NodeId position, NodeId extent) {
  return b.either(b.is_negative(position), b.apply(Op::less_equal, {extent, position}));
}

NodeId check_position(Context& context, NodeId position, NodeId extent) {
  Builder& b = context.builder;
  require_integer(type_of(context, position), "an index");
  if (b[position].type == DType::boolean) {
    throw Problem("an index must be an integer, not bool", "to mask an array, use 'where'");
  }
  const bool is_literal = exact_integer(context, position).has_value();
  const NodeId offender = settle(context, position);
  position = b.cast(DType::i64, offender);
  if (context.is_always_within(position, extent) || context.is_within_here(position, extent))
    return position;
  const NodeId misses = is_outside(b, position, extent);
  const std::string bounds = describe(context, {&extent, 1});
  if (is_literal && misses == Builder::always && context.running() == Builder::always) {
    const std::int64_t value = *ir::integer_constant(b.graph(), position);
    throw Problem(formatted("index {} is out of range for {}", value, bounds),
                  value < 0 ? "the last element is 'x[n - 1]'" : "positions start at 0");
  }
  context.raise_if(misses,
                   "index {} is out of range" + (bounds.contains('?') ? "" : " for " + bounds),
                   offender, context.safe_length(position, extent));
  return position;
}

Tensor replace(Context& context, Tensor array, ir::Nodes positions, const Tensor& part) {
  Builder& b = context.builder;
  const std::vector<NodeId> indices = axis_indices(context, array.extents);
  NodeId is_hit = Builder::always;
  for (std::size_t axis = 0; axis < positions.size(); ++axis) {
    is_hit = b.both(is_hit, b.apply(Op::equal, {indices[axis], positions[axis]}));
  }
  array.element = b.select(is_hit, part.element, array.element);
  return array;
}

Value stack(Context& context, std::vector<Value> rows) {
  Builder& b = context.builder;
  Value result = rows[0];
  for (const Value& row : rows) {
    if (have_same_shape(row, result)) continue;
    throw Problem(formatted("a list cannot hold both {} and {}", describe(context, result),
                            describe(context, row)));
  }
  for (std::size_t i = 0; i < result.leaves.size(); ++i) {
    Tensor& leaf = result.leaves[i];
    Type type = type_of(context, leaf.element);
    for (const Value& row : rows) type = merged_type(type, type_of(context, row.leaves[i].element));
    leaf.extents.insert(leaf.extents.begin(), b.integer(std::ssize(rows)));
    check_rank(leaf.rank());
    const auto pick_by_row = [&](const auto& part_of) {
      std::vector<NodeId> options;
      options.reserve(rows.size());
      for (const Value& row : rows) options.push_back(part_of(row.leaves[i]));
      return pick(b, b.axis_index(leaf.rank() - 1, leaf.extents[0]), options);
    };
    leaf.element =
        pick_by_row([&](const Tensor& row) { return promote(context, row.element, type); });
    leaf.fault = {pick_by_row([](const Tensor& row) { return row.fault.site; }),
                  pick_by_row([](const Tensor& row) { return row.fault.value; })};
  }
  return result;
}

Value choose(Context& context, const Tensor& condition, Value yes, const Value& no) {
  Builder& b = context.builder;
  if (yes.layout != no.layout) {
    throw Problem(
        formatted("one side gives {} and the other {}", describe(context, yes),
                  describe(context, no)),
        no.is_nothing() ? "an 'if' that gives a value needs an 'else' that gives one too" : "");
  }
  for (std::size_t i = 0; i < yes.leaves.size(); ++i) {
    Tensor& leaf = yes.leaves[i];
    const Tensor& other = no.leaves[i];
    merge_extents(context, leaf.extents, other.extents);
    merge_extents(context, leaf.extents, condition.extents);
    const Type type = merged_type(type_of(context, leaf.element), type_of(context, other.element));
    const NodeId test = condition.element;
    const NodeId chosen = promote(context, leaf.element, type);
    leaf.element = b.select(test, chosen, promote(context, other.element, type));
    leaf.fault =
        context.first_of(condition.fault, {b.select(test, leaf.fault.site, other.fault.site),
                                           b.select(test, leaf.fault.value, other.fault.value)});
  }
  return yes;
}

void append_cells(Context& context, const Value& value, std::vector<NodeId>& cells) {
  for (const Tensor& leaf : value.leaves) append_rows(context, leaf, cells);
}

std::vector<NodeId> to_cells(Context& context, const Value& value) {
  std::vector<NodeId> cells;
  append_cells(context, value, cells);
  return cells;
}

Value take_cells(Context& context, Value model, ir::Nodes& cells) {
  for (Tensor& leaf : model.leaves) {
    leaf.element = element_from_cells(context.builder, leaf.extents, cells);
    leaf.fault = no_fault;
  }
  return model;
}

Value from_cells(Context& context, const Value& model, ir::Nodes cells) {
  return take_cells(context, model, cells);
}

Value convert_like(Context& context, Value value, const Value& model) {
  if (!have_same_shape(value, model)) {
    std::string hint;
    if (value.layout == "." && model.layout == ".") {
      if (model.leaves[0].rank() == 0)
        hint = "index the array, or reduce it with 'sum' or the like";
      if (value.leaves[0].rank() == 0) hint = "'[x for i in 0..n]' repeats a value";
    }
    throw Problem(
        formatted("expected {}, found {}", describe(context, model), describe(context, value)),
        hint);
  }
  for (std::size_t i = 0; i < value.leaves.size(); ++i) {
    NodeId& element = value.leaves[i].element;
    element = convert(context, element, context.builder[model.leaves[i].element].type);
  }
  return value;
}

}  // namespace vecc::frontend
