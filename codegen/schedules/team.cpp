// A tile is one part of the rows of one block of items. Each team has one group of those items.
//
//   for each phase:
//     if an earlier launch finished it: load its totals
//     else:
//       fold the part, and merge across the team
//       if there are several parts:
//         save the state and take a ticket; only the block with the last ticket goes on
//         merge the saved states in their order
//         if more than scalar results remain: save the totals for the next launch, and stop
//   write the scalar results, and the part of each array result
//
// No block waits for another. All branches around a barrier are the same for the whole block:
// teams past the last item take an empty share, and write nothing.

#include <utility>

#include "codegen/schedules/row_walk.hpp"
#include "codegen/schedules/schedules.hpp"
#include "codegen/schedules/team_merge.hpp"

namespace vecc::codegen {
namespace {

/// Saved states that a thread loads before it merges any.
constexpr int states_in_flight = 4;

class TeamTile {
 public:
  TeamTile(Kernel& kernel, const Seat& seat, Value tile)
      : k_(kernel),
        seat_(seat),
        along_rows_(kernel.variant.schedule == detail::Schedule::rows),
        item_lanes_(along_rows_ ? 1 : kernel.variant.lanes) {
    Kernel& k = k_;
    parts_ = k.variant.splits ? k.word(Word::parts).resized(32) : k.i32(1);
    const Value groups = k.word(Word::groups);
    const Values position = k.update_if(parts_ > 1, {tile, k.i32(0)}, [&] {
      const Value item_blocks = divide_up(groups.resized(32), seat.slots);
      return Values{(tile.resized(32) % item_blocks).resized(64), tile.resized(32) / item_blocks};
    });
    item_block_ = position[0];
    part_ = position[1];
    const Value wanted = (item_block_ * seat.slots) + seat.slot;
    live_ = wanted < groups;
    group_ = smaller(wanted, groups - 1);
    items_ = locate_items(k, group_, item_lanes_);
    load_arguments(k, items_, k.boolean(true));
  }

  void emit() {
    Scope scope(k_, items_);
    run_from(scope, 0, 0);
  }

 private:
  /// `first_state` counts the state values of the phases before this one.
  void run_from(Scope& scope, std::size_t number, int first_state) {
    Kernel& k = k_;
    if (number == k.function.phases.size()) return write_results(scope);
    const ir::Phase& phase = k.function.phases[number];
    const Folds folds(k.graph, phase.folds);
    scope.hoist(folds.roots());
    const Value length = scope.value(k.graph[phase.index].operands[0]);
    const Values identity = spread(scope.values(folds.identity), item_lanes_);
    const bool is_last_stage =
        number + 1 == k.function.phases.size() && !has_array_results(k.signature);

    const auto with = [](Values totals, Value goes_on) {
      totals.push_back(goes_on);
      return totals;
    };
    const Value finished =
        k.variant.splits && !is_last_stage ? k.word(Word::stage) > number : k.boolean(false);
    Values totals = k.choose(
        finished, [&] { return with(load_saved(first_state, parts_, identity), k.boolean(true)); },
        [&] {
          const Values of_part = fold_part(scope, folds, phase.index, length);
          return k.update_if(parts_ > 1, with(of_part, k.boolean(true)), [&] {
            save(first_state, part_, of_part);
            const Value is_last = take_ticket();
            const Values whole = k.update_if(is_last, of_part, [&] {
              const Values merged = merge_parts(scope, folds, first_state, identity);
              if (!is_last_stage) save(first_state, parts_, merged);
              return merged;
            });
            return with(whole, is_last_stage ? is_last : k.boolean(false));
          });
        });

    const Value goes_on = k.variant.splits ? totals.back() : k.boolean(true);
    totals.pop_back();
    auto next = totals.begin();
    for (const NodeId fold : phase.folds) {
      const auto end = next + std::ssize(k.graph.fold(fold).identity);
      scope.bind(fold, Values(std::exchange(next, end), end));
    }
    k.when(goes_on,
           [&] { run_from(scope, number + 1, first_state + static_cast<int>(totals.size())); });
  }

  /// This thread's share of this block's part of a row.
  RowShare share_of(Value length, int lanes, bool ordered) {
    Kernel& k = k_;
    const int per_round = lanes * k.variant.groups;
    const auto piece = [&](const Values& range, Value count, Value which, Value granule) {
      return k.update_if(count > 1, range, [&] {
        const Value each = divide_up(range[1] - range[0], count.resized(64) * granule) * granule;
        const Value begin = smaller(range[0] + (each * which), range[1]);
        return Values{begin, smaller(begin + each, range[1])};
      });
    };
    Values range{k.i64(0), select(live_, larger(length, 0), k.i64(0))};
    range = piece(range, parts_, part_, seat_.team * per_round);
    if (!ordered) {
      return {range[0] + (seat_.member * lanes), range[1], seat_.team * lanes,
              equal(seat_.member, 0), lanes};
    }
    range = piece(range, seat_.team, seat_.member, k.i32(per_round));
    return {range[0], range[1], k.i32(lanes), k.boolean(true), lanes};
  }

  Values fold_part(const Scope& outer, const Folds& folds, NodeId index, Value length) {
    Scope scope = outer.inner();
    const int row_lanes = along_rows_ ? k_.variant.lanes : 1;
    const bool lanes_fold_apart = along_rows_ && !k_.machine.is_gpu() && !folds.ordered;
    Values totals = fold_share(scope, folds, index, share_of(length, row_lanes, folds.ordered),
                               lanes_fold_apart ? row_lanes : item_lanes_);
    if (lanes_fold_apart) totals = merge_lanes(scope, folds, totals);
    return merge_team(scope, folds, seat_, totals);
  }

  Values merge_parts(const Scope& scope, const Folds& folds, int first_state,
                     const Values& identity) {
    Kernel& k = k_;
    k.machine.fence(k, false);
    const Value each = divide_up(parts_, seat_.team);
    const Value begin = folds.ordered ? each * seat_.member : seat_.member;
    const Value end = folds.ordered ? smaller(begin + each, parts_) : parts_;
    const Value step = folds.ordered ? k.i32(1) : seat_.team;
    const Values totals =
        k.for_range(begin, end, step * states_in_flight, identity, [&](Value first, Values total) {
          std::vector<Values> saved;
          saved.reserve(states_in_flight);
          for (int i = 0; i < states_in_flight; ++i) {
            saved.push_back(
                load_saved(first_state, smaller(first + (step * i), end - 1), identity));
          }
          for (int i = 0; i < states_in_flight; ++i) {
            total =
                folds.merged(scope, total, select(first + (step * i) < end, saved[i], identity));
          }
          return total;
        });
    return merge_team(scope, folds, seat_, totals);
  }

  /// Whether every other part of these items has been saved.
  Value take_ticket() {
    Kernel& k = k_;
    k.barrier();
    const Value is_last = k.update_if(equal(k.thread(), 0), {k.boolean(false)}, [&] {
      k.machine.fence(k, false);
      const Value counter =
          k.address(k.word(Word::tickets)) + (item_block_ * sizeof(std::uint32_t));
      const Value ticket =
          k.wrap(k.CreateAtomicRMW(llvm::AtomicRMWInst::Add, counter, k.i32(1), llvm::Align(4),
                                   llvm::AtomicOrdering::Monotonic));
      const Value last = equal(ticket + 1, parts_);
      k.when(last, [&] { k.CreateAlignedStore(k.i32(0), counter, llvm::Align(4), true); });
      return Values{last};
    })[0];
    return k.machine.barrier(k, is_last);
  }

  // Scratch holds, for each state value, each part's state of each group, and then the totals.
  std::pair<Value, Value> saved_at(int first_state, Value part) {
    const int bytes = detail::state_slot_bytes * item_lanes_;
    const Value groups = k_.word(Word::groups);
    const Value spacing = groups * (parts_ + 1) * bytes;
    return {k_.address(k_.word(Word::scratch)) + (spacing * first_state) +
                (((groups * part) + group_) * bytes),
            spacing};
  }

  void save(int first_state, Value part, const Values& state) {
    k_.when(live_ & equal(seat_.member, 0), [&] {
      const auto [address, spacing] = saved_at(first_state, part);
      store_state(k_, address, spacing, state, true);
    });
  }

  Values load_saved(int first_state, Value part, const Values& like) {
    const auto [address, spacing] = saved_at(first_state, part);
    return load_state(k_, address, spacing, like, true);
  }

  void write_results(Scope& scope) {
    Kernel& k = k_;
    // With array results every part gets here; otherwise only the one with the last ticket does.
    const Value writes_scalars = has_array_results(k.signature) ? equal(part_, 0) : k.boolean(true);
    k.when(live_ & equal(seat_.member, 0) & writes_scalars,
           [&] { scope.inner().emit(k.function.stores[0]); });
    for (const ir::Store& store : std::span(k.function.stores).subspan(1)) {
      Value length = k.i64(1);
      for (const NodeId index : store.indices)
        length = length * scope.value(k.graph[index].operands[0]);
      const int lanes = along_rows_ && store.indices.size() == 1 ? k.variant.lanes : 1;
      store_share(scope, store, share_of(length, lanes, false));
    }
  }

  Kernel& k_;
  const Seat& seat_;
  bool along_rows_;
  int item_lanes_;
  Value parts_;
  Value part_;
  Value item_block_;
  Value group_;
  Value live_;
  Items items_;
};

}  // namespace

void emit_team(Kernel& k) {
  const Seat seat(k);
  k.for_each_tile([&](Value tile) { TeamTile(k, seat, tile).emit(); });
}

}  // namespace vecc::codegen
