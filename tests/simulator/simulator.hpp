#pragma once

// GPUs that are not there. The real planner, runtime and GPU schedules run against a driver that
// executes kernels on the host, with small limits, shuffled order and poisoned memory. Work runs
// only when something must wait for it, and memory goes as early as its stream allows. It cannot
// see faults of memory ordering within a kernel: only a GPU can.

#include <memory>
#include <string>

#include "runtime/interface/kernel_source.hpp"

namespace vecc::simulator {

/// Device 0 is tiny: 128 threads a block and 3 blocks a grid. Device 1 is an old card, with 512
/// threads, 65,535 blocks and no memory pools. Device 2 has an H100's limits. Device 3 is like
/// device 1, but has pools and a watchdog. See also controls.hpp.
Device device(int ordinal);

/// Compiles on demand, for simulated devices and the CPU.
std::shared_ptr<detail::KernelSource> compile(std::string text, std::string name);

/// Offers what an ahead-of-time build would hold, but compiles only what a test uses.
std::shared_ptr<detail::KernelSource> as_if_ahead_of_time(
    std::shared_ptr<detail::KernelSource> source);

/// The code of the kernel `entry` in an image that `compile` made, or in the runtime's own PTX.
detail::KernelCode load_kernel(const char* image, const std::string& entry);

}  // namespace vecc::simulator
