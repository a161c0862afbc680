#include "codegen/schedules/saved_states.hpp"

#include <algorithm>

namespace vecc::codegen {

// Scratch holds, for each state value, a slot for each group at each node of the tree.
std::pair<Value, Value> saved_states_of(Kernel& k, const TeamPlace& place, int number) {
  const Value spacing = k.word(Word::groups) * ((place.all_parts * 2) + 1) *
                        (detail::state_slot_bytes * place.item_lanes);
  return {k.address(k.word(Word::scratch)) + (spacing * number), spacing};
}

SavedStates::SavedStates(const Scope& scope, const Folds& folds, const TeamPlace& place,
                         int first_value, Values identity)
    : scope_(scope),
      k_(scope.k),
      folds_(folds),
      place_(place),
      first_value_(first_value),
      identity_(std::move(identity)) {}

std::pair<Value, Value> SavedStates::address_and_spacing(Value slot) const {
  const auto [first, spacing] = saved_states_of(k_, place_, first_value_);
  const Value group = (k_.word(Word::groups) * (slot + (place_.first_part * 2))) + place_.group;
  return {first + (group * (detail::state_slot_bytes * place_.item_lanes)), spacing};
}

void SavedStates::save(Value slot, const Values& state) const {
  k_.when(place_.live & equal(place_.seat.member, 0), [&] {
    const auto [address, spacing] = address_and_spacing(slot);
    store_state(k_, address, spacing, state, true);
  });
}

Values SavedStates::save_totals(const Values& totals, Value follows) const {
  const Value joins =
      follows.known() == 0 ? follows : follows & place_.live & equal(place_.seat.member, 0);
  Values joined =
      k_.update_if(joins, totals, [&] { return folds_.merged(scope_, load_totals(), totals); });
  save((place_.parts * 2) - 1, joined);
  return joined;
}

Values SavedStates::load(Value slot) const {
  const auto [address, spacing] = address_and_spacing(slot);
  return load_state(k_, address, spacing, identity_, true);
}

Value SavedStates::is_last_to_arrive(Value ticket, Value arrivals) const {
  Kernel& k = k_;
  // The barriers extend the ticket's ordering to the rest of the block. A lone team's state is
  // saved by the thread that takes the ticket.
  k.when(place_.seat.slots > 1, [&] { k.barrier(); });
  const Value is_last = k.update_if(equal(k.thread(), 0), {k.boolean(false)}, [&] {
    const Value counter = k.address(k.word(Word::tickets)) +
                          (((place_.item_block * place_.all_parts) + (ticket + place_.first_part)) *
                           sizeof(std::uint32_t));
    const Value last = equal(k.machine.take_ticket(k, counter) + 1, arrivals);
    k.when(last, [&] { k.CreateAlignedStore(k.i32(0), counter, llvm::Align(4), true); });
    return Values{last};
  })[0];
  return k.machine.barrier(k, is_last);
}

Values SavedStates::merge_parts(const Values& own) const {
  const Value run = place_.seat.team * detail::parts_per_member;
  // After the state: the level's first slot, its nodes, this block's node, and whether it has one.
  Values carried = own;
  carried.insert(carried.end(), {k_.i32(0), place_.parts, place_.part, k_.boolean(true)});
  const std::size_t size = own.size();
  carried = k_.loop(carried, [&](Values state, Builder::ContinueIf continue_if) {
    const Value level = state[size];
    const Value nodes = state[size + 1];
    const Value node = state[size + 2];
    continue_if(state.back() & (nodes > 1));
    state.resize(size);
    save(level + node, state);
    const Value parent = node / run;
    const Value siblings = smaller(nodes - (parent * run), run);
    const Value is_last = is_last_to_arrive(level + nodes + parent - place_.parts, siblings);
    state =
        k_.update_if(is_last, state, [&] { return merge_run(level + (parent * run), siblings); });
    state.insert(state.end(), {level + nodes, divide_up(nodes, run), parent, is_last});
    return state;
  });
  carried.erase(carried.end() - 4, carried.end() - 1);
  return carried;
}

Values SavedStates::merge_run(Value first_slot, Value count) const {
  const Seat& seat = place_.seat;
  const Value each = divide_up(count, seat.team);
  const Value begin = first_slot + (folds_.ordered ? each * seat.member : seat.member);
  const Value end = folds_.ordered ? smaller(begin + each, first_slot + count) : first_slot + count;
  const Value step = folds_.ordered ? k_.i32(1) : seat.team;
  const int in_flight =
      std::clamp(16 / (static_cast<int>(identity_.size()) * place_.item_lanes), 1, 4);
  // Every thread goes round equally often. ptxas 13 lets those that skip a loop of volatile loads
  // run on, and overwrite uniform registers that the others still need.
  const Values totals =
      k_.for_range(k_.i32(0), each, k_.i32(in_flight), identity_, [&](Value done, Values total) {
        const auto slot = [&](int i) { return begin + (step * (done + i)); };
        std::vector<Values> saved;
        saved.reserve(in_flight);
        for (int i = 0; i < in_flight; ++i) saved.push_back(load(smaller(slot(i), end - 1)));
        for (int i = 0; i < in_flight; ++i) {
          total = k_.update_if(slot(i) < end, total,
                               [&] { return folds_.merged(scope_, total, saved[i]); });
        }
        return total;
      });
  return merge_into_first(scope_, folds_, seat, totals);
}

Values SavedStates::merge_in_cluster(const Values& own, bool is_last_phase) const {
  Kernel& k = k_;
  const Seat& seat = place_.seat;
  const bool along_rows = k.variant.schedule == detail::Schedule::rows;
  const int bytes = detail::state_slot_bytes * place_.item_lanes;
  const Value spacing = k.i32(std::int64_t{bytes} * (along_rows ? 1 : k.variant.slots));
  const Value offer = k.machine.shared_memory(k) + ((spacing * first_value_) + (seat.slot * bytes) +
                                                    team_merge_bytes(k.signature, k.variant));
  k.when(equal(seat.member, 0), [&] { store_state(k, offer, spacing, own); });
  k.machine.cluster_arrive(k);
  k.machine.cluster_wait(k);

  const Value part = along_rows ? k.thread() & (place_.parts - 1) : seat.member;
  const Values theirs = k.update_if(part < place_.parts, identity_, [&] {
    return load_state(k, k.machine.in_cluster_block(k, offer, part), spacing, identity_);
  });
  if (is_last_phase) k.machine.cluster_arrive(k);
  if (along_rows) return merge_in_warp(scope_, folds_, place_.parts, theirs);
  Seat one_for_each_part = seat;
  one_for_each_part.team = place_.parts;
  return merge_team(scope_, folds_, one_for_each_part, theirs);
}

}  // namespace vecc::codegen
