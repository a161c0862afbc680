#pragma once

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "runtime/cuda/context.hpp"
#include "runtime/devices/backend.hpp"

namespace vecc::detail {

/// What vecc keeps for one CUDA stream. Its methods need the context current and locked.
class GpuQueue : public Queue {
 public:
  enum class Kind : std::uint8_t {
    legacy,
    owned,
    /// The caller may destroy it between calls, so only a call that was given it uses its handle.
    borrowed,
    /// One stream's part of a graph that is being captured. The graph owns it and all that it uses.
    captured,
  };

  GpuQueue(Backend& backend, Context& context, Kind kind, CUstream handle);
  GpuQueue(const GpuQueue&) = delete;
  GpuQueue& operator=(const GpuQueue&) = delete;
  ~GpuQueue() override;

  [[nodiscard]] Backend& backend() const override { return backend_; }
  [[nodiscard]] CUstream handle() const override { return handle_; }
  [[nodiscard]] Context& context() const { return context_; }
  /// Unlike its address and its handle, this is never reused.
  [[nodiscard]] std::uint64_t id() const { return id_; }

  [[nodiscard]] bool is_captured() const { return kind_ == Kind::captured; }
  /// Whether its stream is being captured, so that using it would disturb someone's graph.
  [[nodiscard]] bool is_busy() const;
  /// A graph holds on to what its kernels use.
  void keep(std::shared_ptr<const void> owner) { kept_.insert(std::move(owner)); }

  /// Follows whatever is enqueued, so that others can wait for it without the handle.
  void enqueued();
  /// Makes later work on `stream` wait for all that vecc has enqueued here.
  void precede(CUstream stream);

  /// The same for the janitor. It cannot fail, so clean-up can rely on it.
  void precede_janitor();

  /// Memory for later work on this queue, and its return after the work so far.
  Block allocate(std::size_t bytes);
  void recycle(Block block);
  /// The same, if that needs no call to the driver. Nor need the context be current.
  std::optional<Block> take_spare(std::size_t bytes);
  bool keep_spare(Block block);

  /// Scratch and tickets for the plan. Calls on one stream run in turn, so they share them.
  Workspace workspace(const Plan& plan);
  /// Calls that need the workspace to stay while they let go of the lock.
  int workspace_users = 0;
  /// Whether scratch holds what a later run, over further positions, will need.
  bool scratch_carries_over = false;

  /// Spare blocks and an idle workspace.
  [[nodiscard]] std::size_t cached_bytes() const;
  /// Frees those on the janitor, which then follows all of this queue's frees.
  void drop_caches();

  // These two may let go of the lock for a while.

  /// Where calls that do not wait report their faults.
  FaultSlot fault_slot();
  /// Throws the fault of a finished kernel, if there is one. It is thrown once.
  void report_fault();

 private:
  static constexpr int size_classes = 12;  // 512 bytes to 1 MiB.

  [[nodiscard]] bool is_workspace_idle() const {
    return workspace_users == 0 && !scratch_carries_over;
  }
  bool grow(Block& block, std::size_t bytes);

  Backend& backend_;
  Context& context_;
  std::uint64_t id_;
  Kind kind_;
  CUstream handle_;
  CUevent latest_ = nullptr;
  Block scratch_;
  Block tickets_;
  FaultSlot fault_;
  std::set<std::shared_ptr<const void>> kept_;
  // The driver's pool costs a third of a launch, so small blocks are kept here.
  std::array<std::vector<CUdeviceptr>, size_classes> spare_;
};

}  // namespace vecc::detail
