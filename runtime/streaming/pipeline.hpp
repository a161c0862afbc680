#pragma once

// Moves chunks between the host and a GPU. Several threads each fill a pinned buffer while the
// device works through what they filled before.

#include <functional>
#include <vector>

#include "runtime/devices/backend.hpp"
#include "runtime/streaming/window.hpp"

namespace vecc::detail {

/// A stream with a pinned buffer, which carries one task at a time.
class Lane {
 public:
  struct Parts {
    Stream stream;
    std::shared_ptr<Buffer> pinned;
    std::int64_t bytes = 0;
  };

  Lane(Backend& backend, int number);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  /// Waits for the stream, whatever became of the task.
  ~Lane();

  /// Below the pipeline's count of lanes.
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const Stream& stream() const { return parts_.stream; }

  /// Gets the window ready to go to `device`, a run of memory, when `send` is called.
  void stage(const Window& window, const AnyArray& device);
  void send();
  /// Brings the window back after the stream's work so far. It has arrived once the task is over.
  void fetch(const Window& window, const AnyArray& device);
  /// Ends the task. Throws a fault of its kernels.
  void finish();

  /// For long kernels to call now and then, if someone is listening. It throws to end them.
  Progress pulse;

 private:
  struct Move {
    Window window;
    AnyArray device;
    std::optional<AnyArray> pinned;  // Absent if the window is too large for the buffer.
    bool is_own = false;             // That is the caller's memory.
  };

  Move route(const Window& window, const AnyArray& device);

  Backend& backend_;
  int number_;
  Parts parts_;
  std::int64_t used_ = 0;
  std::vector<Move> staged_;
  std::vector<Move> fetched_;
};

struct Pipeline {
  Backend& backend;
  std::int64_t tasks = 0;
  int lanes = 1;
  /// Whether `enqueue` must be called for one task at a time, in their order.
  bool in_order = false;
  /// Stages what a task needs, and returns what then enqueues its work. Any thread may call it.
  std::function<std::function<void()>(std::int64_t task, Lane& lane)> prepare;
  Progress progress;

  /// Returns once all is done. After an error, nothing is left running.
  void run() const;
};

/// A contiguous array as a view of one axis, whose uses the caller orders. Its copies take no lock.
AnyArray unordered(const AnyArray& array);

/// The lanes that keep the host and the bus busy.
int most_lanes(const Backend& backend);

/// Copies between a host array of any layout and a contiguous one of its type on a GPU, and waits.
void copy_in_chunks(const AnyArray& to, const AnyArray& from, const Stream& stream);

}  // namespace vecc::detail
