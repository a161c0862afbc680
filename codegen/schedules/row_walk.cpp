//   while groups are left:
//     take as many as one partial may hold
//     for each whole round of them: load all, then visit all
//     the same for the rest, with a guard on each
//   visit the groups that the ends of the row cut short, if they are this thread's

#include "codegen/schedules/row_walk.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

namespace vecc::codegen {
namespace {

/// Rough instructions that a row of known length may be unrolled to.
constexpr int unrolled_row_cost = 2048;

/// A group of positions whose loads have been started.
struct Step {
  Value present;
  Group group;
  Scope scope;
};

class Walk {
 public:
  using Visit = llvm::function_ref<Values(Step&, const Values&)>;

  Walk(const Scope& scope, Nodes indices, Nodes roots, const RowShare& share, Visit visit)
      : scope_(scope),
        k_(scope.k),
        indices_(indices),
        roots_(roots),
        share_(share),
        visit_(visit),
        whole_end_(share.lanes == 1
                       ? share.end
                       : share.end - ((share.end - share.aligned_start) & (share.lanes - 1))),
        groups_(divide_up(larger(whole_end_ - share.begin, 0), share.step)) {}

  /// The whole groups in the share.
  [[nodiscard]] Value groups() const { return groups_; }

  /// Whether the share is known, and short enough to be straight-line code.
  [[nodiscard]] bool unrolls() const {
    const std::int64_t elements =
        groups_.known().value_or(ir::max_partial_elements + 1) * share_.lanes;
    return elements <= ir::max_partial_elements &&
           elements * k_.signature.cost <= unrolled_row_cost && !k_.signature.has_loops;
  }

  /// Visits `count` groups, the first of which is at position `first`.
  [[nodiscard]] Values over(Value first, Value count, const Values& carried,
                            bool at_most_one_round) const {
    if (unrolls()) return round(first, static_cast<int>(*groups_.known()), {}, carried);
    const int size = k_.variant.groups;
    const auto whole = [&](Value position, const Values& before) {
      // The mask changes nothing, but shows that loads are aligned.
      return round(share_.whole_rounds ? position & -size : position, size, {}, before);
    };
    const Value rest = (count & (size - 1)).resized(32);
    const Value rounds_end = first + ((count - rest) * share_.step);
    // A round already has as many loads in flight as the registers allow.
    if (!at_most_one_round && !stages_rows(k_.variant) && !stages_columns(k_.variant) &&
        !k_.signature.has_loops)
      k_.keep_next_loop_rolled();
    Values after =
        at_most_one_round
            ? k_.update_if(equal(rest, 0), carried, [&] { return whole(first, carried); })
            : k_.for_range(first, rounds_end, share_.step * size, carried, whole);
    if (size == 1) return after;
    return k_.update_if(rest > 0, after, [&] { return round(rounds_end, size - 1, rest, after); });
  }

  /// Gives `visit_edge` the groups at either end that are cut short, if they are in the share.
  Values edges(const Values& carried, Visit visit_edge) const {
    if (share_.lanes == 1) return carried;
    const Value cut_short = whole_end_ < share_.end;
    if (cut_short.known() == 0) return carried;
    const Value has_tail = cut_short & share_.takes_tail & (share_.begin <= whole_end_);
    const Value has_head = share_.takes_head & (share_.start < share_.aligned_start);
    const Value first_edge = k_.variant.realigns ? (~has_head).resized(32) : k_.i32(1);
    return k_.for_range(
        first_edge, has_tail.resized(32) + 1, k_.i32(1), carried,
        [&](Value edge, const Values& before) {
          const Value is_tail = k_.variant.realigns ? equal(edge, 1) : k_.boolean(true);
          const Value first = select(is_tail, whole_end_, share_.start);
          Step step =
              start({share_.lanes, first, select(is_tail, share_.end, share_.aligned_start)},
                    {first, {}}, k_.boolean(true));
          return visit_edge(step, before);
        });
  }

 private:
  [[nodiscard]] Step start(const Group& group, const Stepping& stepping, Value present) const {
    Step step{present, group, scope_.inner()};
    if (indices_.size() == 1) {
      step.scope.bind_run(indices_[0], group, stepping);
    } else {
      bind_element(step.scope, indices_, group.first);
    }
    const std::vector<NodeId> loads = step.scope.ready_loads(roots_);
    step.scope.bind(loads, k_.maybe(present, [&] { return step.scope.inner().values(loads); }));
    return step;
  }

  /// Asks the cache for a later round, which keeps loads in flight without taking registers.
  /// Threads side by side read the same lines, so they ask for different groups.
  void look_ahead(Value first) const {
    const Variant& variant = k_.variant;
    int group_bytes = 0;
    for (const Variant::Operand& operand :
         variant.operands | std::views::take(k_.signature.input_count)) {
      if (operand.access == Access::staged) return;
      if (operand.access == Access::wide)
        group_bytes = std::max(group_bytes, variant.lanes * size_of(operand.stored));
    }
    if (variant.lookahead == 0 || group_bytes == 0 || indices_.size() > 1) return;
    const int sharers = std::clamp(prefetched_bytes / group_bytes, 1, variant.groups);
    for (int i = 0; i < variant.groups; i += sharers) {
      const Value steps =
          (k_.thread() & (sharers - 1)) + ((variant.lookahead * variant.groups) + i);
      const Value position = smaller(first + (share_.step * steps), share_.end - 1);
      Scope scope = scope_.inner();
      scope.bind_run(indices_[0], {1, position, {}}, {position, {}});
      for (const NodeId load : scope.ready_loads(roots_)) scope.prefetch(load);
    }
  }

  /// If `count` is given, only so many of the groups are there, and at least one.
  [[nodiscard]] Values round(Value first, int size, Value count, Values carried) const {
    std::deque<Step> steps;
    for (int i = 0; i < size; ++i) {
      const Value position = first + (share_.step * i);
      // Guarded loads cannot build on each other's addresses, unless the step is a constant.
      const bool chains = !count.exists() || share_.step.known();
      const Stepping stepping = chains ? Stepping{first, share_.step, i} : Stepping{position, {}};
      steps.push_back(start({share_.lanes, position, {}}, stepping,
                            count.exists() && i > 0 ? count > i : k_.boolean(true)));
    }
    if (!count.exists() && !unrolls()) look_ahead(first);
    for (Step& step : steps)
      carried = k_.update_if(step.present, carried, [&] { return visit_(step, carried); });
    return carried;
  }

  const Scope& scope_;
  Kernel& k_;
  Nodes indices_;
  Nodes roots_;
  const RowShare& share_;
  Visit visit_;
  Value whole_end_;
  Value groups_;
};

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

/// Drops the upper half of each value that is only ever zero or a position, as an argmax's is.
Values with_narrow_positions(const Kernel& k, const Folds& folds, NodeId index, Values partial) {
  for (std::size_t i = 0; k.variant.narrow && i < partial.size(); ++i) {
    const ir::Node& start = k.graph[folds.start[i]];
    const ir::Node& step = k.graph[folds.step[i]];
    if (start.op == ir::Op::constant && start.payload == 0 && step.op == ir::Op::select &&
        std::ranges::is_permutation(std::span(step.operands).subspan(1),
                                    std::array{index, folds.partial[i]}))
      partial[i] = partial[i].resized(32).resized(64);
  }
  return partial;
}

}  // namespace

void bind_element(Scope& scope, Nodes indices, Value position) {
  const auto bits = static_cast<int>(position.type()->getScalarSizeInBits());
  for (std::size_t axis = indices.size(); axis-- > 1;) {
    const Value extent =
        larger(scope.value(scope.k.graph[indices[axis]].operands[0]), 1).resized(bits);
    scope.bind(indices[axis], {(position % extent).resized(64)});
    position = position / extent;
  }
  scope.bind(indices[0], {position.resized(64)});
}

Values fold_share(Scope& scope, const Folds& folds, NodeId index, const RowShare& share,
                  int state_lanes) {
  Kernel& k = scope.k;
  const bool in_sequence = state_lanes < share.lanes;
  const auto visit = [&](Step& step, const Values& so_far) {
    const Values partial = with_narrow_positions(k, folds, index, so_far);
    if (in_sequence) return step_in_sequence(step, folds, partial);
    return spread(step.scope.apply(folds.partial, partial, folds.step), state_lanes);
  };
  const Walk walk(scope, {&index, 1}, folds.step, share, visit);
  const Values start = spread(scope.values(folds.start), state_lanes);
  Values total = spread(scope.values(folds.identity), state_lanes);

  const int per_partial = ir::max_partial_elements / (in_sequence ? share.lanes : 1);
  const auto partial_from = [&](Value done) {
    return with_narrow_positions(
        k, folds, index,
        walk.over(share.begin + (done * share.step), smaller(walk.groups() - done, per_partial),
                  start, per_partial == k.variant.groups));
  };
  // The first partial needs no merge. Where shares are known to be short, that is worth the code.
  const bool peels = walk.unrolls() || stages_rows(k.variant) || stages_columns(k.variant);
  if (peels) {
    total = k.update_if(walk.groups() > 0, total, [&] {
      return spread(scope.apply(folds.partial, partial_from(share.begin.like(0)), folds.close),
                    state_lanes);
    });
  }
  if (!walk.unrolls()) {
    total.push_back(share.begin.like(peels ? per_partial : 0));
    total = k.loop(total, [&](Values before, Builder::ContinueIf continue_if) {
      const Value done = before.back();
      before.pop_back();
      continue_if((done < walk.groups()) & any(folds.still_matters(k, before)));
      Values after = folds.closed_into(scope, before, partial_from(done));
      after.push_back(done + per_partial);
      return after;
    });
    total.pop_back();
  }
  return walk.edges(total, [&](Step& step, const Values& before) {
    const Values merged = folds.closed_into(scope, before, visit(step, start));
    return in_sequence ? merged
                       : select(k.lane_numbers(state_lanes) < step.group.count(), merged, before);
  });
}

void store_share(Scope& scope, const ir::Store& store, Nodes indices, const RowShare& share) {
  const std::vector<NodeId> roots = roots_of(scope.k.graph, store);
  scope.hoist(roots);
  const auto visit = [&](Step& step, const Values&) {
    step.scope.emit(store);
    return Values{};
  };
  const Walk walk(scope, indices, roots, share, visit);
  walk.edges(walk.over(share.begin, walk.groups(), {}, false), visit);
}

void store_in_lines(Scope& scope, const ir::Store& store, Nodes indices, const RowShare& share) {
  Kernel& k = scope.k;
  const int lanes = k.variant.lanes;
  const Value width = scope.value(k.graph[indices.back()].operands[0]);
  const Value is_narrow = width < lanes;
  k.when(is_narrow, [&] {
    Scope inner = scope.inner();
    store_share(inner, store, indices, share);
  });
  k.when(~is_narrow, [&] {
    Scope all = scope.inner();
    all.hoist(roots_of(k.graph, store));
    k.for_range(share.begin / width, divide_up(share.end.resized(64), width), k.i64(1), {},
                [&](Value line, const Values&) {
                  Scope inner = all.inner();
                  bind_element(inner, indices.first(indices.size() - 1), line);
                  RowShare part = share;
                  part.lanes = lanes;
                  part.step = k.i32(lanes);
                  part.start = part.aligned_start = part.begin =
                      larger(share.begin - (line * width), 0);
                  part.end = smaller(share.end - (line * width), width);
                  store_share(inner, store, indices.last(1), part);
                  return Values{};
                });
  });
}

void store_in_bands(Scope& scope, const ir::Store& store, Nodes indices, const Bands& bands,
                    const RowShare& share) {
  Kernel& k = scope.k;
  const int band = k.variant.groups;
  const std::vector<NodeId> roots = roots_of(k.graph, store);
  scope.hoist(roots);
  const NodeId line_index = indices[indices.size() - 2];
  const auto column_at = [&](Value position, const Values&) {
    const auto bits = static_cast<int>(position.type()->getScalarSizeInBits());
    const Value width = scope.value(k.graph[indices.back()].operands[0]).resized(bits);
    Scope column = scope.inner();
    column.bind(indices.back(), {(position % width).resized(64)});
    Value bands_before = position / width;
    if (indices.size() > 2) {
      const Value in_plane = bands.count.resized(bits);
      bind_element(column, indices.first(indices.size() - 2), bands_before / in_plane);
      bands_before = bands_before % in_plane;
    }
    const Value first = bands.first_line + (bands_before.resized(64) * band);
    const auto element = [&](Value line) {
      Scope own = column.inner();
      own.bind(line_index, {line});
      return own;
    };
    const auto whole = [&] {
      std::deque<Scope> elements;
      for (int i = 0; i < band; ++i) {
        Scope& own = elements.emplace_back(element(first + i));
        own.values(own.ready_loads(roots));
      }
      for (Scope& own : elements) own.emit(store);
      return Values{};
    };
    const auto cut_short = [&] {
      k.keep_next_loop_rolled();
      return k.for_range(first, bands.end_line, k.i64(1), {}, [&](Value line, const Values&) {
        element(line).emit(store);
        return Values{};
      });
    };
    return k.choose(first + band <= bands.end_line, whole, cut_short);
  };
  k.keep_next_loop_rolled();
  k.for_range(share.begin, share.end, share.step, {}, column_at);
}

}  // namespace vecc::codegen
