#include "codegen/schedules/ragged_rows.hpp"

namespace vecc::codegen {
namespace {

using detail::last_size;
using detail::word_bytes;

Value load_word(Kernel& k, Value address) {
  return k.wrap(k.CreateAlignedLoad(k.getInt64Ty(), address, llvm::Align(word_bytes)));
}

}  // namespace

Value load_offset(Kernel& k, Value place) {
  const Value address =
      k.address(k.word(RowWord::offsets)) + (place * k.word(RowWord::offset_stride));
  return k.choose(
      equal(k.word(RowWord::offset_bytes).resized(32), word_bytes),
      [&] { return Values{load_word(k, address)}; },
      [&] {
        llvm::Value* narrow = k.CreateAlignedLoad(k.getInt32Ty(), address, llvm::Align(4));
        return Values{k.wrap(k.CreateSExt(narrow, k.getInt64Ty()))};
      })[0];
}

Value list_address(Kernel& k, Value size) {
  return k.address(k.word(Word::scratch) + k.word_at(size + k.layout.row(RowWord::list)));
}

Value parts_of_row(Kernel& k, Value length) {
  // A scan's first group may start before its row does.
  return divide_up(length + (detail::staging_chunk_bytes - 1), k.word(RowWord::part_length));
}

RaggedRows::RaggedRows(Kernel& k, const Seat& seat)
    : k_(k),
      seat_(seat),
      // Blocks that do not stride need a count of tiles that the host knows.
      size_(k.variant.strides && !stages_rows(k.variant) ? k.word(RowWord::size).resized(32)
                                                         : k.i32(0)),
      splits_(k.variant.splits ? equal(size_, last_size) : k.boolean(false)) {
  k.machine.await_predecessor(k);
  const Value counts =
      k.update_if(size_ > 0, {k.i64(0)}, [&] { return Values{listed(k.i32(0), size_)}; })[0];
  rows_ = select(size_ > 0, counts >> 32, k.word(RowWord::rows));
  entries_ = select(splits_, counts & 0xffffffffLL, rows_);
  const Value groups = stages_rows(k.variant) ? k.i64(1) : k.word(Word::groups);
  teams_ = k.update_if(splits_, {groups},
                       [&] { return Values{divide_up(groups, seat.slots) * seat.slots}; })[0];
  const Value all =
      k.variant.strides ? divide_up(entries_ * teams_, seat.slots) : k.word(Word::end_tile);
  tiles_ = select(equal(listed(k.i32(0), k.i32(0)), 0), all, k.i64(0));
}

std::pair<Value, Value> RaggedRows::positions_in(Value tile) const {
  const Value first = tile * seat_.slots;
  return {load_offset(k_, first), load_offset(k_, smaller(first + seat_.slots, rows_))};
}

Value RaggedRows::listed(Value size, Value entry) const {
  return load_word(k_, list_address(k_, size) + (entry * word_bytes));
}

/// Rows take their entries and their parts with one addition, so the parts ascend.
/// Each has at least one, which bounds the search.
Value RaggedRows::entry_with_part(Value part) const {
  return k_
      .loop(
          {larger(part - (entries_ - rows_), 0).resized(32), smaller(part + 1, rows_).resized(32)},
          [&](const Values& range, Builder::ContinueIf continue_if) {
            continue_if(range[0] + 1 < range[1]);
            const Value middle = (range[0] + range[1]) >> 1;
            return select(listed(k_.i32(detail::row_sizes), middle.resized(64)) <= part,
                          Values{middle, range[1]}, Values{range[0], middle});
          })[0]
      .resized(64);
}

TeamPlace RaggedRows::place_in(Value tile) const {
  Kernel& k = k_;
  const Value wanted = (tile * seat_.slots) + seat_.slot;
  const Values split = k.update_if(teams_ > 1, {wanted, k.i64(0)},
                                   [&] { return Values{wanted / teams_, wanted % teams_}; });
  const Value groups = k.word(Word::groups);
  TeamPlace place{
      .seat = seat_,
      .parts = k.i32(1),
      .part = k.i32(0),
      .item_block = k.i64(0),
      .group = k.variant.splits ? smaller(split[1], groups - 1) : split[1],
      .live = k.variant.splits ? (split[0] < entries_) & (split[1] < groups) : split[0] < entries_,
      .item_lanes = k.variant.schedule == detail::Schedule::rows ? 1 : k.variant.lanes,
      .first_part = k.i32(0),
      .all_parts = k.word(Word::parts).resized(32)};
  const Value number = smaller(split[0], entries_ - 1);
  const Value entry =
      k.update_if(splits_, {number}, [&] { return Values{entry_with_part(number)}; })[0];
  place.row = k.update_if(size_ > 0, {entry}, [&] { return Values{listed(size_, entry)}; })[0];
  place.row_start = load_offset(k, place.row);
  const Value length = load_offset(k, place.row + 1) - place.row_start;

  const Values parts =
      k.update_if(splits_, {place.parts, place.part, place.first_part, place.item_block}, [&] {
        const Value first = listed(k.i32(detail::row_sizes), entry).resized(32);
        return Values{parts_of_row(k, length).resized(32), number.resized(32) - first, first,
                      split[1] / seat_.slots};
      });
  std::tie(place.parts, place.part, place.first_part, place.item_block) =
      std::tie(parts[0], parts[1], parts[2], parts[3]);
  place.live = place.live & (length <= k.word_at(size_ + k.layout.row(RowWord::longest)));
  // The teams of a part meet at barriers, so they must agree on the length.
  k.ragged_length = select(place.live | splits_, length, k.i64(0));
  return place;
}

Value first_position(Kernel& k, int operand) {
  const Value shifts =
      operand < k.signature.input_count ? k.boolean(false) : k.word(RowWord::shifts) > 0;
  return k.update_if(shifts, {k.i64(0)}, [&] { return Values{load_offset(k, k.i64(0))}; })[0];
}

void enter_row(Kernel& k, const TeamPlace& place, Items& items) {
  for (Place& operand : items.places) {
    const int i = operand.operand;
    operand.start = operand.start + (place.row * k.word(k.layout.row_stride(i)));
    if (!is_ragged(k.signature.operands[i])) continue;
    const Value position = place.row_start - first_position(k, i);
    operand.start = operand.start + (position * k.word(k.layout.position_stride(i)));
  }
}

}  // namespace vecc::codegen
