#include "runtime/streaming/pipeline.hpp"

#include <array>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include <vecc/error.hpp>

#include "runtime/cpu/parallel.hpp"
#include "runtime/cuda/health.hpp"
#include "runtime/devices/faults.hpp"

namespace vecc::detail {
namespace {

/// One is filled while the other is under way.
constexpr int lanes_per_thread = 2;
constexpr std::int64_t window_alignment = 256;

/// Pinning memory takes longer than sending it, so lanes are kept for later calls.
class SpareLanes {
 public:
  static SpareLanes& all() {
    static auto* const instance = new SpareLanes;  // The driver may be gone at exit.
    return *instance;
  }

  Lane::Parts take(Backend& backend) {
    const std::int64_t bytes = backend.tuning.chunk_bytes + (max_operands * window_alignment);
    {
      const std::scoped_lock lock(mutex_);
      const auto found = spare_.find({&backend, bytes});
      if (found != spare_.end()) return std::move(spare_.extract(found).mapped());
    }
    return {Stream(Device(backend)), backend.allocate_pinned(bytes), bytes};
  }

  void keep(Backend& backend, Lane::Parts& parts) {
    const std::scoped_lock lock(mutex_);
    const std::pair key(&backend, parts.bytes);
    if (std::cmp_less_equal(spare_.count(key), most_lanes(backend)))
      spare_.emplace(key, std::move(parts));
  }

 private:
  std::mutex mutex_;
  std::multimap<std::pair<Backend*, std::int64_t>, Lane::Parts> spare_;
};

/// What the threads of one run share.
class Crew {
 public:
  explicit Crew(const Pipeline& pipeline) : pipeline_(pipeline) {}

  void run() {
    parallel_for(std::min(divide_up(pipeline_.lanes, lanes_per_thread), pipeline_.tasks),
                 [this](std::int64_t worker) {
                   // Outside the `try`, so that the others hear of an error before these wait for
                   // their streams.
                   std::array<std::optional<Lane>, lanes_per_thread> lanes;
                   try {
                     work(static_cast<int>(worker) * lanes_per_thread, lanes);
                   } catch (const AlreadyReported&) {
                     stop(true);
                   } catch (...) {
                     stop(false);
                   }
                 });
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void work(int first_lane, std::span<std::optional<Lane>> lanes) {
    const int count = std::min(lanes_per_thread, pipeline_.lanes - first_lane);
    // A lane is free before a task is taken, so that the task does not hold up those after it.
    int turn = 0;
    for (; has_tasks(); turn = (turn + 1) % count) {
      std::optional<Lane>& lane = lanes[turn];
      lane ? lane->finish() : void(lane.emplace(pipeline_.backend, first_lane + turn));
      const std::int64_t task = next_++;
      if (task >= pipeline_.tasks) break;
      const std::function<void()> enqueue = pipeline_.prepare(task, *lane);
      if (!await_turn(task)) return;
      if (pipeline_.progress) {
        lane->pulse = [this, task](double) {
          report(task);
          const std::scoped_lock lock(mutex_);
          if (error_) std::rethrow_exception(error_);
        };
      }
      lane->send();
      enqueue();
      pass_turn();
      report(task);
    }
    // The oldest first, since its results are back first.
    for (int i = 0; i < count; ++i) {
      if (std::optional<Lane>& lane = lanes[(turn + i) % count]) lane->finish();
    }
  }

  void report(std::int64_t task) const {
    if (pipeline_.progress && std::this_thread::get_id() == caller_)
      pipeline_.progress(static_cast<double>(task) / static_cast<double>(pipeline_.tasks));
  }

  /// Keeps the current exception if it is the first that says something new.
  void stop(bool is_reminder) {
    const std::scoped_lock lock(mutex_);
    if (!error_ || (error_is_reminder_ && !is_reminder)) {
      error_ = std::current_exception();
      error_is_reminder_ = is_reminder;
    }
    changed_.notify_all();
  }

  bool has_tasks() {
    const std::scoped_lock lock(mutex_);
    return !error_ && next_ < pipeline_.tasks;
  }

  bool await_turn(std::int64_t task) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return error_ || !pipeline_.in_order || enqueued_ == task; });
    return !error_;
  }

  void pass_turn() {
    const std::scoped_lock lock(mutex_);
    ++enqueued_;
    changed_.notify_all();
  }

  const Pipeline& pipeline_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<std::int64_t> next_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t enqueued_ = 0;
  std::exception_ptr error_;
  bool error_is_reminder_ = false;
};

}  // namespace

Lane::Lane(Backend& backend, int number)
    : backend_(backend), number_(number), parts_(SpareLanes::all().take(backend)) {}

Lane::~Lane() {
  // The first wait may throw a fault, which must not be left for the lane's next user.
  const auto release = [&] {
    backend_.synchronize_own(parts_.stream);
    SpareLanes::all().keep(backend_, parts_);
  };
  if (!silently(release)) silently(release);
}

Lane::Move Lane::route(const Window& window, const AnyArray& device) {
  const std::int64_t elements = window.elements();
  Move move{window, device.restride({elements}, {1}), window.in_place()};
  move.is_own = move.pinned && backend_.is_pinned(*move.pinned);
  if (move.is_own) return move;
  move.pinned.reset();
  const std::int64_t bytes =
      divide_up(elements * size_of(window.type), window_alignment) * window_alignment;
  if (used_ + bytes > parts_.bytes) return move;
  move.pinned =
      AnyArray::wrap(static_cast<void*>(static_cast<char*>(parts_.pinned->address) + used_),
                     window.type, {elements});
  used_ += bytes;
  return move;
}

void Lane::stage(const Window& window, const AnyArray& device) {
  if (window.elements() == 0) return;
  const Move& move = staged_.emplace_back(route(window, device));
  if (move.pinned && !move.is_own) window.pack(*move.pinned);
}

void Lane::send() {
  for (const Move& move : std::exchange(staged_, {}))
    move.pinned ? backend_.start_copy(move.device, *move.pinned, stream())
                : move.window.pack(move.device, stream());
}

void Lane::fetch(const Window& window, const AnyArray& device) {
  if (window.elements() == 0) return;
  Move move = route(window, device);
  if (!move.pinned) return window.unpack(move.device, stream());
  backend_.start_copy(*move.pinned, move.device, stream());
  if (!move.is_own) fetched_.push_back(std::move(move));
}

void Lane::finish() {
  backend_.synchronize_own(stream());
  for (const Move& move : std::exchange(fetched_, {})) move.window.unpack(*move.pinned);
  used_ = 0;
}

void Pipeline::run() const { Crew(*this).run(); }

AnyArray unordered(const AnyArray& array) {
  return AnyArray::wrap(array.address(), array.type(), {array.size()}, {}, array.device());
}

int most_lanes(const Backend& backend) {
  return lanes_per_thread * std::min(cpu_threads(), backend.tuning.streaming_threads);
}

void copy_in_chunks(const AnyArray& to, const AnyArray& from, const Stream& stream) {
  const bool uploads = to.device().is_gpu();
  const AnyArray& host = uploads ? from : to;
  const AnyArray& device = uploads ? to : from;
  Backend& backend = device.device().backend();
  backend.claim(device.buffer(), uploads, stream);
  backend.await_for_host_work(stream, !uploads);

  // It is ours until we return, so the lanes need not order their uses of it.
  const AnyArray flat = unordered(device);
  const std::int64_t each = backend.tuning.chunk_bytes / 2 / size_of(host.type());
  const auto prepare = [&](std::int64_t task, Lane& lane) -> std::function<void()> {
    const std::int64_t end = std::min((task + 1) * each, host.size());
    const Window window = flat_window(host, task * each, end);
    uploads ? lane.stage(window, flat.slice(0, task * each, end))
            : lane.fetch(window, flat.slice(0, task * each, end));
    return [] {};
  };
  Pipeline{backend, divide_up(host.size(), each), most_lanes(backend), false, prepare, {}}.run();
}

}  // namespace vecc::detail
