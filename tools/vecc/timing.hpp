#pragma once

#include <algorithm>
#include <chrono>
#include <limits>
#include <vector>

namespace vecc::cli {

/// How long to spend on a timing.
struct Pace {
  int batches = 5;
  double batch_seconds = 0.02;
  /// One call that takes longer than this stands for all the batches.
  double slow_seconds = std::numeric_limits<double>::infinity();
};

/// Wall time of one call: the median of batches that are synchronised at both ends.
template <class Call, class Synchronize>
double seconds_per_call(const Call& call, const Synchronize& synchronize, const Pace& pace = {}) {
  const auto time_batch = [&](int calls) {
    synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  call();  // The first call compiles and loads.
  const double single = time_batch(1);
  if (single > pace.slow_seconds) return single;
  const int calls = static_cast<int>(std::clamp(pace.batch_seconds / single, 1.0, 10'000.0));
  std::vector<double> times(pace.batches);
  for (double& time : times) time = time_batch(calls);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace vecc::cli
