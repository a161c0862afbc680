#include "tests/runtime/samples.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <ranges>

namespace vecc::testing {

AnyArray array_of(DType type, const Dims& shape, const Exacts& values) {
  AnyArray array = AnyArray::empty(type, shape);
  visit(type, [&]<class T>(std::type_identity<T>) {
    using Through = std::conditional_t<std::is_class_v<T>, double, T>;
    for (std::int64_t i = 0; i < array.size(); ++i) {
      static_cast<T*>(array.address())[i] = T(static_cast<Through>(values.at(i)));
    }
  });
  return array;
}

AnyArray array_of(DType type, const Exacts& values) {
  return array_of(type, {std::ssize(values)}, values);
}

AnyArray random_array(Random& random, DType type, const Dims& shape, double low, double high) {
  Exacts values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{}));
  std::uniform_real_distribution<double> uniform(low, high);
  for (Exact& value : values)
    value = is_float(type) ? uniform(random) : std::floor(uniform(random));
  return array_of(type, shape, values);
}

Exacts values_of(const AnyArray& array, const Dims& shape) {
  if (array.device().is_gpu()) return values_of(array.copy_to(Device::cpu()), shape);
  Exacts values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{}));
  const std::int64_t missing = std::ssize(shape) - array.rank();
  visit(array.type(), [&]<class T>(std::type_identity<T>) {
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      std::int64_t offset = 0;
      std::int64_t rest = i;
      for (int axis = array.rank(); axis-- > 0; rest /= shape[axis + missing]) {
        if (array.shape()[axis] != 1)
          offset += rest % shape[axis + missing] * array.strides()[axis];
      }
      values[i] = static_cast<const T*>(array.address())[offset];
    }
  });
  return values;
}

Exacts values_of(const AnyArray& array) { return values_of(array, array.shape()); }

::testing::AssertionResult near(const Exacts& got, const Exacts& want, Exact relative,
                                Exact absolute) {
  if (got.size() != want.size()) {
    return ::testing::AssertionFailure() << got.size() << " values, not " << want.size();
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]))) continue;
    if (std::isfinite(want[i]) &&
        std::abs(got[i] - want[i]) <= absolute + (relative * std::abs(want[i])))
      continue;
    return ::testing::AssertionFailure()
           << "value " << i << " of " << got.size() << " is " << got[i] << ", not " << want[i];
  }
  return ::testing::AssertionSuccess();
}

Layout random_layout(Random& random, const Dims& shape) {
  const auto sometimes = [&](int one_in) { return random() % one_in == 0; };
  const bool irregular = sometimes(2);
  std::vector<int> order(shape.size());
  std::ranges::iota(order | std::views::reverse, 0);
  if (sometimes(3)) std::ranges::shuffle(order, random);

  Layout layout{shape, shape, sometimes(4) ? pick<std::int64_t>(random, {1, 2, 3, 5}) : 0};
  const std::int64_t before = layout.offset;
  std::int64_t step = 1;
  for (const int axis : order) {
    if (irregular && sometimes(5)) step *= 2;
    layout.strides[axis] = step;
    if (irregular && sometimes(4) && shape[axis] > 0) {
      layout.strides[axis] = -step;
      layout.offset += (shape[axis] - 1) * step;
    }
    step *= std::max<std::int64_t>(shape[axis], 1) +
            (irregular && sometimes(3) ? pick(random, {1, 4, 16}) : 0);
  }
  layout.block_size = before + step + 19;
  return layout;
}

}  // namespace vecc::testing
