#include "codegen/schedules/row_walk.hpp"

#include <deque>

namespace vecc::codegen {
namespace {

/// A group of positions whose loads have been started.
struct Step {
  Value present;
  Group group;
  Scope scope;
};

using Visit = llvm::function_ref<Values(std::deque<Step>& steps, const Values& carried)>;

void bind_indices(Scope& scope, Nodes indices, const Group& group) {
  if (indices.size() == 1) return scope.bind_run(indices[0], group);
  Value first = group.first;
  for (std::size_t axis = indices.size(); axis-- > 1;) {
    const Value extent = larger(scope.value(scope.k.graph[indices[axis]].operands[0]), 1);
    scope.bind(indices[axis], {first % extent});
    first = first / extent;
  }
  scope.bind(indices[0], {first});
}

void add_step(std::deque<Step>& steps, const Scope& scope, Nodes indices, Nodes roots,
              const Group& group, Value present) {
  Step& step = steps.emplace_back(Step{present, group, scope.inner()});
  bind_indices(step.scope, indices, group);
  const std::vector<NodeId> loads = step.scope.ready_loads(roots);
  step.scope.bind(loads, scope.k.maybe(present, [&] { return step.scope.inner().values(loads); }));
}

/// Visits the share a few groups at a time, loading them all before any is used.
Values walk(const Scope& scope, Nodes indices, Nodes roots, const RowShare& share, Values carried,
            Visit visit) {
  Kernel& k = scope.k;
  const int groups = k.variant.groups;
  const Value whole_end = share.end & -share.lanes;
  carried = k.for_range(
      share.begin, whole_end, share.step * groups, carried, [&](Value first, const Values& before) {
        const Value left =
            smaller(whole_end - first, std::numeric_limits<std::int32_t>::max()).resized(32);
        std::deque<Step> steps;
        for (int i = 0; i < groups; ++i) {
          const Value distance = share.step * i;
          add_step(steps, scope, indices, roots, {share.lanes, first + distance, {}},
                   i == 0 ? k.boolean(true) : distance < left);
        }
        return visit(steps, before);
      });
  if (share.lanes == 1) return carried;

  const Value has_tail = share.takes_tail & (share.begin <= whole_end) & (whole_end < share.end);
  return k.update_if(has_tail, carried, [&] {
    std::deque<Step> steps;
    add_step(steps, scope, indices, roots, {share.lanes, whole_end, share.end}, k.boolean(true));
    return visit(steps, carried);
  });
}

/// Steps one partial through the lanes in order.
Values step_in_sequence(Step& step, const Folds& folds, Values partial) {
  step.scope.hoist(folds.step);
  const Value count = step.group.count();
  for (int lane = 0; lane < step.group.lanes; ++lane) {
    const Values next = step.scope.one_lane(lane).apply(folds.partial, partial, folds.step);
    partial = count.exists() && lane > 0 ? select(count > lane, next, partial) : next;
  }
  return partial;
}

}  // namespace

Values fold_share(Scope& scope, const Folds& folds, NodeId index, const RowShare& share,
                  int state_lanes) {
  Kernel& k = scope.k;
  const Values start = spread(scope.values(folds.start), state_lanes);
  const Values identity = spread(scope.values(folds.identity), state_lanes);
  return walk(scope, {&index, 1}, folds.step, share, identity,
              [&](std::deque<Step>& steps, const Values& total) {
                Values partial = start;
                for (Step& step : steps) {
                  partial = k.update_if(step.present, partial, [&] {
                    if (state_lanes < share.lanes) return step_in_sequence(step, folds, partial);
                    return spread(step.scope.apply(folds.partial, partial, folds.step),
                                  state_lanes);
                  });
                }
                const Values merged = folds.closed_into(scope, total, partial);
                const Value count = steps[0].group.count();
                if (state_lanes == 1 || !count.exists()) return merged;
                return select(k.lane_numbers(state_lanes) < count, merged, total);
              });
}

void store_share(Scope& scope, const ir::Store& store, const RowShare& share) {
  const std::vector<NodeId> roots = roots_of(store);
  scope.hoist(roots);
  walk(scope, store.indices, roots, share, {}, [&](std::deque<Step>& steps, const Values&) {
    for (Step& step : steps) scope.k.when(step.present, [&] { step.scope.emit(store); });
    return Values{};
  });
}

}  // namespace vecc::codegen
