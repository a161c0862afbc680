#include "tools/bench/random_array.hpp"

#include <algorithm>
#include <cstring>
#include <numbers>
#include <random>

#include "runtime/arrays/layout.hpp"
#include "runtime/devices/backend.hpp"
#include "tools/bench/row_lengths.hpp"

namespace vecc::bench {
namespace {

AnyArray flat_part(const AnyArray& array, std::int64_t start, std::int64_t count) {
  return array.restride({count}, {1}, start);
}

/// No simple fraction, which would often be the start of a row.
std::int64_t peak_position(std::int64_t size) {
  return static_cast<std::int64_t>(static_cast<double>(size) / std::numbers::phi);
}

AnyArray empty_array(DType type, const Dims& shape, Place place) {
  if (place.memory == Place::Memory::device) return AnyArray::empty(type, shape, place.device);
  const std::int64_t bytes = detail::element_count(shape) * size_of(type);
  if (place.memory == Place::Memory::pageable || !place.device.is_gpu() || bytes == 0) {
    return AnyArray::empty(type, shape);
  }
  // Wrapped memory has no owner. Only --function asks for this, and it makes one call.
  static std::vector<std::shared_ptr<detail::Buffer>> kept;
  kept.push_back(place.device.backend().allocate_pinned(bytes));
  return AnyArray::wrap(kept.back()->address, type, shape);
}

/// Uploads the pattern once, and doubles it on the device until the array is full.
void fill_repeating(const AnyArray& array, const AnyArray& pattern) {
  std::int64_t filled = std::min(array.size(), pattern.size());
  flat_part(array, 0, filled).assign(flat_part(pattern, 0, filled));
  for (; filled < array.size(); filled *= 2) {
    const std::int64_t count = std::min(filled, array.size() - filled);
    flat_part(array, filled, count).assign(flat_part(array, 0, count));
  }
  array.device().synchronize();
}

}  // namespace

Rows::Rows(const std::string& law, std::int64_t total) : offsets_(RowLengths(law).offsets(total)) {}

std::int64_t Rows::row_at(std::int64_t position) const {
  return std::ranges::upper_bound(offsets_, position) - offsets_.begin() - 1;
}

std::int64_t Rows::longest() const {
  std::int64_t best = 0;
  for (std::int64_t row = 1; row < count(); ++row) {
    if (length(row) > length(best)) best = row;
  }
  return best;
}

AnyArray Rows::offsets_on(Device device) const {
  AnyArray copy = AnyArray::wrap(offsets_.data(), DType::i64, {count() + 1}).copy_to(device);
  device.synchronize();
  return copy;
}

RandomArray::RandomArray(DType type, const Dims& shape, Range range, unsigned seed, Place place)
    : array_(empty_array(type, shape, place)), peak_(peak_position(array_.size())) {
  const AnyArray host = AnyArray::empty(type, {period + 1});
  std::mt19937 generator(seed);
  const double span = range.high - range.low;
  visit(type, [&]<class T>(std::type_identity<T>) {
    T* elements = static_cast<T*>(host.address());
    std::generate_n(elements, period, [&] {
      return static_cast<T>(range.low + span * 0x1p-32 * static_cast<double>(generator()));
    });
    elements[period] = static_cast<T>(range.high + span / 4);
  });
  values_ = fetch(host, 0, host.size());
  if (array_.size() == 0) return;
  fill_repeating(array_, flat_part(host, 0, period));
  flat_part(array_, peak_, 1).assign(flat_part(host, period, 1));
  array_.device().synchronize();
}

AnyArray poisoned_array(DType type, const Dims& shape, Place place) {
  const AnyArray pattern = AnyArray::empty(type, {1 << 16});
  std::memset(pattern.address(), 0xff, pattern.size() * size_of(type));
  AnyArray array = empty_array(type, shape, place);
  fill_repeating(array, pattern);
  return array;
}

std::vector<double> fetch(const AnyArray& array, std::int64_t start, std::int64_t count) {
  const AnyArray host = flat_part(array, start, count).copy_to(Device::cpu());
  return visit(host.type(), [&]<class T>(std::type_identity<T>) {
    const T* elements = static_cast<const T*>(host.address());
    return std::vector<double>(elements, elements + count);
  });
}

}  // namespace vecc::bench
