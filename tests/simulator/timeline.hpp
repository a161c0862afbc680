#pragma once

// The order in which simulated streams do their work: the least helpful one that CUDA allows.

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace vecc::simulator {

struct Lane;

/// The moment when a lane has done this many tasks.
struct Point {
  std::shared_ptr<Lane> lane;
  std::uint64_t tasks = 0;

  [[nodiscard]] bool is_reached() const;
};

struct Task {
  std::function<void()> work{};
  /// It runs as soon as it may, as a free does at worst. Other tasks run as late as they may.
  bool eager = false;
  std::vector<Point> after{};
};

/// The tasks of one stream.
struct Lane {
  std::deque<Task> waiting;
  std::uint64_t done = 0;
};

Point end_of(const std::shared_ptr<Lane>& lane);

class Timeline {
 public:
  void add(const std::shared_ptr<Lane>& lane, Task task);
  /// Runs what must precede the point, and nothing else but eager tasks.
  void reach(const Point& point);

 private:
  void run_eager_tasks();

  std::vector<std::shared_ptr<Lane>> busy_;
};

}  // namespace vecc::simulator
