#include "codegen/schedules/handover.hpp"

#include <algorithm>

#include "codegen/emit/operations.hpp"

namespace vecc::codegen {
namespace {

/// What the array results make of the totals alone, such as a reciprocal deviation, so that it is
/// worked out once. If there is no room for all of that, the totals themselves.
std::vector<NodeId> handed_nodes(const Scope& scope) {
  const Kernel& k = scope.k;
  std::vector<bool> is_phase(k.graph.size());
  for (const ir::Phase& phase : k.function.phases) {
    for (const NodeId fold : phase.folds) is_phase[fold] = true;
  }
  std::vector<bool> uses_phase = is_phase;
  std::vector<NodeId> totals;
  for (NodeId id = 0; id < k.graph.size(); ++id) {
    const ir::Node& node = k.graph[id];
    if (std::ranges::any_of(node.operands, [&](NodeId operand) { return uses_phase[operand]; }))
      uses_phase[id] = true;
    if (node.op == ir::Op::result && is_phase[node.operands[0]]) totals.push_back(id);
  }

  std::vector<NodeId> roots;
  for (const ir::Store& store : std::span(k.function.stores).subspan(1))
    std::ranges::copy(roots_of(k.graph, store), std::back_inserter(roots));
  std::vector<NodeId> needed = scope.surroundings(roots).invariants;
  std::erase_if(needed, [&](NodeId id) { return !uses_phase[id]; });
  return std::ssize(needed) <= state_values(k.signature, {}) ? needed : totals;
}

/// Calls `access` with each node, its type in memory, and the address and alignment of its lanes.
void for_each_value(const Scope& scope, const TeamPlace& place, Value first,
                    llvm::function_ref<void(NodeId, llvm::Type*, Value, llvm::Align)> access) {
  Kernel& k = scope.k;
  const Value spacing = k.word(Word::groups) * (place.item_lanes * detail::state_slot_bytes);
  for (const NodeId id : handed_nodes(scope)) {
    const int bytes = place.item_lanes * size_of(k.graph[id].type);
    const Value address = first + (place.group * bytes);
    access(id, k.memory_type_of(k.graph[id].type, place.item_lanes), address,
           llvm::Align(k.machine.wide_alignment(k, address, std::min(bytes, 16))));
    first = first + spacing;
  }
}

}  // namespace

void hand_over(const Scope& outer, const TeamPlace& place) {
  Scope scope = outer.inner();
  Kernel& k = scope.k;
  for_each_value(scope, place,
                 saved_states_of(k, place, state_values(k.signature, k.variant)).first,
                 [&](NodeId id, llvm::Type*, Value address, llvm::Align alignment) {
                   k.CreateAlignedStore(to_memory(scope.value(id).spread(place.item_lanes)),
                                        address, alignment);
                 });
}

void take_over(Scope& scope, const TeamPlace& place) {
  Kernel& k = scope.k;
  for_each_value(scope, place, k.address(k.word(Word::scratch)),
                 [&](NodeId id, llvm::Type* type, Value address, llvm::Align alignment) {
                   scope.bind(id,
                              {from_memory(k.wrap(k.CreateAlignedLoad(type, address, alignment)),
                                           k.graph[id].type)});
                 });
}

}  // namespace vecc::codegen
