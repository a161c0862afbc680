// A tile is one part of the rows of one block of items. Each team has one group of those items;
// with staged rows, one after another of them.
//
//   for each phase:
//     if an earlier launch finished it: load its totals
//     else:
//       fold the part, and merge across the team
//       in a cluster: merge across its blocks
//       else if there are several parts:
//         merge them in a tree of tickets; only the block that merges the root goes on
//         if there is another pass: save the totals for the next launch, and stop
//   write the scalar results, and the part of each array result
//
// A launch that is given a range runs one pass over it. A phase's totals then join those that
// earlier ranges saved, and the launch stops there.
//
// A kernel that only reduces hands over in place of that last part, and one that only writes
// starts there.
//
// Only in a cluster or a scan does a block wait for another. All branches around a barrier are the
// same for the whole block: teams past the last item take an empty share, and write nothing.

#include <utility>

#include "codegen/schedules/handover.hpp"
#include "codegen/schedules/look_back.hpp"
#include "codegen/schedules/ragged_rows.hpp"
#include "codegen/schedules/row_walk.hpp"
#include "codegen/schedules/running.hpp"
#include "codegen/schedules/saved_states.hpp"
#include "codegen/schedules/schedules.hpp"
#include "codegen/schedules/staging.hpp"

namespace vecc::codegen {
namespace {

/// The store's indices that have a team for each position, or the others, which a team walks.
std::vector<NodeId> indices_of(const Kernel& k, const ir::Store& store, bool spread) {
  std::vector<NodeId> indices;
  for (int axis = 0; axis < std::ssize(store.indices); ++axis) {
    const bool is_spread =
        k.variant.spreads && std::ranges::contains(k.signature.element_axes, axis);
    if (is_spread == spread) indices.push_back(store.indices[axis]);
  }
  return indices;
}

Value element_count(Scope& scope, Nodes indices) {
  Value count = scope.k.i64(1);
  for (const NodeId index : indices) count = count * scope.value(scope.k.graph[index].operands[0]);
  return count;
}

/// One team's work on one group of items.
class TeamWork {
 public:
  TeamWork(Kernel& kernel, const TeamPlace& place, const Staging* staging)
      : k_(kernel),
        place_(place),
        seat_(place.seat),
        along_rows_(kernel.variant.schedule == detail::Schedule::rows),
        phases_(kernel.function.phases),
        walks_results_(walks_results(kernel.signature, kernel.variant)) {
    is_range_ = k_.variant.ranges ? k_.word(Word::end_position) > 0 : k_.boolean(false);
    Value item = place.group;
    if (k_.variant.spreads) {
      phases_.insert(phases_.end(), k_.function.element_phases.begin(),
                     k_.function.element_phases.end());
      Scope outside(k_, items_);
      const Value elements = element_count(outside, indices_of(k_, k_.function.stores[1], true));
      has_elements_ = elements > 0;
      element_ = item % larger(elements, 1);
      item = item / larger(elements, 1);
    }
    items_ = locate_items(k_, item, place.item_lanes);
    // As late as can be, so that the work above overlaps the kernel before this one.
    staging != nullptr ? staging->redirect(items_, item) : k_.machine.await_predecessor(k_);
    if (k_.variant.ragged) enter_row(k_, place, items_);
    load_arguments(k_, items_, k_.boolean(true));
    load_small_rows(k_, items_);
  }

  void emit() {
    Scope scope(k_, items_);
    if (k_.variant.role != detail::Role::writes) return run_from(scope, 0, 0);
    take_over(scope, place_);
    write_arrays(scope);
  }

 private:
  /// `first_state` counts the state values of the phases before this one.
  void run_from(Scope& scope, std::size_t number, int first_state) {
    if (!k_.variant.spreads || number != k_.function.phases.size())
      return run_rest(scope, number, first_state);
    // An item with an empty array result still has one team, for its other results.
    k_.when(~has_elements_, [&] { write_scalars(scope); });
    k_.when(has_elements_, [&] {
      bind_element(scope, indices_of(k_, k_.function.stores[1], true), element_);
      run_rest(scope, number, first_state);
    });
  }

  void run_rest(Scope& scope, std::size_t number, int first_state) {
    if (number == phases_.size()) return write_results(scope);
    Values totals = run_phase(scope, number, first_state);
    const Value goes_on = totals.back();
    totals.pop_back();
    bind_totals(scope, number, totals);
    k_.when(goes_on,
            [&] { run_from(scope, number + 1, first_state + static_cast<int>(totals.size())); });
  }

  /// The totals, and then whether this block goes on.
  Values run_phase(Scope& scope, std::size_t number, int first_state) {
    Kernel& k = k_;
    const ir::Phase& phase = phases_[number];
    const Folds folds(k.graph, phase.folds);
    scope.hoist(folds.roots());
    const Value length = scope.value(k.graph[phase.index].operands[0]);
    const SavedStates saved(scope, folds, place_, first_state,
                            spread(scope.values(folds.identity), place_.item_lanes));
    const bool is_last_pass = number + 1 == phases_.size() && !walks_results_;
    const auto own_part = [&] {
      return phase.running.empty()
                 ? fold_part(scope, folds, phase.index, length, is_last_pass)
                 : fold_running(scope, phase, place_, running_range(length), running_values_);
    };
    const auto with = [](Values totals, Value goes_on) {
      totals.push_back(goes_on);
      return totals;
    };
    if (k.variant.clustered)
      return with(saved.merge_in_cluster(own_part(), number + 1 == phases_.size()),
                  k.boolean(true));

    const Value finished = k.variant.splits && (!is_last_pass || k.variant.ranges)
                               ? k.word(Word::stage).resized(32) > number
                               : k.boolean(false);
    return k.choose(
        finished, [&] { return with(saved.load_totals(), k.boolean(true)); },
        [&] {
          if (!k.variant.splits) return with(own_part(), k.boolean(true));
          Values merged = saved.merge_parts(own_part());
          const Value has_totals = merged.back();
          merged.pop_back();
          const Value stops = is_last_pass ? is_range_ : is_range_ | (place_.parts > 1);
          k.when(stops.known() == 0 ? stops : has_totals & stops, [&] {
            const Values so_far = saved.save_totals(merged, follows_a_range());
            if (k.variant.ranges) report_early(scope, number, so_far);
          });
          return with(merged, has_totals & ~stops);
        });
  }

  /// A wrong bound could make more ranges than would ever end, so its fault cannot wait for the
  /// last. Such a bound already holds the conditions under which the phase counts.
  void report_early(const Scope& outer, std::size_t number, const Values& so_far) {
    const auto& fault = k_.function.stores[0].fault;
    const Folds folds(k_.graph, phases_[number].folds);
    if (!fault || folds.fault_sites.empty() || number >= k_.signature.phases.size() ||
        !k_.signature.phases[number].extent.terms.empty())
      return;
    const Value leads = is_range_ & place_.live & equal(seat_.member, 0);
    k_.when(leads & any(~folds.still_matters(k_, so_far)), [&] {
      Scope scope = outer.inner();
      bind_totals(scope, number, so_far);
      for (std::size_t later = number + 1; later < k_.function.phases.size(); ++later)
        bind_totals(scope, later, scope.values(Folds(k_.graph, phases_[later].folds).identity));
      const Value site = scope.value(fault->site);
      Value is_own = k_.boolean(false);
      for (const std::size_t own : folds.fault_sites) is_own = is_own | equal(site, so_far[own]);
      k_.report_fault(select(is_own, site, site.like(0)), scope.value(fault->value));
    });
  }

  void bind_totals(Scope& scope, std::size_t number, const Values& totals) const {
    auto next = totals.begin();
    for (const NodeId fold : phases_[number].folds) {
      const auto end = next + std::ssize(k_.graph.fold(fold).identity);
      scope.bind(fold, Values(std::exchange(next, end), end));
    }
  }

  Value follows_a_range() {
    return k_.variant.ranges ? is_range_ & (k_.word(Word::first_position) > 0) : is_range_;
  }

  /// Whether this block writes what an item has only one of.
  Value writes_once() {
    // Every part gets there, unless only the one with the last ticket does.
    const Value all_arrive = walks_results_ || k_.variant.clustered ? k_.boolean(true) : is_range_;
    return select(all_arrive, equal(place_.part, 0), k_.boolean(true)) & ~follows_a_range();
  }

  /// The positions before the first at which the wide rows are aligned.
  Value misaligned_positions() {
    for (const Place& place : items_.places) {
      const Variant::Operand& operand = k_.variant.operands[place.operand];
      if (operand.access != Access::wide && operand.access != Access::staged) continue;
      const Value address = k_.wrap(k_.CreatePtrToInt(place.start, k_.getInt64Ty()));
      return (k_.i64(0) - (address / size_of(operand.stored))) & (k_.variant.lanes - 1);
    }
    return k_.i64(0);
  }

  /// Where the launch begins and ends in a row.
  Values range_of(Value length) {
    return k_.update_if(is_range_, {k_.i64(0), length}, [&] {
      return Values{smaller(k_.word(Word::first_position), length),
                    smaller(k_.word(Word::end_position), length)};
    });
  }

  /// This thread's share of this block's part of a row, in which a position has `inner` elements.
  RowShare share_of(Value length, Value inner, int lanes, bool ordered) {
    return share_in(live_range(length), inner, lanes, lanes * k_.variant.groups, ordered);
  }

  Values live_range(Value length) {
    return range_of(select(place_.live, larger(length, 0), k_.i64(0)));
  }

  void write_in_bands(Scope scope, const ir::Store& store, Nodes walked) {
    const Values range = live_range(element_count(scope, walked.first(1)));
    const bool cuts_lines = walked.size() == 2;
    const Values lines =
        cuts_lines ? range : Values{k_.i64(0), element_count(scope, walked.last(2).first(1))};
    const Bands bands{lines[0], lines[1],
                      divide_up(lines[1] - lines[0], k_.i64(k_.variant.groups))};
    const Value columns = bands.count * element_count(scope, walked.last(1));
    const RowShare share =
        cuts_lines
            ? share_in({k_.i64(0), k_.i64(1)}, columns, 1, 1, false)
            : share_in(range, columns * element_count(scope, walked.subspan(1, walked.size() - 3)),
                       1, 1, false);
    store_in_bands(scope, store, walked, bands, share);
  }

  RowShare share_in(Values range, Value inner, int lanes, int per_round, bool ordered) {
    Kernel& k = k_;
    const int bits = k.variant.narrow ? 32 : 64;
    // Runs let the rows that all items share be read in wide loads.
    const bool in_runs = ordered || has_common_rows(k.variant);
    const auto piece = [&](const Values& whole, Value each, Value which) {
      const Value begin = smaller(whole[0] + (each * which), whole[1]);
      return Values{begin, smaller(begin + each, whole[1])};
    };
    const auto even_piece = [&](const Values& whole, Value count, Value which, Value granule) {
      return k.update_if(count > 1, whole, [&] {
        return piece(whole, divide_up(whole[1] - whole[0], count.resized(bits) * granule) * granule,
                     which);
      });
    };
    for (Value& bound : range) bound = (bound * inner).resized(bits);
    // A cluster's parts are the ones that its blocks have staged, so each has a head of its own.
    if (k.variant.clustered) range = piece(range, k.word(Word::staged).resized(bits), place_.part);
    RowShare share{.lanes = lanes, .start = range[0]};
    if (k.variant.realigns && lanes > 1)
      range[0] = smaller(range[0] + misaligned_positions().resized(bits), range[1]);
    share.aligned_start = range[0];
    if (!k.variant.clustered)
      range = even_piece(range, place_.parts, place_.part, seat_.team * per_round);
    if (in_runs) range = even_piece(range, seat_.team, seat_.member, k.i32(per_round));

    share.begin = in_runs ? range[0] : range[0] + (seat_.member * lanes);
    share.end = range[1];
    share.step = in_runs ? k.i32(lanes) : seat_.team * lanes;
    share.whole_rounds = in_runs && lanes == 1 && !k.variant.clustered;
    share.takes_tail = in_runs ? k.boolean(true) : equal(seat_.member, 0);
    share.takes_head =
        k.variant.clustered ? share.takes_tail : share.takes_tail & equal(place_.part, 0);
    return share;
  }

  /// Turns the members round, so that warps do not meet within a sector of the output: memory
  /// would have to read a sector that is written in halves.
  void write_whole_sectors(RowShare& share, int output) {
    constexpr int line_bytes = 128;
    const int size = size_of(k_.variant.operands[output].stored);
    const Value address = k_.wrap(k_.CreatePtrToInt(items_.places[output].start, k_.getInt32Ty())) +
                          (share.aligned_start.resized(32) * size);
    const Value turn = (address & (line_bytes - 1)) / (share.lanes * size);
    const Value member = (seat_.member + (seat_.team * line_bytes) - turn) & (seat_.team - 1);
    share.begin = share.begin - (seat_.member * share.lanes) + (member * share.lanes);
    share.takes_tail = equal(member, 0);
  }

  Values fold_part(const Scope& outer, const Folds& folds, NodeId index, Value length,
                   bool is_last_pass) {
    Scope scope = outer.inner();
    const int row_lanes = along_rows_ ? k_.variant.lanes : 1;
    const bool lanes_fold_apart = along_rows_ && !k_.machine.is_gpu() && !folds.ordered;
    Values totals =
        fold_share(scope, folds, index, share_of(length, k_.i64(1), row_lanes, folds.ordered),
                   lanes_fold_apart ? row_lanes : place_.item_lanes);
    if (lanes_fold_apart) totals = merge_lanes(scope, folds, totals);
    return is_last_pass ? merge_into_first(scope, folds, seat_, totals)
                        : merge_team(scope, folds, seat_, totals);
  }

  void write_scalars(Scope& scope) {
    Value writes = place_.live & equal(seat_.member, 0) & writes_once();
    if (k_.variant.spreads) writes = writes & equal(element_, 0);
    k_.when(writes, [&] { scope.inner().emit(k_.function.stores[0]); });
  }

  void write_results(Scope& scope) {
    write_scalars(scope);
    if (k_.variant.role != detail::Role::reduces) return write_arrays(scope);
    k_.when(place_.live & equal(seat_.member, 0), [&] { hand_over(scope, place_); });
  }

  RunningRange running_range(Value length) {
    Kernel& k = k_;
    const Values ends = range_of(larger(length, 0));
    RunningRange range{ends[0], ends[1], k.i64(0), follows_a_range(), is_range_};
    if (k.variant.realigns && k.variant.lanes > 1) {
      const Value skew = (k.i64(0) - misaligned_positions()) & (k.variant.lanes - 1);
      range.skew = select(place_.live & (range.end > 0), skew, range.skew);
    }
    return range;
  }

  void write_running(Scope& scope, const ir::Store& store, std::vector<NodeId> walked) {
    Kernel& k = k_;
    const NodeId index = k.graph[store.running[0].binder].operands[0];
    const RunningRange range = running_range(element_count(scope, {&index, 1}));
    // Axes that have no teams of their own are left to this one, a line at a time.
    std::erase(walked, index);
    k.for_range(k.i64(0), element_count(scope, walked), k.i64(1), {},
                [&](Value line, const Values&) {
                  Scope inner = scope.inner();
                  if (!walked.empty()) bind_element(inner, walked, line);
                  store_running(inner, store, place_, range, running_values_);
                  return Values{};
                });
  }

  void write_arrays(Scope& scope) {
    Kernel& k = k_;
    const Value leads = place_.live & equal(seat_.member, 0);
    for (const ir::Store& store : std::span(k.function.stores).subspan(1)) {
      const std::vector<NodeId> walked = indices_of(k, store, false);
      if (!store.running.empty()) {
        write_running(scope, store, walked);
        continue;
      }
      if (walked.empty()) return k.when(leads & writes_once(), [&] { scope.inner().emit(store); });
      // Threads side by side must still fill cache lines.
      const Value has_bands =
          k.machine.is_gpu() && walked.size() > 1 && writes_bands(k.signature, k.variant)
              ? element_count(scope, Nodes(walked).last(1)) > detail::warp_threads
              : k.boolean(false);
      k.when(has_bands, [&] { write_in_bands(scope.inner(), store, walked); });
      k.when(~has_bands, [&] { write_in_order(scope.inner(), store, walked); });
    }
  }

  void write_in_order(Scope scope, const ir::Store& store, Nodes walked) {
    Kernel& k = k_;
    const int lanes = along_rows_ && walked.size() == 1 ? k.variant.lanes : 1;
    RowShare share = share_of(element_count(scope, walked.first(1)),
                              element_count(scope, walked.subspan(1)), lanes, false);
    if (k.variant.realigns && lanes > 1) write_whole_sectors(share, store.operands[0]);
    const bool has_lines = along_rows_ && !k.machine.is_gpu() && lanes < k.variant.lanes;
    (has_lines ? store_in_lines : store_share)(scope, store, walked, share);
  }

  Kernel& k_;
  const TeamPlace& place_;
  const Seat& seat_;
  bool along_rows_;
  std::vector<ir::Phase> phases_;
  bool walks_results_;
  int running_values_ = 0;  // Of the passes so far.
  Value is_range_;
  Value element_;
  Value has_elements_;
  Items items_;
};

/// Teams that are not live still go through the motions if others depend on that.
void emit_place(Kernel& k, TeamPlace place, const Staging* staging) {
  const bool meets_others = place.seat.team.known() != 1 || k.variant.splits || k.variant.turn > 1;
  const Value runs = meets_others ? k.boolean(true) : std::exchange(place.live, k.boolean(true));
  k.when(runs, [&] { TeamWork(k, place, staging).emit(); });
}

void emit_group(Kernel& k, TeamPlace place, Value wanted, const Staging* staging) {
  const Value groups = k.word(Word::groups);
  place.live = wanted < groups;
  place.group = smaller(wanted, groups - 1);
  emit_place(k, place, staging);
}

/// The parts of a scan wait for those before them, so they must start in order.
Value in_order_if(Kernel& k, Value has_parts, Value tile) {
  if (!carries(k.signature, k.variant) || k.signature.serial) return tile;
  return k.update_if(has_parts, {tile}, [&] { return Values{next_tile_in_order(k)}; })[0];
}

void copy_in(Kernel& k, Staging& staging) {
  staging.start_copying_in();
  if (k.variant.lookahead > 0) staging.look_ahead();
  k.machine.finish_copies(k);
  k.barrier();
}

/// Rows that do not fit in shared memory together are worked on where they lie.
void emit_staged_ragged_tile(Kernel& k, const RaggedRows& rows, Value tile) {
  const std::pair<Value, Value> span = rows.positions_in(tile);
  const TeamPlace place = rows.place_in(tile);
  const Value fits = span.second - span.first <= k.word(Word::staged);
  k.when(fits, [&] {
    const Value has_gaps =
        k.machine.barrier(k, has_array_results(k.signature) ? ~place.live : k.boolean(false));
    const auto staging = stage_ragged_rows(k, span.first, span.second, has_gaps);
    copy_in(k, *staging);
    emit_place(k, place, staging.get());
    staging->copy_out();
  });
  k.when(~fits, [&] { emit_place(k, place, nullptr); });
}

void emit_ragged(Kernel& k, const Seat& seat) {
  const RaggedRows rows(k, seat);
  k.for_each_tile(
      [&](Value tile) {
        if (stages_rows(k.variant)) return emit_staged_ragged_tile(k, rows, tile);
        const TeamPlace place = rows.place_in(in_order_if(k, rows.splits(), tile));
        // A row of one part is done with after the first stage.
        const Value is_due = k.variant.splits
                                 ? (place.parts > 1) | equal(k.word(Word::stage).resized(32), 0)
                                 : k.boolean(true);
        k.when(is_due, [&] { emit_place(k, place, nullptr); });
      },
      rows.tiles());
}

void emit_tile(Kernel& k, const Seat& seat, Value tile) {
  const Value parts = k.variant.splits ? k.word(Word::parts).resized(32) : k.i32(1);
  tile = in_order_if(k, parts > 1, tile);
  const Values position = k.update_if(parts > 1, {tile, k.i32(0)}, [&] {
    const Value number = tile.resized(32);
    if (k.variant.clustered) return Values{(number / parts).resized(64), number % parts};
    const Value item_blocks = divide_up(k.word(Word::groups).resized(32), seat.slots);
    return Values{(number % item_blocks).resized(64), number / item_blocks};
  });
  const int item_lanes = k.variant.schedule == detail::Schedule::rows ? 1 : k.variant.lanes;
  const TeamPlace place{seat, parts, position[1], position[0], {}, {}, item_lanes, k.i32(0), parts};
  const Value own_group = (place.item_block * seat.slots) + seat.slot;
  if (!stages_rows(k.variant) && !stages_columns(k.variant))
    return emit_group(k, place, own_group, nullptr);

  const auto staging = stages_rows(k.variant) ? stage_rows(k, place) : stage_columns(k, place);
  k.machine.await_predecessor(k);
  copy_in(k, *staging);
  if (stages_rows(k.variant) && !k.variant.clustered) {
    const Value staged = k.word(Word::staged);
    k.for_range(k.i32(0), staged.resized(32), seat.slots, {}, [&](Value done, const Values&) {
      emit_group(k, place, (place.item_block * staged) + (done + seat.slot), staging.get());
      return Values{};
    });
  } else {
    emit_group(k, place, own_group, staging.get());
  }
  staging->copy_out();
  if (k.variant.clustered && !k.function.phases.empty()) k.machine.cluster_wait(k);
  if (k.variant.strides) k.barrier();  // Before the next tile overwrites this one.
}

}  // namespace

void emit_team(Kernel& k) {
  const Seat seat(k);
  if (k.variant.ragged) return emit_ragged(k, seat);
  k.for_each_tile([&](Value tile) { emit_tile(k, seat, tile); });
}

}  // namespace vecc::codegen
