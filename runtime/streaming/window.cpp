#include "runtime/streaming/window.hpp"

#include <algorithm>
#include <functional>

#include "runtime/arrays/layout.hpp"
#include "runtime/arrays/transfer.hpp"

namespace vecc::detail {
namespace {

using Move = std::function<void(const AnyArray& host, const AnyArray& packed)>;

/// Gives `move` the boxes that make up a run of positions, where the host's axes from `axis` on act
/// as one. The run is as long as the last axis of `packed`.
void for_each_box(const AnyArray& host, int axis, std::int64_t first, AnyArray packed,
                  const Move& move) {
  std::int64_t inner = 1;
  for (int later = axis + 1; later < host.rank(); ++later) inner *= host.shape()[later];
  for (std::int64_t left = packed.shape()[packed.rank() - 1]; left > 0;) {
    const std::int64_t row = first / inner;
    const bool is_whole = first % inner == 0 && left >= inner;
    const std::int64_t count =
        is_whole ? left / inner * inner : std::min(left, inner - (first % inner));
    const AnyArray rows = host.slice(axis, row, row + (is_whole ? count / inner : 1));
    const AnyArray piece = packed.slice(-1, 0, count);
    is_whole ? move(rows, piece.reshape(rows.shape()))
             : for_each_box(rows, axis + 1, first % inner, piece, move);
    packed = packed.slice(-1, count, left);
    first += count;
    left -= count;
  }
}

void for_each_box(const Window& window, const AnyArray& packed, const Move& move) {
  if (window.elements() == 0) return;
  for_each_box(window.host, window.host.rank() - window.merged_axes, window.first,
               packed.restride(window.shape, window.strides), move);
}

/// Makes one axis of those that act as one, if their strides allow it.
void merge_if_possible(Window& window) {
  Dims shape = window.shape;
  shape[shape.size() - 1] = 1;
  for (int axis = window.host.rank() - window.merged_axes; axis < window.host.rank(); ++axis)
    shape[shape.size() - 1] *= window.host.shape()[axis];
  if (const auto strides = reshaped_strides(window.host.shape(), window.host.strides(), shape)) {
    window.host = window.host.restride(shape, *strides);
    window.merged_axes = 1;
  }
}

}  // namespace

std::int64_t Window::elements() const {
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return 0;
    last += (shape[axis] - 1) * strides[axis];
  }
  return last + 1;
}

std::optional<AnyArray> Window::in_place() const {
  if (merged_axes != 1 || host.type() != type || elements() != element_count(shape))
    return std::nullopt;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != host.strides()[axis]) return std::nullopt;
  }
  return host.restride({elements()}, {1}, first * host.strides()[shape.size() - 1]);
}

void Window::pack(const AnyArray& packed, const Stream& stream) const {
  for_each_box(*this, packed,
               [&](const AnyArray& from, const AnyArray& to) { transfer(to, from, stream); });
}

void Window::unpack(const AnyArray& packed, const Stream& stream) const {
  for_each_box(*this, packed,
               [&](const AnyArray& to, const AnyArray& from) { transfer(to, from, stream); });
}

Window flat_window(const AnyArray& host, std::int64_t first, std::int64_t end) {
  Window window{host, host.rank(), first, host.type(), {end - first}, {1}};
  merge_if_possible(window);
  return window;
}

Window chunk_window(const AnyArray& host, const Shapes::Operand& axes, const Cut& cut,
                    const Job& job, std::size_t index, std::span<const std::int64_t> origin,
                    std::int64_t first) {
  const Job::Operand& operand = job.operands[index];
  const int size = size_of(operand.stored);
  Window window{.host = host, .type = operand.stored};
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;
  const auto add_packed = [&](std::int64_t length, std::int64_t stride) {
    window.shape.push_back(length);
    window.strides.push_back(stride / size);
  };
  const auto add_host = [&](std::int64_t length, std::int64_t axis) {
    shape.push_back(length);
    strides.push_back(host.strides()[axis]);
  };
  for (std::size_t axis = job.axes.size(); axis-- > 0;) {
    if (job.axes[axis].strides[index] == 0) continue;
    const std::int64_t own = axes.batch_axes[job.axes.size() - 1 - axis];
    offset += origin[axis] * host.strides()[own];
    add_host(job.axes[axis].extent, own);
    add_packed(job.axes[axis].extent, job.axes[axis].strides[index]);
  }
  for (int axis = 0; axis < std::ssize(axes.core_axes); ++axis) {
    const Dims& own = axes.core_axes[axis];
    const bool is_cut = axis == cut.operands[index].row_axis;
    const std::int64_t length =
        is_cut ? std::min(cut.positions, cut.row_length - first) : operand.core_extents[axis];
    add_packed(length, operand.core_strides[axis]);
    if (own.size() == 1) {
      add_host(length, own[0]);
      if (is_cut) offset += first * host.strides()[own[0]];
      continue;
    }
    // Only a function with one core axis takes several for it, or none.
    for (const std::int64_t each : own) add_host(host.shape()[each], each);
    if (own.empty()) {
      shape.push_back(1);
      strides.push_back(1);
    }
    window.merged_axes = std::max(static_cast<int>(own.size()), 1);
    if (is_cut) window.first = first;
  }
  window.host = host.restride(shape, strides, offset);
  if (window.merged_axes > 1) merge_if_possible(window);
  return window;
}

}  // namespace vecc::detail
