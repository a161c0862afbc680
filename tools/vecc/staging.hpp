#pragma once

#include <deque>

#include <vecc/argument.hpp>

#include "tools/vecc/scratch.hpp"

namespace vecc::cli {

/// Arrays in scratch, laid out so that a call uses them where they lie. Where several axes are to
/// act as one and cannot in place, the runtime would make its own copy, in memory.
class Staging {
 public:
  explicit Staging(Axes axes) : axes_(std::move(axes)) {}

  /// A new array, not initialised. It is valid while this object lives.
  AnyArray empty(DType type, const Dims& shape);
  /// The array itself if it is small or suits the axes, and otherwise a new one of its shape.
  AnyArray suited(const AnyArray& array);

 private:
  /// The axes from slowest to fastest, changed only if the chosen ones are apart or out of order.
  [[nodiscard]] Dims suited_order(const Dims& shape, const Dims& strides) const;
  AnyArray in_order(DType type, const Dims& shape, const Dims& order);

  Axes axes_;
  std::deque<Scratch> memory_;
};

}  // namespace vecc::cli
