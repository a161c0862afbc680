#pragma once

#include <algorithm>
#include <array>
#include <chrono>

namespace vecc::cli {

/// Wall time of one call: the median of five batches of about 20 ms, synchronised at both ends.
template <class Call, class Synchronize>
double seconds_per_call(const Call& call, const Synchronize& synchronize) {
  const auto time_batch = [&](int calls) {
    synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  call();  // The first call compiles and loads.
  const int calls = static_cast<int>(std::clamp(0.02 / time_batch(1), 1.0, 10'000.0));
  std::array<double, 5> times{};
  for (double& time : times) time = time_batch(calls);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace vecc::cli
