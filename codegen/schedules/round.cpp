#include "codegen/schedules/round.hpp"

#include "frontend/ir/walk.hpp"

namespace vecc::codegen {

Round::Round(const Scope& scope, const RunningRow& row, Value first)
    : k_(scope.k),
      row_(row),
      first_(first),
      left_(larger(smaller(row.end - first, k_.variant.groups * row.lanes), 0).resized(32)),
      crosses_(k_.variant.turn > 1 && k_.signature.serial) {
  const int groups = k_.variant.groups;
  for (int i = 0; i < groups; ++i)
    pieces.push_back(piece_at(scope, first, row.end, k_.i32(0), i, row.lanes));
  std::vector<NodeId> own = pieces[0].scope.ready_loads(roots_of(k_.graph, row.store));
  std::vector<NodeId> shared;
  if (k_.variant.turn > 1) {
    find_turned_pieces(scope);
    std::ranges::copy_if(own, std::back_inserter(shared), [&](NodeId id) { return turns(id); });
    std::erase_if(own, [&](NodeId id) { return turns(id); });
  }
  for (Piece& piece : pieces) load(piece, own);
  if (shared.empty()) return;

  for (Piece& piece : turned_) load(piece, shared);
  std::vector<Values> loaded;
  for (Piece& piece : turned_) loaded.push_back(piece.scope.values(shared));
  trade(loaded);
  for (int i = 0; i < groups; ++i) pieces[i].scope.bind(shared, loaded[i]);
}

/// The group that starts `skipped + steps * step` positions into a run.
Round::Piece Round::piece_at(const Scope& scope, Value first, Value end, Value skipped, int steps,
                             int step) const {
  const int lanes = row_.lanes;
  const Value origin = first + skipped;
  const Value position = origin + (steps * step);
  // In 32 bits, which a whole round's groups can share.
  const Value left = larger(smaller(end - origin, k_.variant.groups * lanes), 0).resized(32);
  Group group{lanes, position, {}};
  if (lanes > 1)
    group = {lanes, position, end, k_.variant.realigns && steps == 0, left - (steps * step)};
  Piece piece{left > steps * step, group, scope.inner()};
  piece.scope.bind_run(row_.index, group, {origin, k_.i64(step), steps});
  return piece;
}

void Round::find_turned_pieces(const Scope& scope) {
  const int turn = k_.variant.turn;
  const int run = k_.variant.groups * row_.lanes;
  const Value own = k_.thread() & (turn - 1);
  Values firsts;
  Values ends;
  for (int partner = 0; partner < turn; ++partner) {
    const auto of_partner = [&](Value value) {
      return shuffled(k_, value, k_.wrap(k_.CreateXor(own, partner)));
    };
    firsts.push_back(crosses_ ? of_partner(first_) : first_ - (own * run) + (partner * run));
    ends.push_back(crosses_ ? of_partner(row_.end) : row_.end);
    if (!crosses_) continue;
    partner_scopes_.emplace_back(
        k_, partner_items_.emplace_back(locate_items(k_, of_partner(row_.place.group), 1)));
  }
  for (int i = 0; i < k_.variant.groups; ++i) {
    const int partner = i % turn;
    turned_.push_back(piece_at(crosses_ ? partner_scopes_[partner] : scope, firsts[partner],
                               ends[partner], own * row_.lanes, i / turn, turn * row_.lanes));
  }
}

/// A thread knows nothing of another's item but where it is.
bool Round::turns(NodeId load) const {
  bool suits = true;
  ir::walk(k_.graph, k_.graph[load].operands, [&](NodeId id) {
    const ir::Op op = k_.graph[id].op;
    suits &= !crosses_ || (op != ir::Op::argument && op != ir::Op::load && op != ir::Op::result);
    return suits;
  });
  return suits;
}

void Round::load(Piece& piece, Nodes loads) const {
  if (loads.empty()) return;
  piece.scope.bind(loads,
                   k_.maybe(piece.present, [&] { return piece.scope.inner().values(loads); }));
}

/// Among each `turn` groups, thread t's group r and thread r's group t change places.
void Round::trade(std::span<Values> groups) const {
  for (Values& group : groups) {
    for (Value& value : group) value = k_.wrap(k_.CreateFreeze(value.spread(row_.lanes)));
  }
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

Value Round::is_real(std::size_t piece, int lane) const {
  if (row_.lanes == 1) return k_.boolean(true);
  const Value before_end = lane == 0 ? k_.boolean(true) : left_ > (piece * row_.lanes) + lane;
  return pieces[piece].group.skewed ? before_end & (first_ > -1 - lane) : before_end;
}

void Round::store() {
  const int turn = k_.variant.turn;
  for (std::size_t first = 0; first < pieces.size(); first += turn) {
    if (turn == 1) {
      k_.when(pieces[first].present, [&] { pieces[first].scope.inner().emit(row_.store); });
      continue;
    }
    std::vector<Values> results;
    for (int i = 0; i < turn; ++i) {
      const Piece& piece = pieces[first + i];
      results.push_back(
          k_.maybe(piece.present, [&] { return piece.scope.inner().checked_values(row_.store); }));
    }
    trade(results);
    for (int i = 0; i < turn; ++i) {
      Piece& piece = turned_[first + i];
      k_.when(piece.present, [&] { piece.scope.write(row_.store, results[i]); });
    }
  }
}

}  // namespace vecc::codegen
