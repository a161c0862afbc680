#pragma once

// Reads tests/cases/results. A line of such a file that starts with "#=" is a call, in JSON:
//
//   #= {"call": "add", "args": [{"f32": [1, 2]}, 2.5], "want": [{"f32": [3.5, 4.5]}]}
//
// An array is its type with nested lists, and perhaps a "shape". "nan", "inf" and "-inf" are
// strings. The other keys are "axis" (a number, a list or "all"), "keepdims", "rtol", and "error"
// in place of "want".

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <vecc/dtype.hpp>

namespace vecc::cases {

/// In C order.
struct Array {
  DType type = DType::f32;
  std::vector<std::int64_t> shape;
  std::vector<std::byte> bytes;
};

using Number = std::variant<bool, std::int64_t, std::uint64_t, double>;

struct Call {
  std::string location;  ///< "file:line"
  std::string function;
  std::vector<std::variant<Array, Number>> arguments;
  std::vector<Array> want;
  std::vector<int> axes;  ///< Empty for the default, or for all.
  bool all_axes = false;
  bool keepdims = false;
  double rtol = 0;    ///< At 0, floats must have the same bits, or both be NaN.
  std::string error;  ///< If not empty, the call fails with a message that contains it.
};

struct File {
  std::string name;  ///< "loops.vec"
  std::string source;
  std::vector<Call> calls;
};

/// The .vec files of a folder under tests/cases, sorted.
std::vector<std::filesystem::path> list_files(std::string_view folder = "results");

File read_file(const std::filesystem::path& path);

/// How `got` differs from what `call` wants. Empty if it does not.
std::string compare(const Call& call, std::span<const Array> got);

}  // namespace vecc::cases
