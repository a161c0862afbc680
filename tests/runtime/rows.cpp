#include "tests/runtime/rows.hpp"

#include <cmath>
#include <numeric>

namespace vecc::testing {

Exact total(Row row) { return std::accumulate(row.begin(), row.end(), Exact{0}); }

OnRows::Subject OnRows::softmax() {
  return {compile("fn f(x: f32[n]) -> f32[n] { let e = exp(x - max(x)); e / sum(e) }")["f"],
          DType::f32,
          [](Row row, auto& want) {
            Exacts powers;
            for (const Exact x : row) powers.push_back(std::exp(x));
            const Exact sum = total(powers);
            for (const Exact power : powers) want[0].push_back(power / sum);
          },
          4e-6};
}

std::vector<AnyArray> OnRows::call_poisoned(const Function& function,
                                            const std::vector<Argument>& arguments,
                                            Options options) {
  Random random(1);
  options.device = device();
  for (const auto& result : function.explain(arguments, options).results)
    options.out.push_back(
        random_array(random, result.type, result.shape, 100, 120).copy_to(device()));
  return function.call(arguments, options);
}

void OnRows::check(const Subject& subject, Random& random, const Layout& layout, int axis) {
  SCOPED_TRACE(to_string(layout.shape) + to_string(layout.strides) + "+" +
               std::to_string(layout.offset) + " axis " + std::to_string(axis));
  const AnyArray block =
      random_array(random, subject.type, {layout.block_size}, subject.low, subject.high);
  const std::vector<AnyArray> outputs =
      call_poisoned(subject.function, {layout.in(block.copy_to(device()))}, {.axis = axis});

  Dims order;
  std::int64_t rows = 1;
  for (int i = 0; i < std::ssize(layout.shape); ++i) {
    if (i == axis) continue;
    order.push_back(i);
    rows *= layout.shape[i];
  }
  order.push_back(axis);
  const Exacts values = values_of(layout.in(block).transpose(order));
  std::vector<Exacts> want(outputs.size());
  const std::int64_t n = layout.shape[axis];
  for (std::int64_t row = 0; row < rows; ++row)
    subject.reference(Row(values).subspan(row * n, n), want);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const AnyArray got = outputs[i].copy_to(Device::cpu());
    const bool is_row = got.rank() == std::ssize(order);
    EXPECT_TRUE(near(values_of(is_row ? got.transpose(order) : got), want[i], subject.tolerance))
        << "result " << i;
  }
}

void OnRows::check_shapes(const Subject& subject) {
  Random random(7);
  const auto dense = [&](const Dims& shape, int axis) {
    const AnyArray model = AnyArray::empty(DType::u8, shape);
    check(subject, random, {shape, model.strides(), 0, model.size()}, axis);
  };
  for (const std::int64_t n : {0, 1, 31, 32, 33, 1024, 4095, 4097, 100'003}) dense({n}, 0);
  for (const std::int64_t n : {0, 3, 37, 64, 260, 1001}) {
    dense({67, n}, 1);
    dense({n, 67}, 0);
  }
  for (const std::int64_t n : {1, 10, 32}) dense({20'000 / n, n}, 1);
  dense({17, 20'001}, 1);
  dense({18, 33'000}, 1);
  dense({70, 2051}, 1);
  dense({9000, 130}, 0);
  dense({0, 5}, 1);
  dense({3, 30'000}, 1);
  dense({30'001, 3}, 0);
  dense({700, 132}, 0);
  dense({5, 300, 12}, 1);
  dense({3, 201, 50}, 1);
  dense({1100, 1032}, 0);
  for (int round = 0; round < 8; ++round) {
    const Dims shape{pick(random, {1, 3, 20}), pick(random, {2, 40, 333}),
                     pick(random, {1, 8, 21})};
    const Layout layout = random_layout(random, shape);
    check(subject, random, layout, pick(random, {0, 1, 1, 2}));
  }
}

}  // namespace vecc::testing
