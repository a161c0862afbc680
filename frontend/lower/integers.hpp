#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "frontend/ir/scalar.hpp"
#include "frontend/syntax/tree.hpp"

namespace vecc::frontend {

/// Exact integers of up to 1,024 bits, for constants that have no type yet. Equal ones share a
/// handle. Operations throw Problem when there is no such result.
class Integers {
 public:
  using Handle = std::uint64_t;

  Integers();
  ~Integers();

  Handle parse(Span literal);
  Handle from(std::int64_t value);
  /// Any arithmetic or bit operator but true division. A unary one ignores `b`.
  Handle apply(Operator op, Handle a, Handle b);

  /// Below, at or above 0 as `a` is to `b`.
  [[nodiscard]] int compare(Handle a, Handle b) const;
  /// Nothing if it does not fit. A float type rounds it.
  [[nodiscard]] std::optional<ir::Bits> to_bits(Handle handle, DType type) const;
  [[nodiscard]] std::string to_text(Handle handle) const;

 private:
  struct Table;
  std::unique_ptr<Table> table_;
};

}  // namespace vecc::frontend
