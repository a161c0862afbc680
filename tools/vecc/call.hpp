#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <vecc/module.hpp>

#include "tools/vecc/commands.hpp"
#include "tools/vecc/npy_file.hpp"
#include "tools/vecc/scratch.hpp"

namespace vecc::cli {

/// A call with its module and files open, as run, explain and bench need it.
struct Call {
  explicit Call(const CallRequest& request);

  [[nodiscard]] std::vector<AnyArray> run() const { return function.call(arguments, options); }
  [[nodiscard]] Explanation explain() const { return function.explain(arguments, options); }

  Function function;
  std::deque<NpyInput> files;  ///< Own the memory of the arguments.
  std::vector<Argument> arguments;
  Options options;

 private:
  Argument open_argument(const std::string& word);
  /// As i32 or i64, which is all that the runtime takes.
  AnyArray open_offsets(const std::string& word);

  std::optional<Scratch> widened_offsets_;
};

}  // namespace vecc::cli
