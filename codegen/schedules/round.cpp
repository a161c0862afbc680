#include "codegen/schedules/round.hpp"

#include "frontend/ir/walk.hpp"

namespace vecc::codegen {
namespace {

Value holds_run(Kernel& k, Value first, Value end, int length) {
  const Value ends_in_row = first + length <= end;
  return k.variant.realigns ? ends_in_row & (first > -1) : ends_in_row;
}

}  // namespace

Value Round::Piece::is_real(int lane) const {
  if (!group.length.exists()) return scope.k.boolean(true);
  const Value before_end = lane == 0 ? scope.k.boolean(true) : group.left > lane;
  return group.skewed ? before_end & (group.first > -1 - lane) : before_end;
}

Round::Round(const Scope& scope, const RunningRow& row, Value first)
    : k_(scope.k),
      row_(row),
      first_(first),
      own_{{{&scope, first, row.end}},
           row.lanes,
           holds_run(k_, first, row.end, k_.variant.groups * row.lanes)},
      kept_values_(k_.variant.groups) {
  Scope probe = scope.inner();
  probe.bind(row.index, {first});
  std::vector<NodeId> loads = probe.ready_loads(roots_of(k_.graph, row.store));
  const auto load = [&](const Share& share, Nodes wanted) {
    std::vector<Values> given;
    go_through(share, {}, given, [&](Piece& piece, const Values&) {
      piece.gives = piece.scope.values(wanted);
      return Values{};
    });
    return given;
  };
  if (k_.variant.turn == 1) {
    keep(loads, load(own_, loads));
    return;
  }
  turned_ = turned_share(scope);
  std::vector<NodeId> shared;
  std::ranges::copy_if(loads, std::back_inserter(shared), [&](NodeId id) { return turns(id); });
  std::erase_if(loads, [&](NodeId id) { return turns(id); });
  std::vector<Values> given = load(turned_, shared);
  keep(loads, load(own_, loads));
  trade(given);
  keep(shared, given);
}

Round::Share Round::turned_share(const Scope& scope) {
  const int turn = k_.variant.turn;
  const int length = k_.variant.groups * row_.lanes;
  const Value own = k_.thread() & (turn - 1);
  Share share{{}, turn * row_.lanes, k_.boolean(true)};
  if (!k_.signature.serial) {
    const Value first = first_ - (own * length);
    for (int partner = 0; partner < turn; ++partner)
      share.runs.push_back({&scope, first + (own * row_.lanes) + (partner * length), row_.end});
    share.is_whole = holds_run(k_, first, row_.end, turn * length);
    return share;
  }
  // Each thread has an item of its own.
  for (int partner = 0; partner < turn; ++partner) {
    const auto of_partner = [&](Value value) {
      return shuffled(k_, value, k_.wrap(k_.CreateXor(own, partner)));
    };
    const Items& items =
        partner_items_.emplace_back(locate_items(k_, of_partner(row_.place.group), 1));
    const Value first = k_.variant.realigns ? of_partner(first_) : first_;
    const Value end = of_partner(row_.end);
    share.runs.push_back(
        {&partner_scopes_.emplace_back(k_, items), first + (own * row_.lanes), end});
    share.is_whole = share.is_whole & holds_run(k_, first, end, length);
  }
  return share;
}

/// A thread knows nothing of another's item but where it is.
bool Round::turns(NodeId load) const {
  bool suits = true;
  ir::walk(k_.graph, k_.graph[load].operands, [&](NodeId id) {
    const ir::Op op = k_.graph[id].op;
    suits &= !k_.signature.serial ||
             (op != ir::Op::argument && op != ir::Op::load && op != ir::Op::result);
    return suits;
  });
  return suits;
}

Values Round::go_through(const Share& share, const Values& state, std::vector<Values>& given,
                         Visit visit) const {
  const int groups = k_.variant.groups;
  const int lanes = row_.lanes;
  const auto size = std::ssize(state);
  // The state, and then what the pieces give.
  const auto all_pieces = [&](bool whole) {
    Values all = state;
    for (int i = 0; i < groups; ++i) {
      const Run& run = share.runs[i % share.runs.size()];
      const int steps = i / static_cast<int>(share.runs.size());
      const Value position = run.first + (steps * share.step);
      const Value left = larger(smaller(run.end - run.first, groups * lanes), 0).resized(32) -
                         (steps * share.step);
      const Values before(all.begin(), all.begin() + size);
      const Values after = k_.update_or_zero(whole ? k_.boolean(true) : left > 0, before, [&] {
        Piece piece{i, {lanes, position, {}}, run.scope->inner()};
        if (!whole && lanes > 1)
          piece.group = {lanes, position, run.end, k_.variant.realigns && steps == 0, left};
        piece.scope.bind_run(row_.index, piece.group, {run.first, k_.i64(share.step), steps});
        Values results = visit(piece, before);
        results.insert(results.end(), piece.gives.begin(), piece.gives.end());
        return results;
      });
      std::copy_n(after.begin(), size, all.begin());
      all.insert(all.end(), after.begin() + size, after.end());
    }
    return all;
  };
  // Guards take more instructions than a light body does, so most runs go without.
  const Values all = k_.choose(
      groups * lanes > 1 ? share.is_whole : k_.boolean(false), [&] { return all_pieces(true); },
      [&] { return all_pieces(false); });
  const auto each = (std::ssize(all) - size) / groups;
  given.clear();
  for (int i = 0; i < groups; ++i)
    given.emplace_back(all.begin() + size + (i * each), all.begin() + size + ((i + 1) * each));
  return {all.begin(), all.begin() + size};
}

void Round::keep(Nodes nodes, const std::vector<Values>& given) {
  kept_.insert(kept_.end(), nodes.begin(), nodes.end());
  for (std::size_t i = 0; i < given.size(); ++i)
    kept_values_[i].insert(kept_values_[i].end(), given[i].begin(), given[i].end());
}

/// Among each `turn` groups, thread t's group r and thread r's group t change places.
void Round::trade(std::span<Values> groups) const {
  for (Values& group : groups) group = spread(group, row_.lanes);
  for (int distance = 1; distance < k_.variant.turn; distance *= 2) {
    const Value is_low = equal(k_.thread() & distance, 0);
    for (std::size_t low = 0; low < groups.size(); ++low) {
      if ((low & distance) != 0) continue;
      Values& high = groups[low + distance];
      Values moved = select(is_low, high, groups[low]);
      for (Value& value : moved) value = shuffled(k_, value, k_.i32(distance));
      groups[low] = select(is_low, groups[low], moved);
      high = select(is_low, moved, high);
    }
  }
}

Values Round::visit(const Values& state, Nodes kept, Visit visit) {
  std::vector<Values> given;
  Values after = go_through(own_, state, given, [&](Piece& piece, const Values& before) {
    piece.scope.bind(kept_, kept_values_[piece.number]);
    Values next = visit(piece, before);
    piece.gives = piece.scope.values(kept);
    return next;
  });
  keep(kept, given);
  return after;
}

Values Round::visit_and_store(const Values& state, Visit visit) {
  const bool is_turned = k_.variant.turn > 1;
  std::vector<Values> results;
  Values after = go_through(own_, state, results, [&](Piece& piece, const Values& before) {
    piece.scope.bind(kept_, kept_values_[piece.number]);
    Values next = visit(piece, before);
    if (is_turned) {
      piece.gives = piece.scope.checked_values(row_.store);
    } else {
      piece.scope.emit(row_.store);
    }
    return next;
  });
  if (!is_turned) return after;
  trade(results);
  std::vector<Values> none;
  go_through(turned_, {}, none, [&](Piece& piece, const Values&) {
    piece.scope.write(row_.store, results[piece.number]);
    return Values{};
  });
  return after;
}

}  // namespace vecc::codegen
