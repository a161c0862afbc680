#pragma once

// Which C++ objects count as arrays, and how each is seen as one without a copy.

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <vecc/any_array.hpp>

namespace vecc {
namespace detail {

template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}
/// Such as thrust::device_ptr.
template <class Pointer>
  requires std::is_pointer_v<decltype(std::declval<const Pointer&>().get())>
auto raw_pointer(const Pointer& pointer) {
  return pointer.get();
}

template <class Container>
using Pointee =
    std::remove_pointer_t<decltype(detail::raw_pointer(std::declval<Container&>().data()))>;

template <class T>
inline constexpr bool is_plain_vector = false;
template <class T>
inline constexpr bool is_plain_vector<std::vector<T>> = true;

}  // namespace detail

/// A vecc array, or a container with `data()` and `size()`: std::vector, std::array, std::span,
/// thrust::device_vector.
template <class T>
concept ArrayLike = std::derived_from<std::remove_cvref_t<T>, AnyArray> || requires(T& container) {
  requires Element<detail::Pointee<T>>;
  { container.size() } -> std::integral;
};

/// A one-dimensional view of a container, on whichever device holds its memory.
template <ArrayLike T>
decltype(auto) as_array(T&& container) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::derived_from<Plain, AnyArray>) {
    return static_cast<const AnyArray&>(container);
  } else {
    auto* data = detail::raw_pointer(container.data());
    return AnyArray::wrap(data, dtype_of<detail::Pointee<T>>,
                          {static_cast<std::int64_t>(container.size())}, {},
                          detail::is_plain_vector<Plain> ? Device::cpu() : Device::holding(data));
  }
}

}  // namespace vecc
