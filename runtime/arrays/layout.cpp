#include "runtime/arrays/layout.hpp"

#include <algorithm>

#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"

namespace vecc {

void Dims::push_back(std::int64_t value) {
  if (size_ == max_rank) throw Error(formatted("an array may have at most {} axes", max_rank));
  values_[size_++] = value;
}

void Dims::append(std::span<const std::int64_t> values) {
  for (const std::int64_t value : values) push_back(value);
}

bool operator==(const Dims& a, const Dims& b) { return std::ranges::equal(a, b); }

std::string to_string(const Dims& dims) {
  return formatted("({}{})", joined(dims, ", "), dims.size() == 1 ? "," : "");
}

namespace detail {
namespace {

std::pair<std::uintptr_t, std::uintptr_t> span_of(const AnyArray& array) {
  auto low = reinterpret_cast<std::uintptr_t>(array.address());
  const std::int64_t size = size_of(array.type());
  std::uintptr_t high = low + size;
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] == 0) return {0, 0};
    const std::int64_t reach = (array.shape()[axis] - 1) * array.strides()[axis] * size;
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

}  // namespace

std::int64_t element_count(const Dims& shape) {
  constexpr std::int64_t most = std::int64_t{1} << 59;
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t length : shape) {
    if (length < 0) throw Error(formatted("the shape {} has a negative length", to_string(shape)));
    empty |= length == 0;
    if (length != 0 && (__builtin_mul_overflow(count, length, &count) || count > most)) {
      throw Error(formatted("the shape {} has too many elements", to_string(shape)));
    }
  }
  return empty ? 0 : count;
}

Dims c_strides(const Dims& shape) {
  Dims strides = shape;
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

std::optional<Dims> reshaped_strides(const Dims& shape, const Dims& strides,
                                     const Dims& new_shape) {
  Dims result = c_strides(new_shape);
  if (element_count(shape) <= 1) return result;
  // From the last axis, the new axes take their lengths out of runs of evenly spaced elements.
  std::size_t next = shape.size();
  std::int64_t run = 1;
  std::int64_t step = 1;
  for (std::size_t axis = new_shape.size(); axis-- > 0;) {
    while (run % new_shape[axis] != 0) {
      if (shape[--next] == 1) continue;
      if (run == 1) step = strides[next];
      if (strides[next] != step * run) return std::nullopt;
      run *= shape[next];
    }
    result[axis] = step;
    step *= new_shape[axis];
    run /= new_shape[axis];
  }
  return result;
}

Dims memory_order(const Dims& strides) {
  Dims order;
  for (std::int64_t axis = 0; axis < std::ssize(strides); ++axis) order.push_back(axis);
  std::ranges::sort(order, {},
                    [&](std::int64_t axis) { return std::pair(-std::abs(strides[axis]), axis); });
  return order;
}

Dims permuted(const Dims& values, const Dims& order) {
  Dims result;
  for (const std::int64_t axis : order) result.push_back(values[axis]);
  return result;
}

int checked_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw Error(formatted("there is no axis {} in an array of {} {}", axis, rank,
                          rank == 1 ? "axis" : "axes"));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

bool may_overlap(const AnyArray& a, const AnyArray& b) {
  const auto [a_low, a_high] = span_of(a);
  const auto [b_low, b_high] = span_of(b);
  return a_low < b_high && b_low < a_high;
}

}  // namespace detail
}  // namespace vecc
