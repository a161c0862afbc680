//   for each of the thread's rows: check its offsets
//   if a row of the warp is too long for the first size:
//     for each later size: take room in its list for all of the warp's rows at once, and fill it
//
// Later launches do nothing if an offset is bad, so they need no checks of their own. The order
// within a list varies from run to run, but no result depends on it.

#include <ranges>

#include "codegen/schedules/ragged_rows.hpp"
#include "codegen/schedules/schedules.hpp"

namespace vecc::codegen {
namespace {

using detail::last_size;
using detail::OffsetFault;
using detail::word_bytes;

struct Row {
  Value number;
  Value start;
  Value length;  ///< 0 if there is no such row.
};

void store_word(Kernel& k, Value address, Value word) {
  k.CreateAlignedStore(word, address, llvm::Align(word_bytes));
}

Value is_outside(Kernel& k, Value offset) {
  return k.wrap(k.CreateICmpUGT(offset, k.word(detail::ParameterLayout::dimension(0))));
}

/// Reports what is wrong with the offsets of the rows, if anything. A bad row loses its length.
void check(Kernel& k, std::span<Row> rows) {
  const Value count = k.word(RowWord::rows);
  const auto fault = [&](OffsetFault kind, Value place) {
    return Values{k.i32(std::ssize(k.signature.fault_sites) + static_cast<int>(kind)), place};
  };
  const Values none{k.i32(0), k.i64(0)};
  Values found = k.update_if(equal(rows[0].number, 0) & (k.word(RowWord::covered) > -1), none, [&] {
    const Value first = rows[0].start;
    const Value last = load_offset(k, count);
    // Ends that are wrong in themselves are reported as that.
    const Value differs =
        ~is_outside(k, last) & (first <= last) & ~equal(last - first, k.word(RowWord::covered));
    return select(differs, fault(OffsetFault::uncovered, count), none);
  });
  for (Row& row : rows | std::views::reverse) {
    const Value end = row.start + row.length;
    const Value is_bad = is_outside(k, row.start) | is_outside(k, end) |
                         ((row.number < count) & (row.length < k.word(RowWord::fewest)));
    found = k.update_if(is_bad, found, [&] {
      const Value next = row.number + 1;
      Values own = select(row.length < 0, fault(OffsetFault::decreases, next),
                          fault(OffsetFault::too_short, next));
      own = select(is_outside(k, end), fault(OffsetFault::outside, next), own);
      return select(is_outside(k, row.start),
                    fault(OffsetFault::outside, smaller(row.number, count)), own);
    });
    row.length = select(is_bad, k.i64(0), row.length);
  }
  k.when(found[0] > 0, [&] {
    k.report_fault(found[0], found[1]);
    store_word(k, list_address(k, k.i32(0)), k.i64(1));
  });
}

void list_rows(Kernel& k, std::span<const Row> rows, int size, Value warp) {
  const auto add = [](const Values& left, const Values& right) {
    return Values{left[0] + right[0]};
  };
  Values belongs;
  Values before{k.i64(0)};  // Rows in the high half, and their parts in the low one.
  for (const Row& row : rows) {
    belongs.push_back((row.length > k.word(RowWord::longest, size - 1)) &
                      (row.length <= k.word(RowWord::longest, size)));
    before.push_back(k.update_if(belongs.back(), {before.back()}, [&] {
      const Value parts = size == last_size ? parts_of_row(k, row.length) : k.i64(0);
      return Values{before.back() + parts + (std::int64_t{1} << 32)};
    })[0]);
  }
  const Scanned scanned = scan_in_warp(k, warp, add, {k.i64(0)}, {before.back()});
  k.when(scanned.total[0] > 0, [&] {
    const Value lane = k.thread() & (warp - 1);
    Value taken = k.update_if(equal(lane, 0), {k.i64(0)}, [&] {
      return Values{k.fetch_add(list_address(k, k.i32(0)) + (size * word_bytes), scanned.total[0])};
    })[0];
    if (warp.known() != 1) taken = shuffled(k, taken, lane);
    // Only bad offsets make more rows than there is room for.
    const Value room = k.word(RowWord::list, size + 1) - k.word(RowWord::list, size);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Value own = taken + scanned.before[0] + before[i];
      const Value place = (own >> 32) * word_bytes;
      k.when(belongs[i] & (place < room), [&] {
        store_word(k, list_address(k, k.i32(size)) + place, rows[i].number);
        if (size == last_size)
          store_word(k, list_address(k, k.i32(size + 1)) + place, own & 0xffffffffLL);
      });
    }
  });
}

}  // namespace

void emit_sorting(Kernel& k) {
  k.machine.await_predecessor(k);
  k.for_each_tile([&](Value tile) {
    const Value threads = k.block_threads();
    const Value count = k.word(RowWord::rows);
    std::vector<Row> rows;
    for (int i = 0; i < k.variant.groups; ++i) {
      const Value number = (((tile * k.variant.groups) + i) * threads) + k.thread();
      const Value start = load_offset(k, smaller(number, count));
      rows.push_back({number, start, load_offset(k, smaller(number + 1, count))});
    }
    for (Row& row : rows) row.length = row.length - row.start;
    check(k, rows);
    Value is_long = k.boolean(false);
    for (const Row& row : rows) is_long = is_long | (row.length > k.word(RowWord::longest));
    const bool is_alone = threads.known() == 1;
    k.when(is_alone ? is_long : largest_in_warp(k, is_long.resized(32)) > 0, [&] {
      for (int size = 1; size < detail::row_sizes; ++size)
        list_rows(k, rows, size, k.i32(is_alone ? 1 : detail::warp_threads));
    });
  });
}

}  // namespace vecc::codegen
