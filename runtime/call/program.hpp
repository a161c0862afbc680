#pragma once

// What runs a job whose operands are all on the device: the function whole, or its steps.

#include "runtime/call/steps.hpp"

namespace vecc::detail {

struct Program {
  Executable whole;  ///< Without launches if the steps run instead.
  Steps steps;

  /// `bindings` are those of the whole function.
  void run(std::span<const Binding> bindings, Backend& backend, const Stream& stream,
           const Progress& progress) const;

  // The same a piece at a time: the whole function is one run, or else each of the steps' runs is.

  [[nodiscard]] std::size_t runs() const { return std::max<std::size_t>(steps.runs.size(), 1); }
  [[nodiscard]] const Executable& executable(std::size_t run) const {
    return steps.runs.empty() ? whole : *steps.runs[run].executable;
  }
  /// Null if there are none.
  [[nodiscard]] std::shared_ptr<Buffer> allocate_temporaries(Backend& backend,
                                                             const Stream& stream) const;
  void run_portion(std::size_t run, const Portion& portion, std::span<const Binding> bindings,
                   const std::shared_ptr<Buffer>& temporaries, Backend& backend,
                   const Stream& stream) const;
};

}  // namespace vecc::detail
