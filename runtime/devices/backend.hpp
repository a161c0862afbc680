#pragma once

// What the rest of the runtime needs from a device.

#include <atomic>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <vecc/any_array.hpp>

#include "runtime/interface/kernel_source.hpp"
#include "runtime/plan/plan.hpp"

namespace vecc::detail {

/// Memory that vecc owns.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  /// Throws any fault, not yet reported, of the finished work that last wrote it.
  virtual void report_fault() const {}

  void* address = nullptr;
};

/// Code that a device has loaded.
class Kernel {
 public:
  virtual ~Kernel() = default;

  int max_threads = 1;
};

/// A stream that vecc made.
class Queue {
 public:
  virtual ~Queue() = default;
  [[nodiscard]] virtual Backend& backend() const = 0;
  [[nodiscard]] virtual CUstream_st* handle() const = 0;
};

/// What is behind an Event.
class Marker {
 public:
  virtual ~Marker() = default;
  [[nodiscard]] virtual bool done() const { return true; }
  virtual void synchronize() const {}
  virtual void precede(const Stream&) const {}
  /// Both are done, and of one backend.
  [[nodiscard]] virtual double seconds_since(const Marker& earlier) const = 0;
};

/// A plan with its kernels loaded.
struct Executable {
  Executable(const Signature& function, std::uint64_t tag)
      : signature(function), layout(function), fault_tag(tag) {}

  const Signature& signature;
  ParameterLayout layout;
  std::uint64_t fault_tag;  ///< 0 if the call cannot fault.
  Plan plan;
  std::vector<std::shared_ptr<Kernel>> kernels;  ///< One for each launch.
};

/// An operand of one call: the address of an array, or the bits of a number.
struct Binding {
  std::uint64_t base = 0;
  const std::shared_ptr<Buffer>* owner = nullptr;  ///< Null, or to null, unless vecc owns it.
};

/// Memory that a call's kernels use besides its operands.
struct Workspace {
  std::uint64_t scratch = 0;
  std::uint64_t tickets = 0;
  std::uint64_t fault_lock = 0;
  std::uint64_t fault_record = 0;
};

/// Hears of the share of some work that is done. It may be empty.
using Progress = std::function<void(double)>;

/// What one `run` does of its executable.
struct Portion {
  /// Unless `end` is 0: only this stage, over these positions, of a plan that was made for ranges.
  int stage = 0;
  std::int64_t first = 0;
  std::int64_t end = 0;
  Progress progress{};
};

using ParameterWords = std::array<std::uint64_t, max_parameter_words>;

/// Completes the parameters of one of the executable's launches.
void fill_parameters(const Executable& executable, const Launch& launch,
                     std::span<const Binding> bindings, const Workspace& workspace,
                     ParameterWords& words);

/// Whether the launch is part of the portion.
inline bool includes(const Portion& portion, const Launch& launch) {
  return portion.end == 0 || portion.stage == launch.stage;
}

/// Sets `words` for each range of the launch in turn, and calls `run`, for as long as it says so.
template <class Run>
bool for_each_range(const Launch& launch, const Portion& portion, ParameterWords& words,
                    const Run& run) {
  if (launch.range_length == 0) return run();
  const std::int64_t end =
      portion.end == 0 ? std::numeric_limits<std::int64_t>::max() : portion.end;
  for (std::int64_t first = portion.first;; first += launch.range_length) {
    const bool is_last = std::min(end, launch.positions) - first <= launch.range_length;
    words[static_cast<int>(Word::first_position)] = first;
    words[static_cast<int>(Word::end_position)] = is_last ? end : first + launch.range_length;
    if (!run()) return false;
    if (is_last) return true;
  }
}

inline void set_tiles(ParameterWords& words, std::int64_t first, std::int64_t end) {
  words[static_cast<int>(Word::first_tile)] = first;
  words[static_cast<int>(Word::end_tile)] = end;
}

/// The slow estimate for all the ranges of a plan.
double seconds_for(const Plan& plan);
/// The share of that which some tiles of one range are.
double share_of(const Plan& plan, const Launch& launch, std::int64_t tiles);

/// Any thread may use a backend. It lasts as long as the process.
class Backend {
 public:
  virtual ~Backend() = default;

  std::string name;
  DeviceProperties properties;
  Tuning tuning;
  /// See Device.
  std::atomic<std::int64_t> memory_limit = 0;
  std::atomic<double> launch_budget = 0;

  virtual std::shared_ptr<Buffer> allocate(std::size_t bytes, const Stream& stream) = 0;
  virtual std::shared_ptr<Kernel> load(const KernelCode& code) = 0;
  virtual void run(const Executable& executable, std::span<const Binding> bindings,
                   const Stream& stream, const Portion& portion) = 0;
  /// Copies between contiguous arrays of one type and size. Each is on this device or the host.
  virtual void copy(const AnyArray& to, const AnyArray& from, const Stream& stream) = 0;

  // What streaming needs, which only a GPU is asked for.

  /// What `allocate` could still give, within the memory limit.
  virtual std::int64_t free_bytes() { return 0; }
  /// Host memory that the device can copy to and from by itself.
  virtual std::shared_ptr<Buffer> allocate_pinned(std::size_t) { return nullptr; }
  /// Whether all of a contiguous host array is such memory, whoever allocated it.
  virtual bool is_pinned(const AnyArray&) { return false; }
  /// `copy` without waiting, on a stream that vecc made and that no other thread is using. One side
  /// is pinned, and must stay as it is until the stream is done.
  virtual void start_copy(const AnyArray&, const AnyArray&, const Stream&) {}
  /// Orders the stream's next work against other uses of the array, as a kernel's use would.
  virtual void claim(const std::shared_ptr<Buffer>&, bool /*writes*/, const Stream&) {}
  /// Waits for a stream, and throws a fault of its own work but of no other.
  virtual void synchronize_own(const Stream&) {}
  /// Waits for a stream, and before a download throws its faults. Throws Error if it is being
  /// captured in a graph.
  virtual void await_for_host_work(const Stream&, bool /*downloads*/) {}

  virtual std::shared_ptr<Marker> mark(const Stream& stream) = 0;
  /// Null where streams mean nothing.
  virtual std::shared_ptr<Queue> create_queue() { return nullptr; }
  /// These wait, and throw any fault that has not been reported.
  virtual void synchronize(const Stream&) {}
  virtual void synchronize_all() {}
  /// Waits for the whole device, and throws nothing.
  virtual void await_all() {}

  static const std::shared_ptr<Queue>& queue_of(const Stream& stream) { return stream.owned_; }
  /// Another library's current stream. The caller did not choose it, so calls wait for their
  /// faults.
  static Stream ambient(CUstream_st* handle) {
    Stream stream;
    stream.handle_ = handle;
    return stream;
  }
  static bool is_given(const Stream& stream) { return stream.given_; }
};

}  // namespace vecc::detail
