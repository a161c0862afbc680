#pragma once

// Sticky errors, after which the driver fails every call until the process ends.

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include <cuda.h>

namespace vecc::detail {

/// Whether a GPU still works, and which functions could be to blame if it stops. Any thread may
/// use it.
class Health {
 public:
  /// Stands for the launches so far on one queue, or with `every_queue` on all of them.
  struct Point {
    std::uint64_t queue;
    std::uint64_t launches;
  };
  static constexpr std::uint64_t every_queue = 0;

  /// It refers to the name, which must last.
  explicit Health(const std::string& device) : device_(device) {}

  void launching(std::uint64_t queue, const std::string& function);
  [[nodiscard]] Point now(std::uint64_t queue) const { return {queue, launches_}; }
  /// Clears the launches up to `point` of blame, after a good synchronisation.
  void reached(Point point);

  /// Throws a short Error once a sticky one has been reported.
  void require_usable() const {
    if (ruined_.load(std::memory_order_acquire)) refuse();
  }
  /// If `result` is sticky, throws Error: the first time with `message` and all else that is known.
  void report_if_sticky(CUresult result, const std::string& name, const std::string& message);

 private:
  struct Suspect {
    Point latest;
    std::string function;
  };

  [[noreturn]] void refuse() const;
  [[nodiscard]] std::string blame() const;

  const std::string& device_;
  std::atomic<bool> ruined_ = false;
  std::string cause_;

  std::mutex mutex_;
  std::atomic<std::uint64_t> launches_ = 0;
  std::vector<Suspect> suspects_;
  std::uint64_t latest_forgotten_ = 0;
};

/// While one exists, errors on this thread reach nobody, so they do not use up the one report.
struct Unheard {
  Unheard();
  Unheard(const Unheard&) = delete;
  Unheard& operator=(const Unheard&) = delete;
  ~Unheard();
};

/// Runs clean-up, which has nobody to tell of a failure. Returns whether it succeeded.
template <class Action>
bool silently(const Action& action) noexcept {
  const Unheard unheard;
  try {
    action();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace vecc::detail
