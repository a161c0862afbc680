//   for each of the block's tiles:
//     load every input: staged ones with threads along y, the others with threads along x
//     write the staged ones to shared memory
//     barrier
//     with threads along x: read them back, compute and store
//     barrier, before the next tile overwrites them
//
// x is the output's fastest axis and y the staged inputs'. Neither side of a tile exceeds the
// block.

#include <bit>
#include <utility>

#include "codegen/emit/scope.hpp"
#include "codegen/schedules/schedules.hpp"

namespace vecc::codegen {
namespace {

/// The elements of a tile that one thread visits: (x, y), then steps of (dx, dy).
struct Walk {
  Value x, y, dx, dy;
  Value steps;  ///< That stay inside the array.
};

Walk select_walk(Value condition, const Walk& a, const Walk& b) {
  const Values chosen = select(condition, Values{a.x, a.y, a.dx, a.dy, a.steps},
                               Values{b.x, b.y, b.dx, b.dy, b.steps});
  return {chosen[0], chosen[1], chosen[2], chosen[3], chosen[4]};
}

class TransposedTile {
 public:
  TransposedTile(Kernel& kernel, Value tile) : k_(kernel) {
    Kernel& k = k_;
    const Value threads = k.block_threads();
    const Value log_threads =
        k.wrap(k.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, threads, k.getTrue()));
    const Value log_width = k.word(Word::team).resized(32);
    const Value log_height =
        log_threads + std::countr_zero(static_cast<unsigned>(k.variant.groups)) - log_width;
    const Value width = k.i32(1) << log_width;
    const Value height = k.i32(1) << log_height;
    pitch_ = width + 1;  // Odd, so that a column of the tile meets every bank.
    elements_ = pitch_ * height;

    const Coordinate column = split_off(k, tile, k.i32(0));
    const Coordinate row = split_off(k, column.rest, k.i32(1));
    const Value left = column.position << log_width;
    const Value top = row.position << log_height;
    const Value columns_left = k.word(Word::row_length).resized(32) - left;
    const Value rows_left = k.word(Word::column_length).resized(32) - top;
    const Values offsets = outer_offsets(k, row.rest, 2, all_operands(k));
    for (const int operand : all_operands(k)) {
      corners_.push_back(k.address(k.word(k.layout.base(operand))) +
                         (offsets[operand] + offset(operand, left, top)));
    }

    // Threads lie side by side along one axis, and step along the other.
    const auto walk = [&](Value log_side, Value side_left, Value other_left) {
      const Value along = k.thread() & ((k.i32(1) << log_side) - 1);
      const Value other = k.thread() >> log_side;
      const Value steps =
          (larger(other_left - other, 0) + ((threads >> log_side) - 1)) >> (log_threads - log_side);
      return Walk{along, other, k.i32(0), threads >> log_side,
                  select(along < side_left, steps, k.i32(0))};
    };
    direct_ = walk(log_width, columns_left, rows_left);
    const Walk turned = walk(log_height, rows_left, columns_left);
    turned_ = {turned.y, turned.x, turned.dy, turned.dx, turned.steps};
  }

  void emit() {
    Kernel& k = k_;
    const int groups = k.variant.groups;
    std::vector<Items> items(groups);
    for (Items& item : items) item.arguments.resize(k.signature.input_count);
    std::vector<std::pair<int, Walk>> staged;
    for (int input = 0; input < k.signature.input_count; ++input) {
      const Value is_number = k.has_access(input, Access::value);
      if (is_number.known().value_or(0) != 0) continue;
      const Value turns = k.has_access(input, Access::staged);
      const Walk walk = select_walk(turns, turned_, direct_);
      const Value steps = select(is_number, k.i32(0), walk.steps);
      const std::vector<Place> from = places(input, walk);
      for (int i = 0; i < groups; ++i) {
        items[i].arguments[input] = k.maybe(steps > i, [&] { return Values{load(k, from[i])}; })[0];
      }
      if (turns.known() != 0) staged.emplace_back(input, walk);
    }

    // The widest first, so that each tile in shared memory is aligned.
    std::ranges::sort(staged, std::greater{}, [&](const auto& entry) { return size(entry.first); });
    const auto for_each_staged = [&](int i, bool as_loaded, const auto& action) {
      Value start = k.machine.shared_memory(k);
      for (const auto& [input, loading] : staged) {
        const Walk& walk = as_loaded ? loading : direct_;
        const Value index = (walk.y * pitch_) + walk.x + (((walk.dy * pitch_) + walk.dx) * i);
        action(items[i].arguments[input], start + (index * size(input)));
        start = start + (elements_ * size(input));
      }
    };
    for (int i = 0; i < groups; ++i) {
      for_each_staged(i, true, [&](Value value, Value address) {
        k.CreateStore(k.CreateFreeze(value), address);
      });
    }
    k.barrier();
    for (int i = 0; i < groups; ++i) {
      for_each_staged(i, false, [&](Value& value, Value address) {
        value = k.wrap(k.CreateLoad(value.type(), address));
      });
    }
    for (const int operand : all_operands(k)) {
      const std::vector<Place> to = places(operand, direct_);
      for (int i = 0; i < groups; ++i) items[i].places.push_back(to[i]);
    }
    for (int i = 0; i < groups; ++i) {
      k.when(direct_.steps > i, [&] { Scope(k, items[i]).emit(k.function.stores[0]); });
    }
    k.barrier();
  }

 private:
  [[nodiscard]] int size(int operand) const { return size_of(k_.variant.operands[operand].stored); }

  Value offset(int operand, Value x, Value y) {
    return (x * k_.word(k_.layout.stride(0, operand))) +
           (y * k_.word(k_.layout.stride(1, operand)));
  }

  std::vector<Place> places(int operand, const Walk& walk) {
    const Value stride = offset(operand, walk.dx, walk.dy);
    Value address = corners_[operand] + offset(operand, walk.x, walk.y);
    std::vector<Place> found(k_.variant.groups);
    for (Place& place : found) {
      place.operand = operand;
      place.start = std::exchange(address, address + stride);
    }
    return found;
  }

  Kernel& k_;
  Value pitch_;
  Value elements_;
  Values corners_;
  Walk direct_;
  Walk turned_;
};

}  // namespace

void emit_transposed(Kernel& k) {
  k.machine.await_predecessor(k);
  k.for_each_tile([&](Value tile) { TransposedTile(k, tile).emit(); });
}

}  // namespace vecc::codegen
