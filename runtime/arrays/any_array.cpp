#include <algorithm>
#include <bitset>

#include <vecc/array.hpp>
#include <vecc/error.hpp>

#include "runtime/arrays/layout.hpp"
#include "runtime/arrays/transfer.hpp"
#include "runtime/devices/backend.hpp"
#include "runtime/interface/text.hpp"

namespace vecc {

AnyArray::AnyArray() : AnyArray(DType::f32, {0}, Device::cpu()) {}

AnyArray::AnyArray(DType type, const Dims& shape, Device device)
    : device_(device), type_(type), shape_(shape) {
  detail::element_count(shape);
  strides_ = detail::c_strides(shape);
}

AnyArray& AnyArray::operator=(AnyArray&& other) noexcept {
  if (this == &other) return *this;
  buffer_ = std::move(other.buffer_);
  data_ = std::exchange(other.data_, nullptr);
  device_ = other.device_;
  type_ = other.type_;
  writable_ = other.writable_;
  shape_ = std::exchange(other.shape_, Dims{0});
  strides_ = std::exchange(other.strides_, Dims{1});
  return *this;
}

AnyArray AnyArray::empty(DType type, const Dims& shape, Device device, const Stream& stream) {
  AnyArray array(type, shape, device);
  array.buffer_ = device.backend().allocate(array.size() * size_of(type), stream);
  array.data_ = array.buffer_->address;
  return array;
}

AnyArray AnyArray::wrap(void* data, DType type, const Dims& shape,
                        const std::optional<Dims>& strides, Device device) {
  AnyArray array(type, shape, device);
  array.data_ = data;
  if (data == nullptr && array.size() > 0) throw Error("an array with elements has a null address");
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(type) != 0) {
    throw Error(formatted("the address {} is not aligned for {}", data, name_of(type)));
  }
  if (!strides) return array;
  if (strides->size() != shape.size()) {
    throw Error(formatted("the strides {} do not match the shape {}", to_string(*strides),
                          to_string(shape)));
  }
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (shape[axis] <= 1) continue;  // Its stride is never used, and producers put anything there.
    const std::int64_t most = (std::int64_t{1} << 54) / shape[axis];
    if ((*strides)[axis] > most || (*strides)[axis] < -most) {
      throw Error(formatted("the strides {} reach beyond any memory", to_string(*strides)));
    }
    array.strides_[axis] = (*strides)[axis];
  }
  return array;
}

AnyArray AnyArray::wrap(const void* data, DType type, const Dims& shape,
                        const std::optional<Dims>& strides, Device device) {
  return wrap(const_cast<void*>(data), type, shape, strides, device).read_only();
}

AnyArray AnyArray::read_only() const {
  AnyArray view = *this;
  view.writable_ = false;
  return view;
}

std::int64_t AnyArray::size() const {
  std::int64_t count = 1;
  for (const std::int64_t length : shape_) count *= length;
  return count;
}

bool AnyArray::contiguous() const {
  std::int64_t expected = 1;
  for (int axis = rank(); axis-- > 0;) {
    if (shape_[axis] != 1 && strides_[axis] != expected) return size() == 0;
    expected *= shape_[axis];
  }
  return true;
}

AnyArray AnyArray::restride(const Dims& shape, const Dims& strides, std::int64_t offset) const {
  AnyArray view = *this;
  view.shape_ = shape;
  view.strides_ = strides;
  if (view.size() > 0) view.data_ = static_cast<char*>(data_) + (offset * size_of(type_));
  return view;
}

AnyArray AnyArray::retype(DType type) const {
  AnyArray view = *this;
  view.type_ = type;
  return view;
}

AnyArray AnyArray::slice(int axis, std::int64_t start, std::int64_t stop, std::int64_t step) const {
  axis = detail::checked_axis(axis, rank());
  if (step <= 0) throw Error("a slice's step must be positive; use reverse() to go backwards");
  const std::int64_t length = shape_[axis];
  const auto clipped = [&](std::int64_t position) {
    return std::clamp<std::int64_t>(position < 0 ? position + length : position, 0, length);
  };
  Dims shape = shape_;
  Dims strides = strides_;
  shape[axis] = detail::divide_up(std::max<std::int64_t>(clipped(stop) - clipped(start), 0), step);
  if (shape[axis] > 1) strides[axis] *= step;
  return restride(shape, strides, clipped(start) * strides_[axis]);
}

AnyArray AnyArray::reverse(int axis) const {
  axis = detail::checked_axis(axis, rank());
  Dims strides = strides_;
  strides[axis] = -strides[axis];
  return restride(shape_, strides, (shape_[axis] - 1) * strides_[axis]);
}

AnyArray AnyArray::transpose(const Dims& axes) const {
  Dims order;
  std::bitset<max_rank> seen;
  for (int i = 0; i < (axes.empty() ? rank() : std::ssize(axes)); ++i) {
    order.push_back(axes.empty() ? rank() - 1 - i : detail::checked_axis(axes[i], rank()));
    seen.set(order[i]);
  }
  if (order.size() != shape_.size() || seen.count() != shape_.size()) {
    throw Error(formatted("{} is not an order of the {} axes", to_string(axes), rank()));
  }
  return restride(detail::permuted(shape_, order), detail::permuted(strides_, order));
}

AnyArray AnyArray::reshape(const Dims& shape) const {
  Dims wanted = shape;
  if (auto* unknown = std::ranges::find(wanted, -1); unknown != wanted.end()) {
    *unknown = 1;
    const std::int64_t known = detail::element_count(wanted);
    *unknown = known == 0 ? 0 : size() / known;
  }
  if (detail::element_count(wanted) != size()) {
    throw Error(formatted("an array of shape {} cannot take the shape {}", to_string(shape_),
                          to_string(shape)));
  }
  const auto strides = detail::reshaped_strides(shape_, strides_, wanted);
  if (!strides) {
    throw Error(
        formatted("an array of shape {} and strides {} cannot take the shape {} in "
                  "place; copy it first",
                  to_string(shape_), to_string(strides_), to_string(shape)));
  }
  return restride(wanted, *strides);
}

AnyArray AnyArray::copy_to(Device device, const Stream& stream) const {
  AnyArray copy = empty(type_, shape_, device, stream);
  detail::transfer(copy, *this, stream);
  return copy;
}

void AnyArray::assign(const AnyArray& source, const Stream& stream) const {
  if (!writable_) throw Error("the array is read-only");
  if (source.type_ != type_ || source.shape_ != shape_) {
    throw Error(formatted("a {} array of shape {} cannot be assigned to a {} array of shape {}",
                          name_of(source.type_), to_string(source.shape_), name_of(type_),
                          to_string(shape_)));
  }
  detail::transfer(*this, source, stream);
}

void detail::require_type(const AnyArray& array, DType type) {
  if (array.type() == type) return;
  throw Error(formatted("the array holds {}, not {}", name_of(array.type()), name_of(type)));
}

void detail::require_one_element(const AnyArray& array) {
  if (array.size() == 1) return;
  throw Error(
      formatted("item() needs an array of one element, not of shape {}", to_string(array.shape())));
}

void detail::require_contiguous_on_host(const AnyArray& array) {
  if (!array.device().is_gpu() && array.contiguous()) return;
  throw Error("span() needs a contiguous array on the host; use to_vector() or vecc::to_host()");
}

}  // namespace vecc
