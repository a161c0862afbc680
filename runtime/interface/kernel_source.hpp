#pragma once

// Where the runtime gets code: from the compiler, or from a table built ahead of time.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <vecc/device.hpp>

#include "runtime/interface/variant.hpp"

namespace vecc::detail {

/// Runs share number `task` out of `tasks` of a launch's tiles.
using HostKernel = void (*)(const std::uint64_t* words, std::int64_t task, std::int64_t tasks);

/// From this architecture on, a kernel waits for its predecessor itself, so it may start early.
inline constexpr int dependent_launch_architecture = 90;

struct KernelCode {
  std::string ptx;
  std::string cubin;  ///< The same kernel, if it was assembled ahead of time.
  std::string entry;
  int architecture = 0;  ///< What it was compiled for.
  HostKernel host = nullptr;
  std::shared_ptr<void> host_owner;
};

class KernelSource;

/// A function with its types chosen. The runtime calls it from one thread at a time.
class Instance {
 public:
  virtual ~Instance() = default;

  [[nodiscard]] virtual const Signature& signature() const = 0;
  /// The variants that there are for the device, or nothing if any can be made.
  /// Throws Error if there is no code for the device.
  [[nodiscard]] virtual std::optional<std::vector<Variant>> offered(
      const DeviceProperties& device) const = 0;
  [[nodiscard]] virtual KernelCode code(const Variant& variant,
                                        const DeviceProperties& device) const = 0;
  /// Its steps, if it has any; see Signature. They must not outlive it.
  [[nodiscard]] virtual std::vector<std::unique_ptr<Instance>> steps() const = 0;
  /// The functions of ir::chunk_functions, or null if there are none or it cannot compile them.
  [[nodiscard]] virtual std::shared_ptr<KernelSource> in_chunks(int /*dimension*/) const {
    return nullptr;
  }
};

class KernelSource {
 public:
  virtual ~KernelSource() = default;

  [[nodiscard]] virtual std::span<const Prototype> prototypes() const = 0;
  /// The instance must not outlive the source. Any thread may call this.
  [[nodiscard]] virtual std::unique_ptr<Instance> instantiate(
      int function, std::span<const DType> types) const = 0;
};

}  // namespace vecc::detail
