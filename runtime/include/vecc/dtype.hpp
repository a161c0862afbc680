#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace vecc {

/// The type of an array's elements. The numbers are part of the kernel interface.
enum class DType : std::uint8_t {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f16,
  bf16,
  f32,
  f64
};

inline constexpr std::array all_dtypes{
    DType::boolean, DType::i8,  DType::i16, DType::i32,  DType::i64, DType::u8, DType::u16,
    DType::u32,     DType::u64, DType::f16, DType::bf16, DType::f32, DType::f64};

/// The type's spelling in .vec source.
constexpr std::string_view name_of(DType type) {
  constexpr std::array names{"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                             "u32",  "u64", "f16", "bf16", "f32", "f64"};
  return names[static_cast<std::size_t>(type)];
}

/// The type that .vec source spells `name`, if there is one.
constexpr std::optional<DType> dtype_named(std::string_view name) {
  for (const DType type : all_dtypes) {
    if (name_of(type) == name) return type;
  }
  return std::nullopt;
}

/// Bytes in one element.
constexpr int size_of(DType type) {
  constexpr std::array sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return sizes[static_cast<std::size_t>(type)];
}

constexpr bool is_float(DType type) { return type >= DType::f16; }
constexpr bool is_signed_integer(DType type) { return type >= DType::i8 && type <= DType::i64; }
constexpr bool is_unsigned_integer(DType type) { return type >= DType::u8 && type <= DType::u64; }
constexpr bool is_integer(DType type) { return type >= DType::i8 && type <= DType::u64; }

/// Whether `to` holds every value of `from` exactly.
constexpr bool converts_losslessly(DType from, DType to) {
  if (from == to || from == DType::boolean) return true;
  if (size_of(to) <= size_of(from)) return false;
  if (is_float(to)) return true;
  return is_unsigned_integer(from) || (is_signed_integer(from) && is_signed_integer(to));
}

/// An IEEE 754 half-precision number, for storage. Arithmetic goes through float.
struct f16 {
  std::uint16_t bits;

  f16() = default;
  /// Rounds to the nearest value, ties to even.
  explicit f16(double value);
  operator float() const;
};

/// A bfloat16 number, for storage. Arithmetic goes through float.
struct bf16 {
  std::uint16_t bits;

  bf16() = default;
  /// Rounds to the nearest value, ties to even.
  explicit bf16(double value);
  operator float() const;
};

/// A C++ type that arrays can hold, with or without `const`.
template <class T>
concept Element =
    (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_same_v<std::remove_const_t<T>, f16> ||
    std::is_same_v<std::remove_const_t<T>, bf16>;

/// The DType of a C++ type.
template <Element T>
inline constexpr DType dtype_of = [] {
  using Plain = std::remove_const_t<T>;
  if (std::is_same_v<Plain, bool>) return DType::boolean;
  if (std::is_same_v<Plain, f16>) return DType::f16;
  if (std::is_same_v<Plain, bf16>) return DType::bf16;
  if (std::is_floating_point_v<Plain>) return sizeof(T) == 4 ? DType::f32 : DType::f64;
  const DType narrowest = std::is_signed_v<Plain> ? DType::i8 : DType::u8;
  const int doublings = (sizeof(T) > 1 ? 1 : 0) + (sizeof(T) > 2 ? 1 : 0) + (sizeof(T) > 4 ? 1 : 0);
  return static_cast<DType>(static_cast<int>(narrowest) + doublings);
}();

/// Calls `visitor(std::type_identity<T>{})` with the C++ type of `type`.
template <class Visitor>
constexpr decltype(auto) visit(DType type, const Visitor& visitor) {
  switch (type) {
    case DType::boolean:
      return visitor(std::type_identity<bool>{});
    case DType::i8:
      return visitor(std::type_identity<std::int8_t>{});
    case DType::i16:
      return visitor(std::type_identity<std::int16_t>{});
    case DType::i32:
      return visitor(std::type_identity<std::int32_t>{});
    case DType::i64:
      return visitor(std::type_identity<std::int64_t>{});
    case DType::u8:
      return visitor(std::type_identity<std::uint8_t>{});
    case DType::u16:
      return visitor(std::type_identity<std::uint16_t>{});
    case DType::u32:
      return visitor(std::type_identity<std::uint32_t>{});
    case DType::u64:
      return visitor(std::type_identity<std::uint64_t>{});
    case DType::f16:
      return visitor(std::type_identity<f16>{});
    case DType::bf16:
      return visitor(std::type_identity<bf16>{});
    case DType::f32:
      return visitor(std::type_identity<float>{});
    case DType::f64:
      break;
  }
  return visitor(std::type_identity<double>{});
}

}  // namespace vecc
