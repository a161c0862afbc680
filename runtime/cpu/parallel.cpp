#include "runtime/cpu/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <sched.h>
#include <unistd.h>

namespace vecc::detail {
namespace {

struct Loop {
  const std::function<void(std::int64_t)>* task = nullptr;
  std::int64_t count = 0;
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> finished = 0;

  void help() {
    for (std::int64_t index = next++; index < count; index = next++) {
      (*task)(index);
      if (++finished == count) finished.notify_all();
    }
  }
};

/// A forked child has none of its parent's threads, so each process makes its own pool. None is
/// destroyed, since globals may make calls at exit.
boost::asio::thread_pool& pool() {
  struct Pool {
    pid_t process = getpid();
    boost::asio::thread_pool threads{static_cast<std::size_t>(cpu_threads() - 1)};
  };
  static std::atomic<Pool*> current = nullptr;
  Pool* found = current;
  if (found == nullptr || found->process != getpid()) {
    auto made = std::make_unique<Pool>();
    if (current.compare_exchange_strong(found, made.get())) found = made.release();
  }
  return found->threads;
}

/// Waking a thread takes microseconds, so each wakes a share of the others.
void work_with_helpers(const std::shared_ptr<Loop>& loop, std::int64_t helpers) {
  for (; helpers > 0; helpers /= 2)
    boost::asio::post(pool(), [loop, own = (helpers - 1) / 2] { work_with_helpers(loop, own); });
  loop->help();
}

}  // namespace

int cpu_threads() {
  static const int count = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  }();
  return count;
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  if (count == 1) return task(0);
  // Shared, since a helper may only wake once the loop is over.
  const auto loop = std::make_shared<Loop>();
  loop->task = &task;
  loop->count = count;
  work_with_helpers(loop, std::min<std::int64_t>(count, cpu_threads()) - 1);
  for (std::int64_t seen = loop->finished; seen < count; seen = loop->finished) {
    loop->finished.wait(seen);
  }
}

}  // namespace vecc::detail
