#include "runtime/cuda/health.hpp"

#include <algorithm>
#include <array>

#include "runtime/devices/faults.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

/// Few enough to search at each launch, and to read in a message.
constexpr std::size_t most_suspects = 32;

/// Numbers, since older headers lack some of the names.
constexpr std::array sticky_errors{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};

thread_local int unheard = 0;

}  // namespace

Unheard::Unheard() { ++unheard; }
Unheard::~Unheard() { --unheard; }

void Health::launching(std::uint64_t queue, const std::string& function) {
  const std::scoped_lock lock(mutex_);
  const Point point{queue, ++launches_};
  for (Suspect& suspect : suspects_) {
    if (suspect.latest.queue != queue || suspect.function != function) continue;
    suspect.latest = point;
    return;
  }
  if (suspects_.size() == most_suspects) {
    const auto oldest = std::ranges::min_element(
        suspects_, {}, [](const Suspect& suspect) { return suspect.latest.launches; });
    latest_forgotten_ = oldest->latest.launches;
    suspects_.erase(oldest);
  }
  suspects_.push_back({point, function});
}

void Health::reached(Point point) {
  const std::scoped_lock lock(mutex_);
  const bool all = point.queue == every_queue;
  std::erase_if(suspects_, [&](const Suspect& suspect) {
    return (all || suspect.latest.queue == point.queue) &&
           suspect.latest.launches <= point.launches;
  });
  if (all && latest_forgotten_ <= point.launches) latest_forgotten_ = 0;
}

void Health::refuse() const {
  throw AlreadyReported(formatted(
      "{} is unusable after the {} reported earlier; restart the process", device_, cause_));
}

std::string Health::blame() const {
  std::vector<std::string_view> functions;
  for (const Suspect& suspect : suspects_) {
    if (!std::ranges::contains(functions, suspect.function))
      functions.emplace_back(suspect.function);
  }
  if (functions.empty()) return "nothing, so look at graphs and at other CUDA code in the process";
  return formatted("'{}'{}", joined(functions, "', '"),
                   latest_forgotten_ == 0 ? "" : " and perhaps others before them");
}

void Health::report_if_sticky(CUresult result, const std::string& name,
                              const std::string& message) {
  if (unheard > 0 || !std::ranges::contains(sticky_errors, static_cast<int>(result))) return;
  const std::scoped_lock lock(mutex_);
  require_usable();
  cause_ = name;
  ruined_.store(true, std::memory_order_release);
  throw Error(formatted(
      "{}. The arrays on {} are lost, and the process must restart to use it again. The cause may "
      "be earlier work: since the last good synchronisation, vecc launched {}{}",
      message, device_, blame(),
      result == CUDA_ERROR_LAUNCH_TIMEOUT
          ? ". To keep launches under the watchdog's limit, give Device::set_launch_budget a "
            "shorter time"
          : ""));
}

}  // namespace vecc::detail
