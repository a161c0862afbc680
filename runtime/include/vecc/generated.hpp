#pragma once

// What the headers that vecc_add_library generates are made of. Programs need not use it.

#include <array>
#include <cstddef>
#include <tuple>
#include <utility>

#include <vecc/type_rule.hpp>
#include <vecc/vecc.hpp>

namespace vecc::detail {

struct EmbeddedLibrary;

/// It lasts as long as the process.
const Function& library_function(const EmbeddedLibrary& library, const char* name);

/// An array whose element type is known at compile time.
template <class T>
concept TypedArray = ArrayLike<T> && Element<Pointee<T>>;
template <class T>
concept PlainNumber = Element<std::remove_cvref_t<T>>;

template <class T>
constexpr GivenType given_type() {
  if constexpr (TypedArray<T>) {
    return {dtype_of<Pointee<T>>, true};
  } else if constexpr (PlainNumber<T>) {
    const DType type = dtype_of<std::remove_cvref_t<T>>;
    if (is_integer(type)) return {DType::i64, false};
    return {is_float(type) ? DType::f64 : type, false};
  } else {
    return {DType::boolean, false};
  }
}

/// Whether a `T` may be passed for a parameter with `rank` core dimensions, whatever its type.
template <class T>
constexpr bool fits(int rank) {
  return TypedArray<T> || (PlainNumber<T> && rank == 0);
}

/// The same, for a parameter of `type`.
template <class T>
constexpr bool fits(int rank, DType type) {
  return fits<T>(rank) && (!TypedArray<T> || converts_losslessly(given_type<T>().type, type));
}

/// The choice for one type parameter, given the arguments that use it.
template <TypeSet allowed, TypeSet built, class... Arguments>
struct TypeChoice {
  static constexpr std::optional<DType> best =
      choose_type(allowed, std::array<GivenType, sizeof...(Arguments)>{given_type<Arguments>()...});
  /// Without a choice any type will do, so that one mistake gives one error.
  static constexpr DType type = best.value_or(DType::f64);
  /// An argument that is no array or number is left for `fits` to refuse.
  static constexpr bool is_built = (best && contains(built, type)) || (!fits<Arguments>(0) || ...);
};

template <DType type>
using ElementOf = std::tuple_element_t<
    static_cast<std::size_t>(type),
    std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
               std::uint16_t, std::uint32_t, std::uint64_t, f16, bf16, float, double>>;

/// A wrong argument has had its own error, and this keeps the compiler from adding more.
template <class T>
Argument argument(T& given) {
  if constexpr (TypedArray<T> || PlainNumber<T>) {
    return given;
  } else {
    return 0;
  }
}

/// Makes a `Result` of the call's results, whose element types are `Elements`.
template <class Result, class... Elements, class... Given>
Result call(const Function& function, const Options& options, Given&... given) {
  const std::array<Argument, sizeof...(Given)> arguments{detail::argument(given)...};
  const std::vector<AnyArray> results = function.call(arguments, options);
  auto next = results.begin();
  return Result{Array<Elements>(*next++)...};
}

}  // namespace vecc::detail
