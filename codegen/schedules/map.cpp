//   for each of the block's tiles:
//     load each of the thread's groups
//     compute and store each
//
// A thread reads all that it will overwrite first, so a call in place needs no other variant.

#include "codegen/emit/scope.hpp"
#include "codegen/schedules/schedules.hpp"

namespace vecc::codegen {
namespace {

struct Loaded {
  Value present;
  Items items;
};

/// Each group nests in the one before, which lets them share what does not depend on the item.
void compute(Kernel& k, std::span<const Loaded> groups) {
  if (groups.empty()) return;
  k.when(groups[0].present, [&] {
    Items items = groups[0].items;
    load_small_rows(k, items);
    Scope(k, items).emit(k.function.stores[0]);
    compute(k, groups.subspan(1));
  });
}

}  // namespace

void emit_map(Kernel& k) {
  k.machine.await_predecessor(k);
  k.for_each_tile([&](Value tile) {
    const Value threads = k.block_threads();
    const Value first = (tile * (threads * k.variant.groups)) + k.thread();
    std::vector<Loaded> groups;
    for (int i = 0; i < k.variant.groups; ++i) {
      const Value index = first + (threads * i);
      Loaded& group = groups.emplace_back(
          Loaded{index < k.word(Word::groups), locate_items(k, index, k.variant.lanes)});
      load_arguments(k, group.items, group.present);
    }
    compute(k, groups);
  });
}

}  // namespace vecc::codegen
