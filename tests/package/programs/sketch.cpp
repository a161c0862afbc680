// The first program of docs/cpp.md, with checks after it.

#include <kernels.hpp>
#include <vecc/jit.hpp>

#include "expect.hpp"

int main() {
  const vecc::Stream stream(vecc::Device::automatic());

  // NOLINTBEGIN(readability-isolate-declaration)
  std::vector<float> a(32'000'000, 1), b(32'000'000, 2);
  vecc::Array<float> c = kernels::add(a, b);  // host in, host out
  vecc::Array<float> x = vecc::to_device(a);  // stays on the device
  auto [mean, var, lo, hi] = kernels::stats(x.reshape({-1, 8}), {.axis = 0});
  kernels::add(x, 1.0f, {.out = x, .stream = stream});  // in place, on your stream
  std::vector<float> back = x.to_vector();

  vecc::Module built = vecc::load("kernels.ptx");
  vecc::Module fresh = vecc::compile("fn twice(x: f32) -> f32 = 2 * x;");
  vecc::Array<float> y = fresh["twice"](x);
  // NOLINTEND(readability-isolate-declaration)

  const auto all = [](std::size_t count, float value) { return std::vector<float>(count, value); };
  expect(!c.device().is_gpu() && c.to_vector() == all(a.size(), 3));
  expect(mean.to_vector() == all(8, 1) && var.to_vector() == all(8, 0));
  expect(lo.to_vector() == all(8, 1) && hi.to_vector() == all(8, 1));
  expect(back == all(a.size(), 2));
  expect(built.functions().size() == 2 && built["stats"].name() == "stats");
  expect(y.device() == x.device() && y.to_vector() == all(a.size(), 4));
}
