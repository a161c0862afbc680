#include "tools/vecc/staging.hpp"

#include <algorithm>

#include "runtime/arrays/layout.hpp"
#include "tools/vecc/npy_header.hpp"

namespace vecc::cli {

using detail::permuted;

AnyArray Staging::empty(DType type, const Dims& shape) {
  return in_order(type, shape, suited_order(shape, detail::c_strides(shape)));
}

AnyArray Staging::suited(const AnyArray& array) {
  if (data_bytes(array.type(), array.shape()) <= Scratch::most_in_memory) return array;
  const Dims order = suited_order(array.shape(), array.strides());
  if (order == detail::memory_order(array.strides())) return array;
  return in_order(array.type(), array.shape(), order);
}

Dims Staging::suited_order(const Dims& shape, const Dims& strides) const {
  const auto rank = std::ssize(shape);
  const auto is_chosen = [&](std::int64_t axis) {
    return axes_.is_all() || std::ranges::any_of(axes_.listed(), [&](int listed) {
             return listed == axis || listed == axis - rank;
           });
  };
  Dims chosen;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (is_chosen(axis)) chosen.push_back(axis);
  }
  const Dims lengths = permuted(shape, chosen);
  const bool merges =
      chosen.size() <= 1 || detail::reshaped_strides(lengths, permuted(strides, chosen),
                                                     {detail::element_count(lengths)});
  Dims order;
  for (const std::int64_t axis : detail::memory_order(strides)) {
    if (merges || !is_chosen(axis)) order.push_back(axis);
  }
  if (!merges) order.append(chosen);
  return order;
}

AnyArray Staging::in_order(DType type, const Dims& shape, const Dims& order) {
  void* data = memory_.emplace_back(data_bytes(type, shape)).bytes().data();
  const Dims packed = detail::c_strides(permuted(shape, order));
  Dims strides = packed;
  for (std::size_t i = 0; i < order.size(); ++i) strides[order[i]] = packed[i];
  return AnyArray::wrap(data, type, shape, strides);
}

}  // namespace vecc::cli
