#pragma once

// The part of a host array that travels with one chunk, and its packed form.

#include <vecc/any_array.hpp>

#include "runtime/streaming/cut.hpp"

namespace vecc::detail {

struct Window {
  /// Its last `merged_axes` act as one in C order, of which only the positions from `first` count.
  AnyArray host;
  int merged_axes = 1;
  std::int64_t first = 0;

  // Packed, with one axis in place of those.
  DType type = DType::f32;
  Dims shape{};
  Dims strides{};

  /// From its first packed element to its last. The end of a row may leave gaps.
  [[nodiscard]] std::int64_t elements() const;
  /// The host's own memory as one run, if it already has the packed form.
  [[nodiscard]] std::optional<AnyArray> in_place() const;
  /// `packed` is a run of at least `elements()`, on any device.
  void pack(const AnyArray& packed, const Stream& stream = {}) const;
  void unpack(const AnyArray& packed, const Stream& stream = {}) const;
};

/// The positions from `first` to `end` of a whole array, in C order.
Window flat_window(const AnyArray& host, std::int64_t first, std::int64_t end);

/// Operand `index` of the chunk that `job` describes, from the position `first` of a cut row.
Window chunk_window(const AnyArray& host, const Shapes::Operand& axes, const Cut& cut,
                    const Job& job, std::size_t index, std::span<const std::int64_t> origin,
                    std::int64_t first);

}  // namespace vecc::detail
