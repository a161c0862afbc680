#pragma once

// A call that is spelt out on the command line.

#include <string>
#include <vector>

#include "tools/bench/measure.hpp"

namespace vecc::bench {

struct OneCall {
  std::string function;
  /// Numbers, or random data: "f32:2^20x3", then ":T" to transpose, then ":host" or ":pinned".
  std::vector<std::string> words;
  std::string axis;
  std::string rows;  ///< A law of RowLengths, or empty.
  bool brief = false;
  bool has_references = false;  ///< The module is workloads.vec.
};

/// Times the call. Its plan ends by saying whether a sample of the results could be checked.
Measurement measure_one_call(const Module& module, Device device, const OneCall& call);

}  // namespace vecc::bench
