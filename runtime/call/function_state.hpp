#pragma once

// What a function remembers between calls: its instances, their kernels, and the plans of the
// calls that it has seen.

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "runtime/call/bind.hpp"
#include "runtime/interface/checksum.hpp"
#include "runtime/streaming/streamed_call.hpp"

namespace vecc::detail {

/// All that a call needs besides its addresses and numbers.
struct Prepared {
  Bound bound;
  std::shared_ptr<const Program> program;  ///< Of the first chunk, if the call streams.
  std::optional<Streaming> streaming;
  bool has_steps = false;  ///< Whether or not they run.
};

class FunctionState {
 public:
  FunctionState(std::shared_ptr<KernelSource> source, int function)
      : source_(std::move(source)),
        function_(function),
        prototype_(source_->prototypes()[function]) {}

  [[nodiscard]] const Prototype& prototype() const { return prototype_; }

  /// Binds and plans the call and loads its kernels, unless one like it has been made.
  std::shared_ptr<const Prepared> prepare(std::span<const Argument> arguments,
                                          const Options& options, Device device);

 private:
  struct Loaded {
    explicit Loaded(std::unique_ptr<Instance> source);
    /// Plans a job of this instance, and loads the kernels that it needs.
    Executable prepare(const Job& job, Backend& backend);
    /// The same, whole or in steps. With a `cut`, the job is one of its chunks.
    std::shared_ptr<const Program> program(const Job& job, bool in_steps, const Cut* cut,
                                           Backend& backend);
    [[nodiscard]] std::vector<const Signature*> step_signatures() const;

    std::unique_ptr<Instance> instance;
    std::map<std::pair<Backend*, Variant>, std::shared_ptr<Kernel>> kernels;
    std::vector<Loaded> steps;
  };
  struct KeyHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view key) const { return quick_hash(key); }
  };

  Loaded& instance_for(std::span<const Argument> arguments);
  std::optional<Streaming> plan_streaming(Loaded& loaded, const Bound& bound, bool in_steps,
                                          Backend& backend);
  std::shared_ptr<const Prepared> prepare_anew(std::span<const Argument> arguments,
                                               const Options& options, Device device,
                                               std::int64_t covered);
  std::int64_t covered_length(std::span<const Argument> arguments, const Options& options);

  std::shared_ptr<KernelSource> source_;
  int function_;
  const Prototype& prototype_;
  /// A bit for each input whose value decides the plan. Known once there is an instance.
  std::atomic<std::uint64_t> sizing_inputs_ = 0;

  std::mutex compiling_;  // Apart, so that known calls go on while another thread compiles.
  std::map<std::vector<DType>, Loaded> instances_;

  std::mutex remembering_;
  std::unordered_map<std::string, std::shared_ptr<const Prepared>, KeyHash, std::equal_to<>> calls_;
};

}  // namespace vecc::detail
