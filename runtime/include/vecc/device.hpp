#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct CUstream_st;  // What cudaStream_t and CUstream point to.

namespace vecc {

namespace detail {
class Backend;
class Queue;
class Marker;
}  // namespace detail

/// What a device is and what it allows. The planner needs nothing else.
struct DeviceProperties {
  std::string model;
  int architecture = 0;  ///< 90 for sm_90; 0 for the CPU.
  int processors = 1;    ///< Multiprocessors, or CPU threads.
  int max_block_threads = 1;
  int max_processor_threads = 1;
  std::int64_t max_grid_blocks = 1;
  std::int64_t max_shared_bytes = 0;  ///< For one block.
  std::int64_t memory_bytes = 0;
  int vector_bytes = 16;  ///< The widest access of one thread.
  bool has_watchdog = false;
  int f64_slowdown = 2;  ///< How many f32 operations take the time of one in f64.
};

/// The CPU or one GPU. A cheap handle that is valid for the life of the process.
class Device {
 public:
  static Device cpu();
  /// Throws Error, with the reason, if there is no such GPU.
  static Device cuda(int ordinal = 0);
  /// The first GPU, or the CPU where there is no driver or no GPU.
  static Device automatic();
  /// "auto", "cpu", "cuda" or "cuda:N".
  static Device named(std::string_view name);
  /// The GPU whose memory `address` is in, else the CPU. It never starts the driver.
  static Device holding(const void* address);
  /// Every GPU, then the CPU.
  static std::vector<Device> all();

  explicit Device(detail::Backend& backend) : backend_(&backend) {}

  [[nodiscard]] bool is_gpu() const;
  /// "cpu" or "cuda:N".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const DeviceProperties& properties() const;
  /// Waits for all work on the device. Throws any run-time fault not yet reported.
  void synchronize() const;

  /// The most memory that vecc takes on this GPU from now on, or 0 for all of it.
  void set_memory_limit(std::int64_t bytes) const;
  /// Cuts work on this GPU into launches of at most about this long, or with 0 does not.
  /// It starts as 0, or as a tenth of a second where the GPU has a watchdog.
  void set_launch_budget(double seconds) const;

  [[nodiscard]] detail::Backend& backend() const { return *backend_; }
  friend bool operator==(Device, Device) = default;

 private:
  detail::Backend* backend_;
};

/// An ordered queue of work. On the CPU, work is done by the time its call returns.
class Stream {
 public:
  /// The default stream of whichever device a call runs on.
  Stream() = default;
  /// A new stream, destroyed with its last copy.
  explicit Stream(Device device);
  /// Borrows a cudaStream_t or CUstream of the device that the call runs on.
  Stream(CUstream_st* handle) : handle_(handle), given_(true) {}

  /// Waits for the stream's work. Throws any run-time fault not yet reported.
  void synchronize() const;
  /// The cudaStream_t or CUstream.
  [[nodiscard]] CUstream_st* handle() const { return handle_; }

 private:
  friend class detail::Backend;
  std::shared_ptr<detail::Queue> owned_;
  CUstream_st* handle_ = nullptr;
  bool given_ = false;
};

}  // namespace vecc
