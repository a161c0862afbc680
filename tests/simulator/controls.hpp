#pragma once

// What tests can see of the simulated driver, and do to it. Any thread may call these.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cuda/driver.hpp"
#include "tests/simulator/simulator.hpp"

namespace vecc::simulator {

/// The defaults are those of device 0.
struct Model {
  int architecture = 50;
  int processors = 4;
  int block_threads = 128;
  int kernel_threads = 96;  ///< What a kernel's registers would allow.
  int grid_blocks = 3;
  int shared_bytes = 48 * 1024;
  std::size_t memory_bytes = std::size_t{1} << 30;
  bool has_pools = true;
  bool has_watchdog = false;
};

/// A card that nothing has used, and whose context does not exist yet.
Device new_device(const Model& model = {});

/// What exists on a card, or was made under its context.
struct Resources {
  std::int64_t device_bytes = 0;  ///< A block counts until its stream has reached its free.
  std::int64_t device_blocks = 0;
  std::int64_t pinned_bytes = 0;
  std::int64_t pinned_blocks = 0;
  std::int64_t streams = 0;
  std::int64_t events = 0;
  std::int64_t modules = 0;
  std::int64_t pools = 0;

  friend bool operator==(const Resources&, const Resources&) = default;
};

Resources live(Device device);

/// What was asked of a card, in the order of the calls.
struct Activity {
  struct Launch {
    std::string entry;
    std::int64_t grid;
    int block;
    CUstream stream;
  };
  struct Copy {
    enum class Kind : std::uint8_t { upload, download, on_device };
    Kind kind;
    std::size_t bytes;
    bool pinned;  ///< Whether the host's side was.
    CUstream stream;
  };

  std::vector<Launch> launches;
  std::vector<Copy> copies;
  std::int64_t peak_device_bytes = 0;
  /// Calls that were refused as wrong, which clean-up would otherwise hide.
  std::vector<std::string> misuses;
};

/// All since the last time that it was taken.
Activity take_activity(Device device);

/// The next kernel to run on the card fails, and leaves this sticky error.
void fail_next_kernel(Device device, CUresult error);

/// While it exists, `hook` precedes each call to the driver, on the caller's thread, with a name
/// such as "cuLaunchKernelEx". An error that it returns is the call's result. Calls that wait or
/// release still do so, as a real driver's do when they report the failure of earlier work.
class Interception {
 public:
  using Hook = std::function<CUresult(std::string_view call)>;
  explicit Interception(Hook hook);
  Interception(const Interception&) = delete;
  Interception& operator=(const Interception&) = delete;
  ~Interception();
};

/// For a test to act as other CUDA code in the process would.
const detail::Driver& driver();
CUcontext context_of(Device device);

}  // namespace vecc::simulator
