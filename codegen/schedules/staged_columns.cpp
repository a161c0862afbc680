// In shared memory, a tile has a line for each position, which holds that element of every item of
// the block. Only inputs are staged.

#include <algorithm>

#include "codegen/schedules/staging.hpp"

namespace vecc::codegen {
namespace {

class StagedColumns : public Staging {
 public:
  StagedColumns(Kernel& k, const TeamPlace& place)
      : k_(k), place_(place), first_group_(place.item_block * k.variant.slots) {
    const Value capacity = k.word(Word::staged).resized(32);
    first_position_ = capacity * place.part;
    Value used = k.i32(exchange_bytes(k.signature, k.variant));
    const Items none;
    Scope scope(k, none);
    for (const int operand : all_operands(k)) {
      if (k.variant.operands[operand].access != Access::staged) continue;
      const int group_bytes = k.variant.lanes * size_of(k.variant.operands[operand].stored);
      const Value length = scope.value(k.function.extents[operand][0]).resized(32);
      regions_.push_back({operand, group_bytes, k.machine.shared_memory(k) + used, length,
                          smaller(length - first_position_, capacity)});
      used = used + (capacity * (group_bytes * k.variant.slots));
    }
  }

  void start_copying_in() override {
    const int chunk = k_.variant.chunk;
    for (const Region& region : regions_) {
      for_each_piece(region, first_group_, chunk, [&](Value global, Value offset) {
        k_.machine.copy_to_shared(k_, region.shared + offset, global, chunk);
      });
    }
  }

  void look_ahead() override {
    for (const Region& region : regions_) {
      const Value ahead = k_.i32(k_.variant.lookahead * 1024 / region.group_bytes) / region.length &
                          -k_.variant.slots;
      for_each_piece(region, first_group_ + ahead, prefetched_bytes,
                     [&](Value global, Value) { k_.machine.prefetch(k_, global); });
    }
  }

  void redirect(Items& items, Value) const override {
    for (const Region& region : regions_) {
      const int width = region.group_bytes * k_.variant.slots;
      Place& place = items.places[region.operand];
      place.start = region.shared + (place_.seat.slot * region.group_bytes) +
                    (first_position_.resized(64) * -width);
      place.core_stride = k_.i64(width);
    }
  }

 private:
  struct Region {
    int operand = 0;
    int group_bytes = 0;
    Value shared;
    Value length;     ///< Of a column.
    Value positions;  ///< In this part.
  };

  /// Shares out the tile that starts at `first_group`, in pieces of a line. `visit` gets each
  /// one's address, and its offset in the tile.
  void for_each_piece(const Region& region, Value first_group, int piece_bytes,
                      llvm::function_ref<void(Value, Value)> visit) const {
    Kernel& k = k_;
    const int width = region.group_bytes * k.variant.slots;
    const int pieces = std::max(width / piece_bytes, 1);
    const int lines_at_once = k.variant.team * k.variant.slots / pieces;
    const Value piece = k.thread() % pieces;
    const Value first_line = k.thread() / pieces;
    const Value group = first_group + (piece * (piece_bytes / region.group_bytes));
    k.when(group < k.word(Word::groups), [&] {
      const Value stride = k.core_stride(region.operand, 0);
      const Value first = locate_items(k, group, k.variant.lanes).places[region.operand].start +
                          ((first_position_ + first_line) * stride);
      k.for_range((first_line * width) + (piece * piece_bytes), region.positions * width,
                  k.i32(lines_at_once * width), {first}, [&](Value offset, const Values& global) {
                    visit(global[0], offset);
                    return Values{global[0] + (stride * lines_at_once)};
                  });
    });
  }

  Kernel& k_;
  const TeamPlace& place_;
  Value first_group_;
  Value first_position_;
  std::vector<Region> regions_;
};

}  // namespace

std::unique_ptr<Staging> stage_columns(Kernel& k, const TeamPlace& place) {
  return std::make_unique<StagedColumns>(k, place);
}

}  // namespace vecc::codegen
