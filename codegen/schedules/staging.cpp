#include "codegen/schedules/staging.hpp"

namespace vecc::codegen {
namespace {

constexpr int chunk = detail::staging_chunk_bytes;

Value misalignment(Kernel& k, Value address) {
  return k.wrap(k.CreatePtrToInt(address, k.getInt32Ty())) & (chunk - 1);
}

}  // namespace

Staging::Staging(Kernel& kernel, Value first_item, Value first_position)
    : k_(kernel), first_item_(first_item), first_position_(first_position) {
  Kernel& k = k_;
  const Value capacity = k.word(Word::staged);
  Value used = k.i32(exchange_bytes(k.signature, k.variant));
  for (const int operand : all_operands(k)) {
    if (k.variant.operands[operand].access != Access::staged) continue;
    const int size = size_of(k.variant.operands[operand].stored);
    const Value row = k.word(k.layout.stride(0, operand));
    const Value unit = k.variant.clustered ? k.i64(size) : row;
    const Value left = k.variant.clustered ? larger((row / size) - first_position, 0)
                                           : k.word(Word::groups) - first_item;
    const Value global =
        k.address(k.word(k.layout.base(operand))) + ((first_item * row) + (first_position * size));
    regions_.push_back({operand, global,
                        k.machine.shared_memory(k) + (used + misalignment(k, global)),
                        (smaller(left, capacity) * unit).resized(32)});
    used = used + (((capacity * unit).resized(32) + ((2 * chunk) - 1)) & -chunk);
  }
}

void Staging::copy(const Region& region, bool inwards) {
  Kernel& k = k_;
  const DType type = k.variant.operands[region.operand].stored;
  const Value to = inwards ? region.shared : region.global;
  const Value from = inwards ? region.global : region.shared;
  const Value head =
      smaller((k.i32(0) - misalignment(k, region.global)) & (chunk - 1), region.bytes);
  const Value body = (region.bytes - head) & -chunk;
  k.for_range(head + (k.thread() * chunk), head + body, k.block_threads() * chunk, {},
              [&](Value offset, const Values&) {
                inwards ? k.machine.copy_to_shared(k, to + offset, from + offset)
                        : k.machine.copy_chunk(k, to + offset, from + offset);
                return Values{};
              });
  // The elements before the first chunk and after the last are fewer than a warp.
  const Value edge = k.thread() * size_of(type);
  k.when(edge < region.bytes - body, [&] {
    const Value offset = select(edge < head, edge, edge + body);
    k.CreateStore(k.CreateLoad(k.memory_type_of(type), from + offset), to + offset);
  });
}

void Staging::copy_in() {
  k_.machine.await_predecessor(k_);
  for (const Region& region : regions_) {
    if (region.operand < k_.signature.input_count) copy(region, true);
  }
  k_.machine.finish_copies(k_);
  k_.barrier();
}

void Staging::copy_out() {
  const bool has_outputs = regions_.back().operand >= k_.signature.input_count;
  if (has_outputs) k_.barrier();
  for (const Region& region : regions_) {
    if (region.operand >= k_.signature.input_count) copy(region, false);
  }
  if (k_.variant.strides) k_.barrier();  // Before the next tile overwrites this one.
}

void Staging::redirect(Items& items, Value number) const {
  for (const Region& region : regions_) {
    const Value row = k_.word(k_.layout.stride(0, region.operand)).resized(32);
    const int size = size_of(k_.variant.operands[region.operand].stored);
    items.places[region.operand].start =
        region.shared + ((number - first_item_).resized(32) * row) + (first_position_ * -size);
  }
}

}  // namespace vecc::codegen
