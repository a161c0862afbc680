#include "runtime/cuda/context_mutex.hpp"

#include <utility>

#include "runtime/cuda/health.hpp"

namespace vecc::detail {

void ContextMutex::unlock_and_run_deferred() {
  const auto actions = std::exchange(deferred_, {});
  mutex_.unlock();
  for (const auto& action : actions) silently(action);
}

}  // namespace vecc::detail
