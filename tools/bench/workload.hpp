#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <vecc/dims.hpp>
#include <vecc/dtype.hpp>

namespace vecc::bench {

/// Where random values lie.
struct Range {
  double low = 0;
  double high = 1;
};

struct Input {
  DType type = DType::f32;
  Range range;
  Dims shape;
};

/// A row of workloads.json.
struct Workload {
  std::string name;
  std::string group;
  std::string operation;
  bool fast = false;       ///< Calls the `@fast` twin of the operation's function.
  bool brief = false;      ///< One of very many, so it gets shorter batches and a smaller sample.
  bool allocates = false;  ///< Each call makes new results and frees them.
  bool in_place = false;   ///< The results take the place of all inputs but the last.
  std::vector<Input> inputs;
  int axis = -1;
  std::string rows;  ///< The law of RowLengths, if the inputs are vectors to cut into ragged rows.
};

/// The rows of the file, with no axis longer than `max_length`. A fast row is followed by a copy
/// in the default mode, whose name ends in "_default".
std::vector<Workload> load_workloads(const std::filesystem::path& path, std::int64_t max_length);

}  // namespace vecc::bench
