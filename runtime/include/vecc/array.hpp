#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <vecc/array_like.hpp>

namespace vecc {

template <Element T>
class Array;
template <Element T>
class View;

namespace detail {

// Each throws Error if the array is not so.
void require_type(const AnyArray& array, DType type);
void require_one_element(const AnyArray& array);
void require_contiguous_on_host(const AnyArray& array);

/// What View and Array have in common. `Self` is one of them.
template <class Self, Element T>
class Typed : public AnyArray {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  /// The element whose indices are all zero. On a GPU it is a device pointer.
  [[nodiscard]] T* data() const { return static_cast<T*>(address()); }
  /// The elements of a contiguous host array. Throws Error for any other.
  [[nodiscard]] std::span<T> span() const {
    require_contiguous_on_host(*this);
    return {data(), static_cast<std::size_t>(size())};
  }

  // These four share the memory. AnyArray describes them.
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they only narrow the result's type.
  [[nodiscard]] Self slice(int axis, std::int64_t start, std::int64_t stop,
                           std::int64_t step = 1) const {
    return Self(AnyArray::slice(axis, start, stop, step));
  }
  [[nodiscard]] Self reverse(int axis = 0) const { return Self(AnyArray::reverse(axis)); }
  [[nodiscard]] Self transpose(const Dims& axes = {}) const {
    return Self(AnyArray::transpose(axes));
  }
  [[nodiscard]] Self reshape(const Dims& shape) const { return Self(AnyArray::reshape(shape)); }

  /// A copy in C order on `device`.
  [[nodiscard]] Array<value_type> copy_to(Device device, const Stream& stream = {}) const {
    return Array<value_type>(AnyArray::copy_to(device, stream));
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  /// The elements in C order. It waits for them, and throws any fault of the call that made them.
  [[nodiscard]] std::vector<value_type> to_vector(const Stream& stream = {}) const {
    // std::vector<bool> has no array of bool to copy into.
    using Stored = std::conditional_t<std::is_same_v<value_type, bool>, std::uint8_t, value_type>;
    std::vector<Stored> values(static_cast<std::size_t>(size()));
    wrap(values.data(), type(), shape()).assign(*this, stream);
    if constexpr (std::is_same_v<Stored, value_type>) {
      return values;
    } else {
      return {values.begin(), values.end()};
    }
  }

  /// The only element. It waits as `to_vector` does.
  [[nodiscard]] value_type item(const Stream& stream = {}) const {
    require_one_element(*this);
    return to_vector(stream).front();
  }

 private:
  friend Self;
  explicit Typed(const AnyArray& array) : AnyArray(array) { require_type(array, dtype_of<T>); }
};

}  // namespace detail

/// An array that keeps its memory alive. Copies and rearrangements share that memory, and the last
/// one frees it. On a GPU, it orders its own reads, writes and release across streams.
template <Element T>
class Array : public detail::Typed<Array<T>, T> {
 public:
  /// No elements, on the host.
  Array() : Array(AnyArray::wrap(static_cast<void*>(nullptr), dtype_of<T>, {0})) {}
  /// Shares the memory. Throws Error if its elements are of another type.
  explicit Array(const AnyArray& array) : detail::Typed<Array, T>(array) {}

  /// It could not keep a view's memory alive. Use `copy_to`.
  template <Element U>
  explicit Array(const View<U>&) = delete;

  /// New memory in C order, not initialised.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  static Array empty(const Dims& shape, Device device = Device::cpu(), const Stream& stream = {}) {
    return Array(AnyArray::empty(dtype_of<T>, shape, device, stream));
  }
  /// New memory in C order, with `value` everywhere.
  static Array full(const Dims& shape, T value, Device device = Device::cpu(),
                    const Stream& stream = {}) {
    Array array = empty(shape, device, stream);
    Dims repeat = shape;
    for (std::int64_t& stride : repeat) stride = 0;
    array.assign(
        AnyArray::wrap(&value, dtype_of<T>, {}).copy_to(device, stream).restride(shape, repeat),
        stream);
    return array;
  }
};

/// Memory that someone else owns, on the host or a GPU. The owner keeps it alive until the work on
/// it is done, and orders its uses across streams. `View<const T>` cannot be an output.
template <Element T>
class View : public detail::Typed<View<T>, T> {
 public:
  /// `pointer` is a host or device pointer, or a thrust::device_ptr; vecc asks the driver which.
  /// Strides count elements, and without them the order is C's.
  template <class Pointer>
    requires std::convertible_to<decltype(detail::raw_pointer(std::declval<const Pointer&>())), T*>
  View(const Pointer& pointer, const Dims& shape, const std::optional<Dims>& strides = {})
      : View(detail::raw_pointer(pointer), shape, strides,
             Device::holding(detail::raw_pointer(pointer))) {}
  /// For memory that is known to be on `device`.
  View(T* data, const Dims& shape, const std::optional<Dims>& strides, Device device)
      : View(AnyArray::wrap(data, dtype_of<T>, shape, strides, device)) {}
  /// All of a container or a typed array.
  template <ArrayLike Container>
    requires std::convertible_to<detail::Pointee<Container>*, T*> &&
             (std::is_lvalue_reference_v<Container> ||
              std::ranges::enable_borrowed_range<Container> ||
              std::derived_from<Container, AnyArray>)
  View(Container&& container)  // NOLINT(bugprone-forwarding-reference-overload)
      : View(static_cast<const AnyArray&>(as_array(container))) {}
  /// Throws Error if its elements are of another type.
  explicit View(const AnyArray& array)
      : detail::Typed<View, T>(std::is_const_v<T> ? array.read_only() : array) {}
};

template <ArrayLike Container>
View(Container&&) -> View<detail::Pointee<Container>>;
template <Element T>
View(T*, const Dims&, const std::optional<Dims>& = {}) -> View<T>;

/// A copy on a GPU, where it stays. Without one, `Device::automatic()` is the CPU.
template <ArrayLike Container>
auto to_device(Container&& container, Device device = Device::automatic(),
               const Stream& stream = {}) {
  return View(container).copy_to(device, stream);
}

/// A copy on the host.
template <ArrayLike Container>
auto to_host(Container&& container, const Stream& stream = {}) {
  return View(container).copy_to(Device::cpu(), stream);
}

}  // namespace vecc
