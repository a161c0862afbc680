#include "codegen/schedules/staging.hpp"

namespace vecc::codegen {
namespace {

constexpr int chunk = detail::staging_chunk_bytes;

class StagedRows : public Staging {
 public:
  StagedRows(Kernel& k, const TeamPlace& place) : k_(k) {
    const Value capacity = k.word(Word::staged);
    const bool is_part = k.variant.clustered;
    first_item_ = is_part ? place.item_block : place.item_block * capacity;
    first_position_ = is_part ? capacity * place.part : k.i64(0);
    const Value items_left = k.word(Word::groups) - first_item_;
    Value used = k.i32(exchange_bytes(k.signature, k.variant));
    for (const int operand : all_operands(k)) {
      if (k.variant.operands[operand].access != Access::staged) continue;
      const int size = size_of(k.variant.operands[operand].stored);
      const Value row = k.word(k.layout.stride(0, operand));
      const Value unit = is_part ? k.i64(size) : row;
      const Value left = is_part ? larger((row / size) - first_position_, 0) : items_left;
      const Value global = k.address(k.word(k.layout.base(operand))) +
                           ((first_item_ * row) + (first_position_ * size));
      regions_.push_back({operand, global,
                          k.machine.shared_memory(k) + (used + misalignment(global)),
                          (smaller(left, capacity) * unit).resized(32),
                          (items_left * row) - (first_position_ * size)});
      used = used + (((capacity * unit).resized(32) + ((2 * chunk) - 1)) & -chunk);
    }
  }

  void start_copying_in() override {
    for (const Region& region : regions_) {
      if (is_input(region)) copy(region, true);
    }
  }

  void look_ahead() override {
    const int ahead = k_.variant.lookahead * 1024;
    for (const Region& region : regions_) {
      if (!is_input(region)) continue;
      const Value bytes = larger(smaller(region.to_array_end - ahead, region.bytes), 0).resized(32);
      k_.for_range(k_.thread() * prefetched_bytes, bytes, k_.block_threads() * prefetched_bytes, {},
                   [&](Value offset, const Values&) {
                     k_.machine.prefetch(k_, region.global + (offset + ahead));
                     return Values{};
                   });
    }
  }

  void copy_out() override {
    if (!is_input(regions_.back())) k_.barrier();
    for (const Region& region : regions_) {
      if (!is_input(region)) copy(region, false);
    }
  }

  void redirect(Items& items, Value number) const override {
    for (const Region& region : regions_) {
      const Value row = k_.word(k_.layout.stride(0, region.operand)).resized(32);
      const int size = size_of(k_.variant.operands[region.operand].stored);
      items.places[region.operand].start =
          region.shared + ((number - first_item_).resized(32) * row) + (first_position_ * -size);
    }
  }

 private:
  struct Region {
    int operand = 0;
    Value global;
    Value shared;
    Value bytes;
    Value to_array_end;
  };

  [[nodiscard]] bool is_input(const Region& region) const {
    return region.operand < k_.signature.input_count;
  }

  [[nodiscard]] Value misalignment(Value address) const {
    return k_.wrap(k_.CreatePtrToInt(address, k_.getInt32Ty())) & (chunk - 1);
  }

  void copy(const Region& region, bool inwards) {
    Kernel& k = k_;
    const DType type = k.variant.operands[region.operand].stored;
    const Value to = inwards ? region.shared : region.global;
    const Value from = inwards ? region.global : region.shared;
    const Value head =
        smaller((k.i32(0) - misalignment(region.global)) & (chunk - 1), region.bytes);
    const Value body = (region.bytes - head) & -chunk;
    k.for_range(head + (k.thread() * chunk), head + body, k.block_threads() * chunk, {},
                [&](Value offset, const Values&) {
                  inwards ? k.machine.copy_to_shared(k, to + offset, from + offset, chunk)
                          : k.machine.copy_chunk(k, to + offset, from + offset, chunk);
                  return Values{};
                });
    // The elements before the first chunk and after the last are fewer than a warp.
    const Value edge = k.thread() * size_of(type);
    k.when(edge < region.bytes - body, [&] {
      const Value offset = select(edge < head, edge, edge + body);
      k.CreateStore(k.CreateLoad(k.memory_type_of(type), from + offset), to + offset);
    });
  }

  Kernel& k_;
  Value first_item_;
  Value first_position_;
  std::vector<Region> regions_;
};

}  // namespace

std::unique_ptr<Staging> stage_rows(Kernel& k, const TeamPlace& place) {
  return std::make_unique<StagedRows>(k, place);
}

}  // namespace vecc::codegen
