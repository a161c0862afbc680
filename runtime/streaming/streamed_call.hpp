#pragma once

// Runs a call whose host arrays travel in chunks.

#include "runtime/call/program.hpp"
#include "runtime/streaming/cut.hpp"

namespace vecc::detail {

struct Streaming {
  Cut cut;
  /// The program of a chunk. It remembers, and any thread may call it.
  std::function<std::shared_ptr<const Program>(const Job&)> program_for;
};

struct StreamedCall {
  const Bound& bound;
  const Streaming& streaming;
  std::span<const AnyArray> on_host;  ///< For each operand; only those of streamed ones count.
  std::span<const Binding> bindings;  ///< Likewise, those of the others.
  Backend& backend;
  const Options& options;

  /// Returns once all is done.
  void run() const;
};

/// The boxes of items, and the ranges of each.
std::int64_t chunk_count(const Bound& bound, const Cut& cut);

}  // namespace vecc::detail
