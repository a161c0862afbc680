#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <vecc/module.hpp>

#include "tools/bench/operations.hpp"
#include "tools/bench/workload.hpp"

namespace vecc::bench {

struct Measurement {
  double seconds = 0;
  std::int64_t bytes = 0;
  std::string plan;       ///< The variant and its first launch.
  std::string mistake{};  ///< The first wrong result that was found, if any.
};

/// Offsets on `device` for `total` elements, by a law of RowLengths. The references then take the
/// inputs for vectors that are cut in the same way.
AnyArray cut_into_rows(Inputs& inputs, const std::string& law, std::int64_t total, Device device);

/// Times a call on `options.device`. Its results are left in `options.out`; if that is empty, they
/// are made in `results_in` memory.
Measurement time_call(const Function& function, const std::vector<Argument>& arguments,
                      Options& options, Place::Memory results_in, bool brief);

/// Checks a sample of a workload's results. Returns the first that is wrong, or nothing.
std::string first_mistake(const Workload& workload, const Inputs& inputs,
                          const std::vector<AnyArray>& results);

/// Times a workload and checks a sample of its results. The operation "copy" is the device's own.
Measurement measure(const Module& module, const Workload& workload, Device device);

/// Puts the kernel for a workload's inputs, as they lie, into the disk cache. It runs nothing.
void prepare(const Module& module, const Workload& workload, Device device);

}  // namespace vecc::bench
