#include "codegen/emit/memory.hpp"

#include <numeric>

#include <llvm/Analysis/VectorUtils.h>

#include "runtime/interface/variant.hpp"

namespace vecc::codegen {
namespace {

constexpr int widest_access_bytes = 16;

DType stored_type(const Kernel& k, int operand) { return k.variant.operands[operand].stored; }

llvm::Align element_alignment(const Kernel& k, int operand) {
  return llvm::Align(size_of(stored_type(k, operand)));
}

llvm::Align wide_alignment(Kernel& k, const Place& place) {
  const int bytes = place.group.lanes * size_of(stored_type(k, place.operand));
  return llvm::Align(
      k.machine.wide_alignment(k, place.start, std::min(bytes, widest_access_bytes)));
}

Value rounded_down(Value address, int bytes) {
  Builder& b = address.builder();
  llvm::Type* index = b.module.getDataLayout().getIndexType(address.type());
  return b.wrap(b.CreateIntrinsic(address.type(), llvm::Intrinsic::ptrmask,
                                  {address, llvm::ConstantInt::getSigned(index, -bytes)}));
}

Value is_one_access(Kernel& k, const Place& place) {
  if (place.group.lanes == 1 || place.wide.known() == 0) return k.boolean(false);
  return place.wide & place.group.is_whole(k);
}

Values load_interleaved(Kernel& k, const Place& place, int length) {
  const DType type = stored_type(k, place.operand);
  const int count = place.group.lanes * length;
  const int bytes = std::gcd(count * size_of(type), widest_access_bytes);
  const Value all =
      k.wrap(k.CreateAlignedLoad(k.memory_type_of(type, count), place.start,
                                 llvm::Align(k.machine.wide_alignment(k, place.start, bytes))));
  Values row;
  for (int i = 0; i < length; ++i) {
    row.push_back(place.group.lanes == 1
                      ? all.lane(i)
                      : k.wrap(k.CreateShuffleVector(
                            all, llvm::createStrideMask(i, length, place.group.lanes))));
  }
  return row;
}

}  // namespace

Value Group::is_whole(Builder& b) const {
  if (!length.exists()) return b.boolean(true);
  if (left.exists()) return skewed ? (left > lanes - 1) & (first > -1) : left > lanes - 1;
  return b.wrap(b.CreateICmpULT(first, larger(length - (lanes - 1), 0)));
}

Value Group::count() const {
  if (left.exists()) return smaller(left, lanes);
  return length.exists() ? smaller(length - first, lanes).resized(32) : Value();
}

Value Group::offsets(Builder& b) const {
  Value numbers = b.lane_numbers(lanes);
  if (skewed) numbers = larger(numbers, (b.i64(0) - smaller(first, 0)).resized(32));
  return length.exists() ? smaller(numbers, count() - 1) : numbers;
}

Value Place::addresses() const {
  if (scattered) return start + scattered();
  return group.lanes == 1 ? start : start + (group.offsets(start.builder()) * stride);
}

Value gather(Kernel& k, int operand, Value addresses, Value mask) {
  const llvm::Align alignment = element_alignment(k, operand);
  const int lanes = widest({addresses, mask});
  llvm::Type* type = k.memory_type_of(stored_type(k, operand), lanes);
  if (lanes > 1 && !k.machine.is_gpu()) {
    return k.wrap(k.CreateMaskedGather(type, addresses.spread(lanes), alignment, mask.spread(lanes),
                                       llvm::Constant::getNullValue(type)));
  }
  return for_each_lane({addresses, mask}, [&](const Values& lane) {
    llvm::Type* element = type->getScalarType();
    return k.update_if(lane[1], {k.wrap(llvm::Constant::getNullValue(element))}, [&] {
      return Values{k.wrap(k.CreateAlignedLoad(element, lane[0], alignment))};
    })[0];
  });
}

Value load(Kernel& k, const Place& place) {
  return k.choose(
      is_one_access(k, place),
      [&] {
        llvm::Type* type = k.memory_type_of(stored_type(k, place.operand), place.group.lanes);
        return Values{k.wrap(k.CreateAlignedLoad(type, place.start, wide_alignment(k, place)))};
      },
      [&] { return Values{gather(k, place.operand, place.addresses(), k.boolean(true))}; })[0];
}

Value load_shifted(Kernel& k, const Place& place, std::int64_t shift, std::int64_t room) {
  const int lanes = place.group.lanes;
  const int size = size_of(stored_type(k, place.operand));
  // Or LLVM would widen the last few loads into one that passes the end of the array.
  const Value unaligned = rounded_down(place.start, size);
  return for_each_lane({k.lane_numbers(lanes)}, [&](const Values& lane) {
    const std::int64_t position = shift + *lane[0].known();
    const std::int64_t group = position & -lanes;
    if (group < 0 || group > room)
      return gather(k, place.operand, unaligned + (position * size), k.boolean(true));
    Place whole = place;
    whole.start = place.start + (group * size);
    return load(k, whole).lane(static_cast<int>(position - group));
  });
}

void store(Kernel& k, const Place& place, Value value) {
  value = value.spread(place.group.lanes);
  k.choose(
      is_one_access(k, place),
      [&] {
        k.CreateAlignedStore(value, place.start, wide_alignment(k, place));
        return Values{};
      },
      [&] {
        const Value addresses = place.addresses();
        for (int lane = 0; lane < place.group.lanes; ++lane) {
          k.CreateAlignedStore(value.lane(lane), addresses.lane(lane),
                               element_alignment(k, place.operand));
        }
        return Values{};
      });
}

Coordinate split_off(Kernel& k, Value index, Value axis) {
  const Value row = (axis * k.layout.axis_words()) + k.layout.extent(0);
  const Value magic = k.word_at(row + (k.layout.magic(0) - k.layout.extent(0)));
  const Value dividend = index.resized(32);
  const Value high = ((dividend.resized(64) * (magic & 0xffffffffLL)) >> 32).resized(32);
  const Value quotient = (high + dividend) >> (magic >> 32).resized(32);
  return {dividend - (quotient * k.word_at(row).resized(32)), quotient};
}

Values outer_offsets(Kernel& k, Value rest, int first_axis, std::span<const int> operands) {
  const auto step = [&](Value axis, Values state, bool last) {
    const Coordinate coordinate =
        last ? Coordinate{state.back(), state.back()} : split_off(k, state.back(), axis);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Value stride =
          k.word_at((axis * k.layout.axis_words()) + k.layout.stride(0, operands[i]));
      state[i] = state[i] + (coordinate.position * stride);
    }
    state.back() = coordinate.rest;
    return state;
  };
  Values state(operands.size(), k.i64(0).spread(rest.lanes()));
  state.push_back(rest.resized(32));
  if (k.variant.rank == detail::any_rank) {
    state =
        k.for_range(k.i32(first_axis), k.word(Word::rank).resized(32), k.i32(1), state,
                    [&](Value axis, const Values& carried) { return step(axis, carried, false); });
  }
  for (int axis = first_axis; axis < k.variant.rank; ++axis) {
    state = step(k.i32(axis), state, axis + 1 == k.variant.rank);
  }
  state.pop_back();
  return state;
}

std::vector<int> all_operands(const Kernel& k) {
  std::vector<int> operands(k.signature.operands.size());
  std::ranges::iota(operands, 0);
  return operands;
}

Items locate_items(Kernel& k, Value index, int lanes) {
  const Variant& variant = k.variant;
  const std::vector<int> operands = all_operands(k);
  Values offsets(operands.size(), k.i64(0));
  Value first = index;
  if (!variant.crosses_rows && variant.rank != 1) {
    const Coordinate along_row = split_off(k, index, k.i32(0));
    offsets = outer_offsets(k, along_row.rest, 1, operands);
    first = along_row.position.resized(64);
    if (variant.rank == detail::any_rank)
      first = select(equal(k.word(Word::rank), 1), index, first);
  }

  Group group;
  if (lanes > 1) {
    const bool skewed = k.machine.is_gpu() && variant.schedule == detail::Schedule::map &&
                        !variant.crosses_rows && variant.rank <= 1;
    first = skewed ? (first * lanes) - k.word(Word::skew) : first * lanes;
    group = {lanes, first, variant.whole_groups ? Value() : k.word(Word::row_length), skewed};
  }

  Items items;
  for (const int operand : operands) {
    const Access access = variant.operands[operand].access;
    const bool items_are_lanes = variant.schedule != detail::Schedule::rows;
    Place& place = items.places.emplace_back();
    place.operand = operand;
    place.group = access == Access::repeat || access == Access::value ? Group{} : group;
    place.wide = access == Access::staged ? k.boolean(true) : k.has_access(operand, Access::wide);
    place.stride = k.word(k.layout.stride(0, operand));
    if (items_are_lanes &&
        (access == Access::wide || (stages_columns(variant) && access == Access::staged)))
      place.stride = k.i64(size_of(stored_type(k, operand)));
    if (access == Access::repeat) place.stride = k.i64(0);
    const Value along = first * place.stride;
    const Value base = k.word(k.layout.base(operand));
    place.start = k.address(base) + (offsets[operand] + along);
    if (variant.operands[operand].common) {
      // The mask changes nothing, but lets LLVM join adjacent loads.
      place.start = rounded_down(k.address(base), widest_access_bytes);
    }
    if (variant.crosses_rows && (access == Access::strided || access == Access::dynamic)) {
      place.scattered = [&k, group, operand, along] {
        return outer_offsets(k, group.first.resized(32) + group.offsets(k), 0, {&operand, 1})[0] -
               along;
      };
    }
  }
  return items;
}

void load_small_rows(Kernel& k, Items& items) {
  constexpr std::int64_t most_elements = 32;
  items.small_rows.resize(k.signature.input_count);
  for (int input = 0; input < k.signature.input_count; ++input) {
    const Access access = k.variant.operands[input].access;
    const bool pays =
        access == Access::interleaved || (k.signature.has_loops && access != Access::staged);
    if (!pays || k.signature.operands[input].core.size() != 1) continue;
    const std::int64_t length = fixed_extent(k.signature, k.variant, input, 0).value_or(0);
    if (length > most_elements) continue;
    Place place = items.places[input];
    items.small_rows[input] = k.choose(
        access == Access::interleaved ? place.group.is_whole(k) : k.boolean(false),
        [&] { return load_interleaved(k, place, static_cast<int>(length)); },
        [&] {
          Values row;
          for (std::int64_t i = 0; i < length; ++i) {
            row.push_back(load(k, place));
            place.start = place.start + k.core_stride(input, 0);
          }
          return row;
        });
  }
}

void load_arguments(Kernel& k, Items& items, Value present) {
  std::vector<int> loaded;
  const Values values = k.maybe(present, [&] {
    Values inputs;
    for (int input = 0; input < k.signature.input_count; ++input) {
      const Value is_array = ~k.has_access(input, Access::value);
      if (!k.signature.operands[input].core.empty() || is_array.known() == 0) continue;
      loaded.push_back(input);
      inputs.push_back(k.maybe(is_array, [&] { return Values{load(k, items.places[input])}; })[0]);
    }
    return inputs;
  });
  items.arguments.resize(k.signature.input_count);
  for (std::size_t i = 0; i < loaded.size(); ++i) items.arguments[loaded[i]] = values[i];
}

}  // namespace vecc::codegen
