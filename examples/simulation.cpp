// A network that recalls a stored pattern from a damaged copy. The weights are uploaded once, each
// step is two calls that allocate nothing, and only the final state comes back.

#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include <simulation_kernels.hpp>

int main() {
  constexpr int neurons = 1000;
  constexpr float gain = 2;
  constexpr double settled_rate = 0.957504;  // Solves r = tanh(gain * r).

  std::mt19937 random(1);
  std::vector<float> pattern(neurons);
  for (float& bit : pattern) bit = random() % 2 == 0 ? 1 : -1;
  std::vector<float> connections;
  for (const float to : pattern) {
    for (const float from : pattern) connections.push_back(gain * to * from / neurons);
  }
  std::vector<float> damaged = pattern;
  for (int i = 0; i < neurons; i += 3) damaged[i] = -damaged[i];

  const vecc::Array<float> weights = vecc::to_device(connections).reshape({neurons, neurons});
  const vecc::Array<float> rates = vecc::to_device(damaged);
  const auto input = vecc::Array<float>::empty({neurons}, rates.device());
  for (int step = 0; step < 200; ++step) {
    kernels::drive(weights, rates, {.out = input});
    kernels::relax(rates, input, 0.1F, {.out = rates});
  }
  const std::vector<float> recalled = rates.to_vector();

  int right = 0;
  for (int i = 0; i < neurons; ++i) {
    right += std::abs(recalled[i] - settled_rate * pattern[i]) < 1e-4;
  }
  std::printf("Recalled %d of %d bits on %s\n", right, neurons, rates.device().name().c_str());
  return right == neurons ? 0 : 1;
}
