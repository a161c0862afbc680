#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "frontend/ir/graph.hpp"

namespace vecc::frontend {

/// A function that prelude.vec cannot express. Only the prelude sees those that start with '_'.
struct Builtin {
  enum class Kind : std::uint8_t {
    float_math,    ///< `op` on floats, which integers become.
    number_math,   ///< `op` on any numbers.
    integer_math,  ///< `op` on integers.
    rounding,      ///< `op` on floats; an integer is already round.
    sign,
    clamp,
    fmod,
    isnan,
    isinf,
    isfinite,
    add_fused,  ///< a + b, as an fma if b is a product.
    // The rest do not simply apply to each element.
    where,
    bitcast,
    reduce,
    fold,
    lowest,
    highest,
  };

  std::string_view name;
  std::size_t arity;
  Kind kind;
  ir::Op op = ir::Op::constant;
  bool scans = false;  ///< A reduce or fold that gives its total after each element.

  /// Whether argument `position` names a function.
  [[nodiscard]] bool takes_function_at(std::size_t position) const {
    return (kind == Kind::reduce && position == 0) || (kind == Kind::fold && position < 3);
  }
};

std::span<const Builtin> builtins();

}  // namespace vecc::frontend
