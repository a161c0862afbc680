// Each member of a team takes a run of positions in each round, and runs follow each other.
//
//   for each round:
//     load the run
//     for each level, which is a loop or some scans that need no result of each other's:
//       in a team: fold the run, and scan those totals across the members
//       with several parts: look back for the total of the earlier ones
//       step through the run from the state before it, and keep the state at each position
//     compute and store the run, or in a phase, fold it
//
// On a GPU a part is one round. A CPU's is many, so it first goes through them for their total.

#include "codegen/schedules/running.hpp"

#include <limits>
#include <map>

#include "codegen/schedules/look_back.hpp"
#include "codegen/schedules/round.hpp"
#include "frontend/ir/walk.hpp"
#include "runtime/interface/tuning.hpp"

namespace vecc::codegen {
namespace {

struct Level {
  std::optional<Folds> folds;  // Or else it is a loop.
  std::optional<NodeId> condition;
  std::vector<NodeId> variables;
  std::vector<NodeId> step;
  std::vector<NodeId> initial;
  std::vector<NodeId> inputs;  // What the steps need that does not depend on their state.
  std::vector<NodeId> results;
  std::vector<std::size_t> places;  // Of those, in the state.
  int first_value = 0;

  /// Whether a partial is something else than a total.
  [[nodiscard]] bool closes() const { return folds && folds->close != folds->partial; }
};

/// An f64 plus an f32, with the precision of an f32. Conversions are slow, and this way all of them
/// depend on `wide` alone, or cancel against the caller's rounding.
Value sum_in_f32(Value wide, Value narrow) {
  Builder& b = wide.builder();
  constexpr double largest = std::numeric_limits<float>::max();
  // Finite, so that the rest is not NaN.
  llvm::Value* high = b.CreateMinNum(b.CreateMaxNum(b.CreateFPTrunc(wide, narrow.type()),
                                                    llvm::ConstantFP::get(narrow.type(), -largest)),
                                     llvm::ConstantFP::get(narrow.type(), largest));
  llvm::Value* rest =
      b.CreateFPTrunc(b.CreateFSub(wide, b.CreateFPExt(high, wide.type())), narrow.type());
  return b.wrap(b.CreateFPExt(b.CreateFAdd(high, b.CreateFAdd(rest, narrow)), wide.type()));
}

Level level_of(const ir::Graph& graph, std::span<const ir::Running* const> members) {
  Level level;
  std::vector<NodeId> binders;
  for (const ir::Running* running : members) {
    binders.push_back(running->binder);
    for (const NodeId result : running->results) {
      level.results.push_back(result);
      level.places.push_back(level.initial.size() + graph[result].payload);
    }
    const bool is_loop = graph[running->binder].op == ir::Op::loop;
    std::ranges::copy(
        is_loop ? graph.loop(running->binder).initial : graph.fold(running->binder).identity,
        std::back_inserter(level.initial));
  }
  if (graph[binders[0]].op == ir::Op::fold) {
    const Folds& folds = level.folds.emplace(graph, binders);
    std::vector<NodeId> outside{graph[binders[0]].operands[0]};
    for (const NodeId binder : binders)
      std::ranges::copy(graph.free_variables(binder), std::back_inserter(outside));
    level.variables = folds.partial;
    level.step = folds.step;
    ir::walk(graph, level.step, [&](NodeId id) {
      const Nodes used = graph.free_variables(id);
      if (std::ranges::find_first_of(used, level.variables) != used.end()) return true;
      // Inside a loop of the step, a node may still lack that loop's variables.
      const auto is_outside = [&](NodeId variable) {
        return std::ranges::contains(outside, variable);
      };
      if (!std::ranges::all_of(used, is_outside)) return true;
      if (!used.empty() && graph[id].op != ir::Op::index) level.inputs.push_back(id);
      return false;
    });
    return level;
  }
  const ir::Loop loop = graph.loop(binders[0]);
  level.variables.assign(loop.variables.begin(), loop.variables.end());
  level.step.assign(loop.next.begin(), loop.next.end());
  level.condition = loop.condition;
  return level;
}

std::vector<Level> levels_of(const ir::Graph& graph, const ir::Store& store, int& first_value) {
  std::map<NodeId, int> depth_of_result;
  std::map<std::pair<int, NodeId>, std::vector<const ir::Running*>> groups;
  for (const ir::Running& running : store.running) {
    int depth = 0;
    for (const NodeId used : graph.free_variables(running.binder))
      depth = std::max(depth, depth_of_result[used]);
    for (const NodeId result : running.results) depth_of_result[result] = depth + 1;
    groups[{depth, graph[running.binder].op == ir::Op::loop ? running.binder : 0}].push_back(
        &running);
  }
  std::vector<Level> levels;
  for (const auto& [key, members] : groups) {
    Level& level = levels.emplace_back(level_of(graph, members));
    level.first_value = first_value;
    first_value += static_cast<int>(level.initial.size());
  }
  return levels;
}

Value has_parts(Kernel& k, const TeamPlace& place) {
  if (k.signature.serial) return k.boolean(false);
  return k.variant.one_round ? k.boolean(true) : place.parts > 1;
}

using States = std::vector<Values>;  // One for each level.

class RunningWalk {
 public:
  /// With a `phase`, it folds that in place of storing.
  RunningWalk(const Scope& scope, const ir::Store& store, const Level* phase,
              const TeamPlace& place, const RunningRange& range, int& first_value)
      : scope_(scope.inner()),
        k_(scope.k),
        place_(place),
        seat_(place.seat),
        range_(range),
        levels_(levels_of(k_.graph, store, first_value)),
        phase_(phase),
        row_{store, k_.graph[store.running[0].binder].operands[0], place,
             k_.variant.schedule == detail::Schedule::rows ? k_.variant.lanes : 1,
             select(place.live, range.end, k_.i64(0))},
        has_parts_(has_parts(k_, place)) {
    scope_.hoist(roots_of(k_.graph, store));
    find_rounds();
  }

  /// Returns the totals of the phase, if there is one.
  Values emit() {
    States states;
    for (const Level& level : levels_) {
      const Values initial = initial_of(level);
      states.push_back(k_.update_if(range_.follows & equal(place_.part, 0), initial, [&] {
        return load_state(k_, carried_at(level), carried_spacing(), initial, true);
      }));
    }
    for (int i = 0; !k_.machine.is_gpu() && i < std::ssize(levels_); ++i) {
      states[i] = k_.update_if(has_parts_, states[i], [&] {
        const Values total = walk({states.begin(), states.begin() + i + 1}, false).back();
        return after_earlier_parts(levels_[i], states[i], total);
      });
    }
    if (phase_ != nullptr) states.push_back(initial_of(*phase_));
    states = walk(states, true);
    const Value is_last = equal(place_.part + 1, place_.parts) & equal(seat_.member, 0);
    k_.when(range_.goes_on.known() == 0 ? range_.goes_on : range_.goes_on & place_.live & is_last,
            [&] {
              for (std::size_t i = 0; i < levels_.size(); ++i)
                store_state(k_, carried_at(levels_[i]), carried_spacing(), states[i], true);
            });
    if (phase_ == nullptr) return {};
    const Folds& folds = *phase_->folds;
    return folds.ordered ? states.back() : merge_team(scope_, folds, seat_, states.back());
  }

 private:
  void find_rounds() {
    const int run = k_.variant.groups * row_.lanes;
    step_ = (seat_.team * run).resized(64);
    const Value start = range_.begin - range_.skew;
    Value length = range_.end - start;
    // Teams in one warp shuffle together, though their rows may differ.
    const bool shuffles = k_.variant.schedule == detail::Schedule::rows &&
                          (seat_.team.known() != 1 || k_.variant.turn > 1);
    if (shuffles && (k_.variant.ragged || k_.variant.realigns)) {
      length = k_.update_if(seat_.team < detail::warp_threads, {length},
                            [&] { return Values{largest_in_warp(k_, length)}; })[0];
    }
    length_ = k_.update_if(has_parts_, {length}, [&] {
      return Values{k_.machine.is_gpu() ? step_ : divide_up(length, step_ * place_.parts) * step_};
    })[0];
    first_ = start + (length_ * place_.part) + (seat_.member * run);
  }

  Values initial_of(const Level& level) {
    return spread(scope_.values(level.initial), place_.item_lanes);
  }

  [[nodiscard]] Value carried_spacing() const {
    return k_.word(Word::groups) * (detail::state_slot_bytes * place_.item_lanes);
  }

  [[nodiscard]] Value carried_at(const Level& level) const {
    const Value first =
        k_.address(k_.word(Word::scratch) + k_.word(Word::running) -
                   (carried_spacing() * (k_.signature.running.size() - level.first_value)));
    return first + (place_.group * (detail::state_slot_bytes * place_.item_lanes));
  }

  /// `total` is the part's own, after `before`, which is the identity unless it is the first.
  Values after_earlier_parts(const Level& level, const Values& before, const Values& total) {
    const Values earlier =
        look_back(scope_, *level.folds, place_, level.first_value, initial_of(level), total);
    return select(equal(place_.part, 0), before, earlier);
  }

  /// Runs as many levels as there are states, and returns those at the end. Only the last walk
  /// stores, or folds into one more state.
  States walk(States states, bool is_last) {
    const std::size_t levels = std::min(states.size(), levels_.size());
    const bool stores = is_last && phase_ == nullptr;
    const auto flattened = [&] {
      Values all;
      for (const Values& state : states) all.insert(all.end(), state.begin(), state.end());
      return all;
    };
    const auto take = [&](const Values& all) {
      auto next = all.begin();
      for (Values& state : states) {
        for (Value& value : state) value = *next++;
      }
    };
    const auto round_at = [&](Value done, const Values& carried) {
      take(carried);
      Round round(scope_, row_, first_ + done);
      look_ahead();
      for (std::size_t i = 0; i < levels; ++i)
        states[i] = run_level(round, levels_[i], states[i], stores && i + 1 == levels);
      if (is_last && !stores) states.back() = fold_round(round, *phase_, states.back());
      return flattened();
    };
    if (!k_.variant.one_round) k_.keep_next_loop_rolled();
    take(k_.variant.one_round ? round_at(k_.i64(0), flattened())
                              : k_.for_range(k_.i64(0), length_, step_, flattened(), round_at));
    return states;
  }

  /// Asks the cache for a later part, so that memory stays busy while this one waits for others.
  void look_ahead() {
    if (!k_.variant.one_round || k_.variant.lookahead == 0) return;
    const int size = detail::running_element_bytes(k_.signature, k_.variant);
    const int run = k_.variant.groups * row_.lanes;
    const int apart = std::max(prefetched_bytes / size, 1);
    const Value first = first_ + (seat_.member * std::min(apart, run)) - (seat_.member * run) +
                        (k_.variant.lookahead * 1024 / size);
    for (int done = 0; done < run; done += apart) {
      const Value position = first + (seat_.team * done);
      k_.when(position < row_.end, [&] {
        Scope scope = scope_.inner();
        scope.bind_run(row_.index, {1, position, {}}, {position, {}});
        for (const NodeId load : scope.ready_loads(roots_of(k_.graph, row_.store)))
          scope.prefetch(load);
      });
    }
  }

  /// Returns the state after the round.
  Values run_level(Round& round, const Level& level, Values state, bool stores) {
    const bool looks_back = k_.machine.is_gpu() && has_parts_.known() != 0;
    if (!level.folds || (seat_.team.known() == 1 && !looks_back))
      return step_through(round, level, state, stores);

    const Folds& folds = *level.folds;
    const auto merge = [&](const Values& left, const Values& right) {
      return folds.merged(scope_, left, right);
    };
    const Values identity = initial_of(level);
    const Scanned scanned =
        scan_team(k_, seat_, merge, identity, total_of_run(round, level, level.inputs));
    if (looks_back) {
      state = k_.update_if(has_parts_, state, [&] {
        return after_earlier_parts(level, state, merge(state, scanned.total));
      });
    }
    step_through(round, level, merge(state, scanned.before), stores);
    return merge(state, scanned.total);
  }

  /// Later visits find the `kept` nodes.
  Values total_of_run(Round& round, const Level& level, Nodes kept) {
    const Values identity = initial_of(level);
    const auto fold = [&](Round::Piece& piece, const Values& so_far) {
      return step_piece(piece, level, so_far, [](const Values&) {});
    };
    return total_at_end(round, level, identity, round.visit(begun(level, identity), kept, fold));
  }

  /// Unless order matters, each member keeps a total of its own.
  Values fold_round(Round& round, const Level& phase, const Values& so_far) {
    const Folds& folds = *phase.folds;
    const Values own = total_of_run(round, phase, {});
    return folds.merged(scope_, so_far,
                        folds.ordered ? merge_team(scope_, folds, seat_, own) : own);
  }

  /// Within a run, the state of a level that closes is its partial and then the total before that.
  Values begun(const Level& level, const Values& total) {
    if (!level.closes()) return total;
    Values state = spread(scope_.values(level.folds->start), place_.item_lanes);
    state.insert(state.end(), total.begin(), total.end());
    return state;
  }

  [[nodiscard]] Values total_of(const Level& level, const Values& state) const {
    if (!level.closes()) return state;
    const auto middle = state.begin() + std::ssize(level.variables);
    return level.folds->closed_into(scope_, {middle, state.end()}, {state.begin(), middle});
  }

  /// The total as a scan's results show it. Only cumsum has an f32 partial and an f64 total, and it
  /// rounds its results to f32.
  [[nodiscard]] Values results_of(const Level& level, const Values& state) const {
    Values results = total_of(level, state);
    for (std::size_t i = 0; level.closes() && i < results.size(); ++i) {
      const Value before = state[results.size() + i];
      if (state[i].type()->getScalarType()->isFloatTy() &&
          before.type()->getScalarType()->isDoubleTy())
        results[i] = sum_in_f32(before, state[i]);
    }
    return results;
  }

  [[nodiscard]] Values total_at_end(const Round& round, const Level& level, const Values& before,
                                    const Values& state) const {
    return level.closes() ? select(round.is_empty(), before, total_of(level, state)) : state;
  }

  /// Tells `passed` of the state after each lane, and returns the last.
  Values step_piece(Round::Piece& piece, const Level& level, Values state,
                    llvm::function_ref<void(const Values&)> passed) {
    piece.scope.hoist(level.step);
    if (piece.number > 0 && piece.number * row_.lanes % ir::max_partial_elements == 0)
      state = begun(level, total_of(level, state));
    for (int lane = 0; lane < row_.lanes; ++lane) {
      const Values own(state.begin(), state.begin() + std::ssize(level.variables));
      std::ranges::copy(stepped(piece, lane, level, own), state.begin());
      passed(state);
    }
    return state;
  }

  [[nodiscard]] Values stepped(const Round::Piece& piece, int lane, const Level& level,
                               const Values& state) const {
    Scope scope = row_.lanes > 1 ? piece.scope.one_lane(lane) : piece.scope.inner();
    scope.bind(level.variables, state);
    Value goes = piece.is_real(lane);
    if (level.condition) goes = goes & scope.value(*level.condition);
    if (goes.lanes() > 1) scope.restrict_to(goes);
    const auto next = [&] {
      return spread(select(goes, scope.inner().values(level.step), state), place_.item_lanes);
    };
    // A loop inside might never end from a state that the program does not reach.
    return k_.signature.has_loops ? k_.update_if(any(goes), state, next) : next();
  }

  /// Finds the results at each position, and returns the state at the last.
  Values step_through(Round& round, const Level& level, const Values& before, bool stores) {
    const auto visit = [&](Round::Piece& piece, const Values& so_far) {
      States totals;
      Values state = step_piece(piece, level, so_far,
                                [&](const Values& at) { totals.push_back(results_of(level, at)); });
      // Lanes before the row repeat its first position, as those after it do the last.
      for (int lane = row_.lanes - 1; piece.group.skewed && lane-- > 0;)
        totals[lane] = select(piece.group.first > -1 - lane, totals[lane], totals[lane + 1]);
      for (std::size_t i = 0; i < level.results.size(); ++i) {
        auto total = totals.begin();
        piece.scope.bind(level.results[i],
                         {for_each_lane({k_.lane_numbers(row_.lanes)}, [&](const Values&) {
                           return (*total++)[level.places[i]];
                         })});
      }
      return state;
    };
    const Values first = begun(level, before);
    const Values last =
        stores ? round.visit_and_store(first, visit) : round.visit(first, level.results, visit);
    return total_at_end(round, level, before, last);
  }

  Scope scope_;
  Kernel& k_;
  const TeamPlace& place_;
  const Seat& seat_;
  const RunningRange& range_;
  std::vector<Level> levels_;
  const Level* phase_;
  RunningRow row_;
  Value has_parts_;
  Value step_;    // Positions in a round.
  Value first_;   // Of this member's run in the part's first round.
  Value length_;  // That the part's rounds must cover.
};

}  // namespace

void store_running(const Scope& scope, const ir::Store& store, const TeamPlace& place,
                   const RunningRange& range, int& first_value) {
  RunningWalk(scope, store, nullptr, place, range, first_value).emit();
}

Values fold_running(const Scope& scope, const ir::Phase& phase, const TeamPlace& place,
                    const RunningRange& range, int& first_value) {
  Level level;
  const Folds& folds = level.folds.emplace(scope.k.graph, phase.folds);
  level.variables = folds.partial;
  level.step = folds.step;
  level.initial = folds.identity;
  // A round loads what a store needs, so the phase poses as one.
  const ir::Store reads{{phase.index}, {}, folds.roots(), {}, phase.running};
  return RunningWalk(scope, reads, &level, place, range, first_value).emit();
}

}  // namespace vecc::codegen
