#pragma once

#include <cstdint>
#include <functional>

namespace vecc::detail {

/// The processors that this process may run on.
int cpu_threads();

/// Runs `task(0)` to `task(count - 1)`, which must not throw, on the caller and a pool of threads.
/// A single task starts no thread.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task);

}  // namespace vecc::detail
