#include "codegen/emit/scope.hpp"

#include <algorithm>

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/emit/loops.hpp"
#include "codegen/emit/operations.hpp"
#include "frontend/ir/linear.hpp"

namespace vecc::codegen {
namespace {

using ir::Op;

/// Rough instructions that a branch must save.
constexpr int cost_of_branching = 16;
/// These bound the search for what an arm alone uses, and the recursion into branches.
constexpr int most_arm_nodes = 256;
constexpr int deepest_branch = 24;

int cost_of(Op op) {
  if (ir::is_binder(op)) return 100;
  if (op >= Op::cbrt && op <= Op::tgamma) return 20;
  return op == Op::divide || op == Op::remainder || op == Op::sqrt || op == Op::load ? 8 : 1;
}

/// Takes the constants off a sum, and returns their total.
std::int64_t take_constant(Value& sum) {
  namespace match = llvm::PatternMatch;
  std::uint64_t total = 0;
  llvm::Value* rest = nullptr;
  for (std::uint64_t term = 0;
       match::match(static_cast<llvm::Value*>(sum),
                    match::m_Add(match::m_Value(rest), match::m_ConstantInt(term)));
       total += term)
    sum = sum.builder().wrap(rest);
  return static_cast<std::int64_t>(total);
}

}  // namespace

Scope::Scope(Kernel& kernel, const Items& items)
    : k(kernel), items_(items), active_(kernel.boolean(true)) {}

Scope Scope::inner() const {
  Scope scope(k, items_);
  scope.copies = copies;
  scope.outer_ = this;
  scope.active_ = active_;
  scope.depth_ = depth_ + 1;
  scope.run_index_ = run_index_;
  scope.run_ = run_;
  scope.stepping_ = stepping_;
  return scope;
}

Scope Scope::one_lane(int lane) const {
  Scope scope = inner();
  scope.lane_ = lane;
  scope.run_index_.reset();
  scope.active_ = active_.lane(lane);
  return scope;
}

void Scope::bind(Nodes variables, const Values& values) {
  for (std::size_t i = 0; i < variables.size(); ++i) bind(variables[i], {values[i]});
}

void Scope::bind_run(NodeId index, const Group& group, const Stepping& stepping) {
  stepping_ = stepping;
  bind(index, {(group.first + group.offsets(k)).resized(64)});
  run_index_ = index;
  run_ = group;
}

bool Scope::holds(NodeId id) const {
  return values_.contains(id) || (outer_ != nullptr && outer_->holds(id));
}

bool Scope::is_ready(NodeId id) const {
  return std::ranges::all_of(k.graph.free_variables(id),
                             [&](NodeId variable) { return holds(variable); });
}

Value Scope::held(NodeId id, std::size_t result) const {
  if (const auto found = values_.find(id); found != values_.end()) return found->second[result];
  const Value value = outer_->held(id, result);
  return lane_ < 0 ? value : value.lane(lane_);
}

Value Scope::value(NodeId id) {
  // With a stack of its own, since a chain of nodes may be as long as the program.
  std::vector<NodeId> pending{id};
  while (!pending.empty()) {
    const NodeId top = pending.back();
    const std::size_t before = pending.size();
    if (!holds(top)) {
      for (const NodeId needed : dependencies(top)) {
        if (!holds(needed)) pending.push_back(needed);
      }
      std::reverse(pending.begin() + static_cast<std::ptrdiff_t>(before), pending.end());
      if (pending.size() > before) continue;
      bind(top, compute(top));
    }
    pending.pop_back();
  }
  return ir::is_binder(k.graph[id].op) ? Value() : held(id);
}

Values Scope::values(Nodes ids) {
  Values results;
  for (const NodeId id : ids) results.push_back(value(id));
  return results;
}

Values Scope::apply(Nodes variables, const Values& arguments, Nodes results) const {
  Scope scope = inner();
  scope.bind(variables, arguments);
  return scope.values(results);
}

Scope::Surroundings Scope::surroundings(Nodes roots) const {
  Surroundings found;
  llvm::DenseSet<NodeId> seen;
  std::vector<NodeId> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    const ir::Node& node = k.graph[id];
    if (!is_ready(id)) {
      found.size += std::min(cost_of(node.op), 20);
      if (node.op == Op::load)
        found.lanes = std::max(found.lanes, items_.places[node.payload].group.lanes);
      pending.insert(pending.end(), node.operands.begin(), node.operands.end());
    } else {
      found.invariants.push_back(id);
    }
  }
  std::ranges::sort(found.invariants);
  return found;
}

void Scope::hoist(Nodes roots) { values(surroundings(roots).invariants); }

std::vector<NodeId> Scope::ready_loads(Nodes roots) const {
  llvm::DenseSet<NodeId> seen;
  std::vector<NodeId> nodes;
  for (std::vector<NodeId> pending(roots.begin(), roots.end()); !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (holds(id) || !seen.insert(id).second) continue;
    nodes.push_back(id);
    pending.insert(pending.end(), k.graph[id].operands.begin(), k.graph[id].operands.end());
  }
  std::ranges::sort(nodes);

  llvm::DenseSet<NodeId> slow;
  std::vector<NodeId> loads;
  for (const NodeId id : nodes) {
    const ir::Node& node = k.graph[id];
    const bool waits =
        std::ranges::any_of(node.operands, [&](NodeId operand) { return slow.contains(operand); });
    if (node.op == Op::load && !waits && is_ready(id)) loads.push_back(id);
    if (waits || cost_of(node.op) > 1) slow.insert(id);
  }
  return loads;
}

std::vector<NodeId> Scope::needed_before(NodeId root) const {
  llvm::DenseMap<NodeId, int> uses_inside{{root, 1}};
  const auto is_own = [&](NodeId id) { return !holds(id) && uses_inside[id] == k.uses(id); };
  std::vector<NodeId> own;
  if (depth_ < deepest_branch && is_own(root)) own.push_back(root);
  int cost = 0;
  std::vector<NodeId> used;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const ir::Node& node = k.graph[own[i]];
    cost += cost_of(node.op);
    for (const NodeId operand : ir::is_binder(node.op) ? dependencies(own[i]) : node.operands) {
      ++uses_inside[operand];
      const bool joins = own.size() < most_arm_nodes && is_own(operand);
      (joins ? own : used).push_back(operand);
    }
  }
  if (cost < cost_of_branching) return {root};
  std::erase_if(used, [&](NodeId id) { return std::ranges::contains(own, id); });
  return used;
}

std::vector<NodeId> Scope::dependencies(NodeId id) const {
  const ir::Node& node = k.graph[id];
  if (ir::is_binder(node.op)) return surroundings(node.operands).invariants;
  if (node.op != Op::select) return node.operands;
  std::vector<NodeId> needed{node.operands[0]};
  for (const NodeId arm : {node.operands[1], node.operands[2]}) {
    const std::vector<NodeId> shared = needed_before(arm);
    needed.insert(needed.end(), shared.begin(), shared.end());
  }
  return needed;
}

Values Scope::compute(NodeId id) {
  const ir::Node& node = k.graph[id];
  const auto number = static_cast<int>(node.payload);
  switch (node.op) {
    case Op::constant:
      return {from_bits(k.i64(static_cast<std::int64_t>(node.payload)), node.type)};
    case Op::argument:
      return {compute_argument(number, node.type)};
    case Op::dimension:
      return {k.dimension(number)};
    case Op::load:
      return {compute_load(node)};
    case Op::index:
    case Op::variable:
      llvm::report_fatal_error("a variable is used outside its loop");
    case Op::select:
      return {compute_select(node)};
    case Op::loop:
      return emit_loop(*this, id);
    case Op::fold:
      return emit_fold(*this, id);
    case Op::result:
      return {held(node.operands[0], node.payload)};
    default:
      break;
  }
  const ir::Node& first = k.graph[node.operands[0]];
  if (node.op == Op::cast && first.op == Op::argument &&
      node.type == detail::passed_type(first.type)) {
    return {compute_argument(static_cast<int>(first.payload), node.type)};
  }
  return {emit_operation(k.machine, node, first.type, values(node.operands))};
}

Value Scope::compute_select(const ir::Node& node) {
  const Value condition = held(node.operands[0]);
  const auto arm = [&](NodeId id, Value taken) {
    if (holds(id)) return held(id);
    return k.maybe(any(taken), [&] { return Values{inner().value(id)}; })[0];
  };
  const Value if_true = arm(node.operands[1], condition);
  return select(condition, if_true, arm(node.operands[2], ~condition));
}

/// `as` is the input's type, or the type that a number is passed in, which spares it a rounding.
Value Scope::compute_argument(int input, DType as) {
  const DType declared = k.signature.operands[input].type;
  const DType passed = detail::passed_type(declared);
  const Value is_number = k.has_access(input, Access::value);
  Value number;
  if (is_number.known() != 0) {
    number = convert(k.machine, from_bits(k.word(k.layout.base(input)), passed), passed, as);
    if (is_number.known()) return number;
  }
  const DType stored = k.variant.operands[input].stored;
  const Value element =
      convert(k.machine, from_memory(items_.arguments[input], stored), stored, as);
  return number.exists() ? select(is_number, number, element) : element;
}

Value Scope::shift_from_run(NodeId position) const {
  const auto is_scalar = [&](NodeId id) { return holds(id) && held(id).lanes() == 1; };
  Value shift = k.i64(0);
  while (position != run_index_) {
    const ir::Node& node = k.graph[position];
    if (node.op != Op::add && node.op != Op::subtract) return {};
    const bool on_left = is_scalar(node.operands[1]);
    if (!on_left && (node.op != Op::add || !is_scalar(node.operands[0]))) return {};
    const Value term = held(node.operands[on_left ? 1 : 0]);
    shift = node.op == Op::add ? shift + term : shift - term;
    position = node.operands[on_left ? 0 : 1];
  }
  return shift;
}

/// For a load that is in range. Absent unless it is a constant way along a wide row from the run.
Value Scope::load_neighbours(const ir::Node& node) {
  const auto operand = static_cast<int>(node.payload);
  if (!k.machine.is_gpu() || node.operands.size() != 1 || run_.lanes == 1 || run_.length.exists() ||
      !run_index_ || node.operands[0] == run_index_ ||
      items_.places[operand].wide.known().value_or(0) == 0)
    return {};
  const Value shift = shift_from_run(node.operands[0]);
  const NodeId positions = without_clamp(k.graph, k.graph[*run_index_].operands[0]);
  const ir::Linear room =
      linear_form(k.graph, k.function.extents[operand][0]).minus(linear_form(k.graph, positions));
  if (!shift.exists() || !shift.known() || !room.terms.empty() || room.overflowed) return {};
  return load_shifted(k, *regular_place(operand, {&*run_index_, 1}), *shift.known(), room.constant);
}

Value Scope::core_stride(int operand, int axis) const {
  const Value staged = items_.places[operand].core_stride;
  return staged.exists() ? staged : k.core_stride(operand, axis);
}

/// The place of the elements at `positions`, if the lanes differ in their item or along one axis.
std::optional<Place> Scope::regular_place(int operand, Nodes positions) const {
  Place place = items_.places[operand];
  Values constant_offsets;  // Added last, so that the loads of a stencil share the rest.
  for (int axis = 0; axis < std::ssize(positions); ++axis) {
    Value position = held(positions[axis]);
    const Value stride = core_stride(operand, axis);
    if (position.lanes() == 1 && positions[axis] != run_index_) {
      if (const std::int64_t constant = take_constant(position); constant != 0)
        constant_offsets.push_back(stride * constant);
    }
    if (positions[axis] == run_index_) {
      place.start = place.start + (stepping_.origin * stride);
      for (int i = 0; i < stepping_.steps; ++i)
        place.start = place.start + (stepping_.step * stride);
    } else {
      // Lanes that a skew leaves out hold a later position.
      const bool is_skewed = position.lanes() > 1 && run_.skewed;
      const Value first = is_skewed ? position.lane(0) - run_.offsets(k).lane(0) : position.lane(0);
      place.start = place.start + (first * stride);
    }
    if (position.lanes() == 1) continue;
    if (place.group.lanes > 1 || !shift_from_run(positions[axis]).exists()) return std::nullopt;
    place.group = run_;
    place.stride = stride;
    const bool aligned = positions[axis] == run_index_ || !k.machine.is_gpu();
    if (!aligned || axis + 1 < std::ssize(positions)) place.wide = k.boolean(false);
  }
  for (const Value offset : constant_offsets) place.start = place.start + offset;
  return place;
}

Value Scope::compute_load(const ir::Node& node) {
  const auto operand = static_cast<int>(node.payload);
  Value in_range = k.boolean(true);
  for (std::size_t axis = 0; axis < node.operands.size(); ++axis) {
    const NodeId extent = k.function.extents[operand][axis];
    if (k.graph.proves_within(node.operands[axis], extent)) continue;
    const Value position = held(node.operands[axis]);
    in_range = in_range & k.wrap(k.CreateICmpULT(position, value(extent).spread(position.lanes())));
  }

  const DType stored = k.variant.operands[operand].stored;
  const Values positions = values(node.operands);
  const bool all_lanes_real = in_range.lanes() == 1 && (widest(positions) == 1 || active_.known());
  Value loaded;
  const std::int64_t known = positions[0].known().value_or(-1);
  if (known >= 0 && !items_.small_rows.empty() && known < std::ssize(items_.small_rows[operand])) {
    loaded = items_.small_rows[operand][known];
  } else if (const Value neighbours = all_lanes_real && in_range.known().value_or(0) != 0
                                          ? load_neighbours(node)
                                          : Value();
             neighbours.exists()) {
    loaded = neighbours;
  } else if (const auto place =
                 all_lanes_real ? regular_place(operand, node.operands) : std::nullopt) {
    llvm::Type* type = k.memory_type_of(stored, place->group.lanes);
    loaded = k.update_if(in_range, {k.wrap(llvm::Constant::getNullValue(type))},
                         [&] { return Values{load(k, *place)}; })[0];
  } else {
    Value addresses = items_.places[operand].addresses();
    for (int axis = 0; axis < std::ssize(positions); ++axis) {
      addresses = addresses + (positions[axis] * core_stride(operand, axis));
    }
    loaded = gather(k, operand, addresses, in_range & active_);
  }
  return convert(k.machine, from_memory(loaded, stored), stored, node.type);
}

void Scope::prefetch(NodeId load) const {
  const ir::Node& node = k.graph[load];
  const auto operand = static_cast<int>(node.payload);
  const bool streams = node.operands.size() == 1 && node.operands[0] == run_index_ &&
                       k.graph.proves_within(node.operands[0], k.function.extents[operand][0]);
  if (streams && k.variant.operands[operand].access == Access::wide)
    k.machine.prefetch(k, regular_place(operand, node.operands)->start);
}

Values Scope::checked_values(const ir::Store& store) {
  Values results = values(store.values);
  if (store.fault) {
    const Value site = value(store.fault->site);
    k.report_fault(site, value(store.fault->value));
  }
  return results;
}

void Scope::write(const ir::Store& store, const Values& results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    codegen::store(k, *regular_place(store.operands[i], store.indices), to_memory(results[i]));
  }
}

}  // namespace vecc::codegen
