// A slice is a run of a launch's tiles, so slicing changes no result. Where the work is known,
// slices are sized from a slow estimate, and nothing waits. Where it depends on the data, the
// kernel watches the clock, and the host waits to hear how far it got.

#include "runtime/cuda/launches.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "runtime/cuda/gpu_kernel.hpp"

namespace vecc::detail {
namespace {

constexpr double seconds_between_reports = 0.25;
/// The driver blocks once some 1,000 launches are waiting, and it would do so under our lock.
constexpr std::int64_t most_waiting_launches = 256;
constexpr std::int64_t fewest_offered_tiles = 1 << 16;
/// Keeps the tickets after it aligned.
constexpr std::size_t clock_room = 256;

/// Memory of the queue's for the length of one call.
class Loan {
 public:
  Loan(GpuQueue& queue, std::size_t bytes) : queue_(queue), block_(queue.allocate(bytes)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    queue_.context().clean_up([&] { queue_.recycle(block_); });
  }

  [[nodiscard]] CUdeviceptr address() const { return block_.address; }

 private:
  GpuQueue& queue_;
  Block block_;
};

class Launcher {
 public:
  explicit Launcher(const Launches& call)
      : call_(call),
        plan_(call.executable.plan),
        queue_(call.queue),
        driver_(queue_.context().driver),
        budget_(queue_.backend().launch_budget) {
    reports_ = call.portion.progress && !queue_.is_captured() &&
               (!has_known_work(call.executable.signature) ||
                seconds_for(plan_) > 4 * seconds_between_reports);
    if (reports_ && (budget_ == 0 || budget_ > seconds_between_reports))
      budget_ = seconds_between_reports;
    for (std::size_t i = 0; budget_ > 0 && i < plan_.launches.size(); ++i)
      resident_blocks_.push_back(kernel(i).resident_blocks(plan_.launches[i]));
  }

  CUresult run() {
    std::int64_t launches = 0;
    bool any_clocked = false;
    for (std::size_t i = 0; i < plan_.launches.size(); ++i) {
      const Launch& launch = plan_.launches[i];
      if (!includes(call_.portion, launch)) continue;
      any_clocked |= is_clocked(i);
      launches +=
          (call_.portion.end == 0 ? std::min(launch.ranges(), most_waiting_launches + 1) : 1) *
          divide_up(launch.tiles, slice_tiles(i));
    }
    pauses_ =
        !queue_.is_captured() && (reports_ || any_clocked || launches > most_waiting_launches);
    find_workspace();
    // A fault that is already there is another call's.
    heeds_faults_ =
        pauses_ && call_.fault.record != nullptr && succeeds(call_.wait()) && !has_faulted();

    bool goes_on = result_ == CUDA_SUCCESS;
    for (std::size_t i = 0; i < plan_.launches.size() && goes_on; ++i) {
      const Launch& launch = plan_.launches[i];
      if (!includes(call_.portion, launch)) continue;
      if (queue_.is_captured()) queue_.keep(call_.executable.kernels[i]);
      fill_parameters(call_.executable, launch, call_.bindings, workspace_, words_);
      goes_on = for_each_range(launch, call_.portion, words_, [&] {
        return clear_scratch(launch) && (is_clocked(i) ? run_by_clock(i) : run_in_slices(i)) &&
               !(heeds_faults_ && has_faulted());
      });
    }
    // The slices that did run have taken tickets, which the next call must find zero.
    if (result_ != CUDA_SUCCESS && plan_.tickets > 0)
      driver_.fill(workspace_.tickets, 0, plan_.tickets * sizeof(std::uint32_t), queue_.handle());
    return result_;
  }

 private:
  [[nodiscard]] const GpuKernel& kernel(std::size_t i) const {
    return static_cast<const GpuKernel&>(*call_.executable.kernels[i]);
  }

  /// The tiles that the device runs at once.
  [[nodiscard]] std::int64_t wave(std::size_t i) const {
    return std::int64_t{resident_blocks_[i]} * queue_.backend().properties.processors;
  }

  [[nodiscard]] bool is_clocked(std::size_t i) const {
    const Launch& launch = plan_.launches[i];
    return budget_ > 0 && launch.variant.clocked && !queue_.is_captured() && launch.tiles > wave(i);
  }

  [[nodiscard]] std::int64_t slice_tiles(std::size_t i) const {
    const Launch& launch = plan_.launches[i];
    const bool is_known = budget_ > 0 && has_known_work(call_.executable.signature);
    if (budget_ == 0 || (is_known && launch.seconds <= budget_)) return launch.most_tiles();
    std::int64_t tiles = wave(i);
    if (is_known) {
      const auto affordable =
          static_cast<std::int64_t>(static_cast<double>(launch.tiles) * budget_ / launch.seconds);
      const std::int64_t processors = queue_.backend().properties.processors;
      // Less than a wave wastes the device, so it takes an estimate that is far over.
      tiles = affordable >= tiles
                  ? affordable / tiles * tiles
                  : std::clamp(affordable * 4 / processors * processors, processors, tiles);
    }
    return std::min(divide_up(tiles, launch.cluster) * launch.cluster, launch.most_tiles());
  }

  /// While a call pauses, other threads may use the stream's own workspace. A portion's stream is
  /// its own, and its scratch must last until the next portion.
  void find_workspace() {
    if (!pauses_ || call_.portion.end != 0) {
      workspace_ = queue_.workspace(plan_);
    } else {
      workspace_.scratch = scratch_.emplace(queue_, plan_.scratch_bytes).address();
    }
    if (pauses_) {
      const std::size_t bytes = clock_room + (plan_.tickets * sizeof(std::uint32_t));
      workspace_.tickets = tickets_.emplace(queue_, bytes).address() + clock_room;
      driver_.check(driver_.fill(tickets_->address(), 0, bytes, queue_.handle()),
                    "clearing scratch memory");
    }
    workspace_.fault_lock = call_.fault.lock;
    workspace_.fault_record = reinterpret_cast<std::uint64_t>(call_.fault.record);
  }

  [[nodiscard]] bool has_faulted() const {
    return std::atomic_ref(call_.fault.record->site).load(std::memory_order_relaxed) != 0;
  }

  bool succeeds(CUresult result) {
    result_ = result;
    return result == CUDA_SUCCESS;
  }

  bool clear_scratch(const Launch& launch) {
    return launch.cleared == 0 || succeeds(driver_.fill(workspace_.scratch + launch.first_cleared,
                                                        0, launch.cleared, queue_.handle()));
  }

  bool run_in_slices(std::size_t i) {
    const Launch& launch = plan_.launches[i];
    const std::int64_t step = slice_tiles(i);
    for (std::int64_t first = 0; first < launch.tiles; first += step) {
      const std::int64_t end = std::min(first + step, launch.tiles);
      set_tiles(words_, first, end);
      if (!succeeds(kernel(i).launch(launch, words_, queue_))) return false;
      // A fault is likeliest in the first.
      const bool waits = pauses_ && (reports_ || enqueued_++ % most_waiting_launches == 0);
      if (waits && !succeeds(call_.wait())) return false;
      report(launch, end - first);
    }
    return true;
  }

  bool run_by_clock(std::size_t i) {
    const Launch& launch = plan_.launches[i];
    const auto microseconds = static_cast<std::uint64_t>(std::clamp(budget_ * 1e6, 1.0, 4e9));
    words_[static_cast<int>(Word::stage)] |= microseconds << 32;
    const CUdeviceptr clock = workspace_.tickets - sizeof(LaunchClock);
    // A block that finds the time up still takes a moment, so not many more are offered than ran.
    for (std::int64_t first = 0, taken = 0; first < launch.tiles; first += taken) {
      const std::int64_t offered = std::min(
          {std::max(2 * taken, fewest_offered_tiles), launch.most_tiles(), launch.tiles - first});
      set_tiles(words_, first, first + offered);
      if (!succeeds(driver_.fill(clock, 0, sizeof(LaunchClock), queue_.handle())) ||
          !succeeds(kernel(i).launch(launch, words_, queue_)))
        return false;
      std::uint64_t count = 0;
      // The driver blocks on pageable memory.
      const bool counted = succeeds(queue_.context().mutex.without([&] {
        return driver_.copy(reinterpret_cast<CUdeviceptr>(&count),
                            clock + offsetof(LaunchClock, tiles_taken), sizeof count,
                            queue_.handle());
      }));
      if (!counted || !succeeds(call_.wait())) return false;
      taken = std::min(static_cast<std::int64_t>(count), offered);
      report(launch, taken);
    }
    return true;
  }

  void report(const Launch& launch, std::int64_t tiles) {
    if (!reports_) return;
    done_ += share_of(plan_, launch, tiles);
    queue_.context().mutex.without([&] { call_.portion.progress(std::min(done_, 1.0)); });
  }

  const Launches& call_;
  const Plan& plan_;
  GpuQueue& queue_;
  const Driver& driver_;
  double budget_;
  std::vector<int> resident_blocks_;  // On a processor, for each launch. Only under a budget.
  bool reports_ = false;
  bool heeds_faults_ = false;
  bool pauses_ = false;  // It waits for the stream between launches.
  std::optional<Loan> scratch_;
  std::optional<Loan> tickets_;
  Workspace workspace_;
  ParameterWords words_;
  CUresult result_ = CUDA_SUCCESS;
  std::int64_t enqueued_ = 0;
  double done_ = 0;
};

}  // namespace

CUresult Launches::enqueue() const { return Launcher(*this).run(); }

}  // namespace vecc::detail
