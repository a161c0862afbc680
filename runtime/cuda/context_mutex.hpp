#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace vecc::detail {

/// Guards a context's books. It is recursive, since destructors take it wherever they run. Nothing
/// may wait for the GPU under it: that would stop every thread from enqueueing.
class ContextMutex {
 public:
  void lock() {
    mutex_.lock();
    ++depth_;
  }

  void unlock() {
    if (--depth_ == 0 && !deferred_.empty()) return unlock_and_run_deferred();
    mutex_.unlock();
  }

  /// Runs clean-up that may wait, silently, as soon as this thread has let go of the lock.
  void after_unlock(std::function<void()> action) { deferred_.push_back(std::move(action)); }

  /// Makes a call without the lock, which the caller holds once. The books may change.
  template <class Call>
  auto without(const Call& call) {
    const auto relock = [](ContextMutex* mutex) { mutex->lock(); };
    unlock();
    const std::unique_ptr<ContextMutex, decltype(relock)> guard(this, relock);
    return call();
  }

 private:
  void unlock_and_run_deferred();

  std::recursive_mutex mutex_;
  int depth_ = 0;
  std::vector<std::function<void()>> deferred_;
};

}  // namespace vecc::detail
