#pragma once

// How each operation of workloads.json is called, and what it should give.

#include <cstdint>
#include <string_view>
#include <vector>

#include <vecc/argument.hpp>

#include "tools/bench/random_array.hpp"

namespace vecc::bench {

using Inputs = std::vector<RandomArray>;

struct Operation {
  std::string_view name;
  std::string_view function;  ///< In workloads.vec.
  /// In plain C++, the elements of every result for one item of the call.
  std::vector<double> (*reference)(const Inputs& inputs, int axis, std::int64_t item);
  std::vector<Argument> (*arguments)(const Inputs& inputs);
};

std::vector<Argument> as_they_are(const Inputs& in);

/// Throws Error if there is none.
const Operation& operation_named(std::string_view name);

}  // namespace vecc::bench
