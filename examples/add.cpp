// Adds two arrays of 32,000,000 numbers: on the GPU if there is one, and otherwise on the CPU.

#include <cstdio>
#include <vector>

#include <add_kernels.hpp>

int main() {
  constexpr int count = 32'000'000;
  std::vector<float> a(count);
  std::vector<float> b(count);
  for (int i = 0; i < count; ++i) {
    a[i] = static_cast<float>(i % 1000);
    b[i] = static_cast<float>(i) / 7;
  }

  // The arguments are on the host, so the result comes back to it.
  const vecc::Array<float> c = kernels::add(a, b);

  const std::span<float> sums = c.span();
  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += sums[i] != a[i] + b[i];
  std::printf("Added %zu pairs on %s: %d wrong\n", sums.size(),
              vecc::Device::automatic().name().c_str(), wrong);
  return wrong == 0 ? 0 : 1;
}
