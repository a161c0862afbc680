#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <vecc/device.hpp>
#include <vecc/dims.hpp>
#include <vecc/dtype.hpp>

namespace vecc {

namespace detail {
class Buffer;
}

/// A strided array whose element type is known at run time, on the host or a GPU.
/// Copies, slices and other rearrangements share the memory and keep it alive.
class AnyArray {
 public:
  /// An empty array of f32 on the host.
  AnyArray();
  AnyArray(const AnyArray&) = default;
  AnyArray& operator=(const AnyArray&) = default;
  /// A move leaves an array with no elements.
  AnyArray(AnyArray&& other) noexcept : device_(other.device_) { *this = std::move(other); }
  AnyArray& operator=(AnyArray&& other) noexcept;
  ~AnyArray() = default;

  /// New memory in C order, not initialised.
  static AnyArray empty(DType type, const Dims& shape, Device device = Device::cpu(),
                        const Stream& stream = {});
  /// Wraps memory that the caller owns. Strides count elements; without them the order is C's.
  /// `data` must be aligned to the element size. A pointer to const gives a read-only array.
  static AnyArray wrap(void* data, DType type, const Dims& shape,
                       const std::optional<Dims>& strides = {}, Device device = Device::cpu());
  static AnyArray wrap(const void* data, DType type, const Dims& shape,
                       const std::optional<Dims>& strides = {}, Device device = Device::cpu());

  [[nodiscard]] DType type() const { return type_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Dims& shape() const { return shape_; }
  /// In elements.
  [[nodiscard]] const Dims& strides() const { return strides_; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const;
  /// The address of the element whose indices are all zero.
  [[nodiscard]] void* address() const { return data_; }
  [[nodiscard]] bool writable() const { return writable_; }
  /// Whether the elements lie in C order without gaps.
  [[nodiscard]] bool contiguous() const;

  /// Positions `start`, `start + step`, ... before `stop` on one axis. As in Python, negative
  /// axes and positions count from the end, and positions are clipped. `step` is positive.
  [[nodiscard]] AnyArray slice(int axis, std::int64_t start, std::int64_t stop,
                               std::int64_t step = 1) const;
  [[nodiscard]] AnyArray reverse(int axis = 0) const;
  /// Axis i of the result is `axes[i]`. Without `axes`, their order is reversed.
  [[nodiscard]] AnyArray transpose(const Dims& axes = {}) const;
  /// The same elements in C order; one length may be -1. It never copies, so it throws Error
  /// where the strides do not allow the shape.
  [[nodiscard]] AnyArray reshape(const Dims& shape) const;

  /// The same elements, which cannot be written through the result.
  [[nodiscard]] AnyArray read_only() const;

  /// A copy in C order on `device`. A copy to the host waits for the data.
  [[nodiscard]] AnyArray copy_to(Device device, const Stream& stream = {}) const;
  /// Overwrites the elements with those of `source`, which has the same type and shape.
  void assign(const AnyArray& source, const Stream& stream = {}) const;

  /// The owner of the memory, or null for wrapped memory.
  [[nodiscard]] const std::shared_ptr<detail::Buffer>& buffer() const { return buffer_; }
  /// The same memory under another shape and strides, `offset` elements along. Not checked.
  [[nodiscard]] AnyArray restride(const Dims& shape, const Dims& strides,
                                  std::int64_t offset = 0) const;
  /// The same memory as another type of the same size. Not checked.
  [[nodiscard]] AnyArray retype(DType type) const;

 private:
  AnyArray(DType type, const Dims& shape, Device device);

  void* data_ = nullptr;
  std::shared_ptr<detail::Buffer> buffer_;
  Device device_;
  DType type_ = DType::f32;
  bool writable_ = true;
  Dims shape_;
  Dims strides_;
};

}  // namespace vecc
