//   for each of the thread's rows: check its offsets
//   if a row of the warp is too long for the first size:
//     for each later size: take room in its list for all of the warp's rows at once, and fill it
//
// Later launches do nothing if an offset is bad, so they need no checks of their own. The order
// within a list varies from run to run, but no result depends on it.

#include "codegen/schedules/ragged_rows.hpp"
#include "codegen/schedules/schedules.hpp"

namespace vecc::codegen {
namespace {

using detail::OffsetFault;

constexpr int word_bytes = sizeof(std::uint64_t);
constexpr int last_size = detail::row_sizes - 1;

struct Row {
  Value number;
  Value length;  ///< 0 if there is no such row.
};

void store_word(Kernel& k, Value address, Value word) {
  k.CreateAlignedStore(word, address, llvm::Align(word_bytes));
}

/// Reports a fault unless `start` and `end`, the offsets at two places, make a row.
Row checked_row(Kernel& k, Value number, Value start, Value end) {
  const Value rows = k.word(RowWord::rows);
  const Value exists = number < rows;
  const Value whole = k.word(detail::ParameterLayout::dimension(0));
  const auto is_outside = [&](Value offset) { return k.wrap(k.CreateICmpUGT(offset, whole)); };
  const Value is_bad =
      is_outside(start) | is_outside(end) | (exists & (end - start < k.word(RowWord::fewest)));
  const auto fault = [&](OffsetFault kind, Value place) {
    return Values{k.i32(std::ssize(k.signature.fault_sites) + static_cast<int>(kind)), place};
  };
  const auto refuse = [&](const Values& found) {
    k.report_fault(found[0], found[1]);
    store_word(k, list_address(k, k.i32(0)), k.i64(1));
  };
  k.when(is_bad, [&] {
    const Value next = number + 1;
    Values found = select(end < start, fault(OffsetFault::decreases, next),
                          fault(OffsetFault::too_short, next));
    found = select(is_outside(end), fault(OffsetFault::outside, next), found);
    refuse(select(is_outside(start), fault(OffsetFault::outside, smaller(number, rows)), found));
  });
  k.when(equal(number, 0) & (k.word(RowWord::covered) > -1), [&] {
    const Value last = load_offset(k, rows);
    // Ends that are wrong in themselves are reported as that.
    const Value differs = ~is_bad & ~is_outside(last) & (start <= last) &
                          ~equal(last - start, k.word(RowWord::covered));
    k.when(differs, [&] { refuse(fault(OffsetFault::uncovered, rows)); });
  });
  return {number, select(is_bad, k.i64(0), end - start)};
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
    std::vector<Values> loaded;
    for (int i = 0; i < k.variant.groups; ++i) {
      const Value number = (((tile * k.variant.groups) + i) * threads) + k.thread();
      loaded.push_back({number, load_offset(k, smaller(number, count)),
                        load_offset(k, smaller(number + 1, count))});
    }
    std::vector<Row> rows;
    Value is_long = k.boolean(false);
    for (const Values& row : loaded) {
      rows.push_back(checked_row(k, row[0], row[1], row[2]));
      is_long = is_long | (rows.back().length > k.word(RowWord::longest));
    }
    const bool is_alone = threads.known() == 1;
    k.when(is_alone ? is_long : largest_in_warp(k, is_long.resized(32)) > 0, [&] {
      for (int size = 1; size < detail::row_sizes; ++size)
        list_rows(k, rows, size, k.i32(is_alone ? 1 : detail::warp_threads));
    });
  });
}

}  // namespace vecc::codegen
