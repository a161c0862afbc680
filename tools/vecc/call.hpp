#pragma once

#include <deque>
#include <vector>

#include <vecc/module.hpp>

#include "tools/vecc/commands.hpp"
#include "tools/vecc/npy_file.hpp"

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
};

}  // namespace vecc::cli
