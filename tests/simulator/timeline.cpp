#include "tests/simulator/timeline.hpp"

#include <algorithm>

namespace vecc::simulator {
namespace {

void run_first(Lane& lane) {
  const Task task = std::move(lane.waiting.front());
  lane.waiting.pop_front();
  if (task.work) task.work();
  ++lane.done;
}

const Point* first_obstacle(const Lane& lane) {
  const std::vector<Point>& after = lane.waiting.front().after;
  const auto found = std::ranges::find_if_not(after, &Point::is_reached);
  return found == after.end() ? nullptr : &*found;
}

}  // namespace

bool Point::is_reached() const { return lane == nullptr || lane->done >= tasks; }

Point end_of(const std::shared_ptr<Lane>& lane) {
  return {lane, lane->done + lane->waiting.size()};
}

void Timeline::add(const std::shared_ptr<Lane>& lane, Task task) {
  if (!std::ranges::contains(busy_, lane)) busy_.push_back(lane);
  lane->waiting.push_back(std::move(task));
  run_eager_tasks();
}

void Timeline::reach(const Point& point) {
  while (!point.is_reached()) {
    if (const Point* obstacle = first_obstacle(*point.lane)) {
      reach(Point(*obstacle));  // A copy, since its task may run meanwhile.
    } else {
      run_first(*point.lane);
      run_eager_tasks();
    }
  }
}

void Timeline::run_eager_tasks() {
  for (bool again = true; again;) {
    again = false;
    for (const auto& lane : busy_) {
      while (!lane->waiting.empty() && lane->waiting.front().eager && !first_obstacle(*lane)) {
        run_first(*lane);
        again = true;
      }
    }
  }
  std::erase_if(busy_, [](const auto& lane) { return lane->waiting.empty(); });
}

}  // namespace vecc::simulator
