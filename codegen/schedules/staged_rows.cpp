#include "codegen/schedules/ragged_rows.hpp"
#include "codegen/schedules/staging.hpp"

namespace vecc::codegen {
namespace {

constexpr int chunk = detail::staging_chunk_bytes;

/// Each staged operand has one run of memory in the tile.
class StagedRuns : public Staging {
 public:
  explicit StagedRuns(Kernel& k) : k_(k), used_(k.i32(exchange_bytes(k.signature, k.variant))) {}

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

 protected:
  struct Region {
    int operand = 0;
    Value global;
    Value shared;
    Value bytes;
    Value to_array_end;
  };

  /// `room` is the most bytes that any tile has of the operand.
  void add(int operand, Value global, Value bytes, Value room, Value to_array_end) {
    regions_.push_back({operand, global,
                        k_.machine.shared_memory(k_) + (used_ + misalignment(global)),
                        bytes.resized(32), to_array_end});
    used_ = used_ + ((room.resized(32) + ((2 * chunk) - 1)) & -chunk);
  }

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
  std::vector<Region> regions_;

 private:
  Value used_;
};

class StagedRows : public StagedRuns {
 public:
  StagedRows(Kernel& k, const TeamPlace& place) : StagedRuns(k) {
    const Value capacity = k.word(Word::staged);
    const bool is_part = k.variant.clustered;
    first_item_ = is_part ? place.item_block : place.item_block * capacity;
    first_position_ = is_part ? capacity * place.part : k.i64(0);
    const Value items_left = k.word(Word::groups) - first_item_;
    for (const int operand : all_operands(k)) {
      if (k.variant.operands[operand].access != Access::staged) continue;
      const int size = size_of(k.variant.operands[operand].stored);
      const Value row = k.word(k.layout.stride(0, operand));
      const Value unit = is_part ? k.i64(size) : row;
      const Value left = is_part ? larger((row / size) - first_position_, 0) : items_left;
      const Value global = k.address(k.word(k.layout.base(operand))) +
                           ((first_item_ * row) + (first_position_ * size));
      add(operand, global, smaller(left, capacity) * unit, capacity * unit,
          (items_left * row) - (first_position_ * size));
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
  Value first_item_;
  Value first_position_;
};

class StagedRaggedRows : public StagedRuns {
 public:
  StagedRaggedRows(Kernel& k, Value first, Value end, Value has_gaps)
      : StagedRuns(k), has_gaps_(has_gaps) {
    const Value whole = k.word(detail::ParameterLayout::dimension(0));
    for (const int operand : all_operands(k)) {
      if (k.variant.operands[operand].access != Access::staged) continue;
      const int size = size_of(k.variant.operands[operand].stored);
      skipped_.push_back((first - first_position(k, operand)) * size);
      add(operand, k.address(k.word(k.layout.base(operand))) + skipped_.back(),
          (end - first) * size, k.word(Word::staged) * size, (whole - first) * size);
    }
  }

  void start_copying_in() override {
    StagedRuns::start_copying_in();
    for (const Region& region : regions_) {
      if (!is_input(region)) k_.when(has_gaps_, [&] { copy(region, true); });
    }
  }

  void redirect(Items& items, Value) const override {
    for (std::size_t i = 0; i < regions_.size(); ++i)
      items.places[regions_[i].operand].start = regions_[i].shared + (k_.i64(0) - skipped_[i]);
  }

 private:
  Value has_gaps_;
  Values skipped_;  // The bytes of each operand before the tile.
};

}  // namespace

std::unique_ptr<Staging> stage_ragged_rows(Kernel& k, Value first, Value end, Value has_gaps) {
  return std::make_unique<StagedRaggedRows>(k, first, end, has_gaps);
}

std::unique_ptr<Staging> stage_rows(Kernel& k, const TeamPlace& place) {
  return std::make_unique<StagedRows>(k, place);
}

}  // namespace vecc::codegen
