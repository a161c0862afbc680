#pragma once

#include "codegen/machines/machine.hpp"

namespace vecc::codegen {

/// An NVIDIA GPU. Most math comes from libdevice.
class Nvptx : public Machine {
 public:
  explicit Nvptx(int architecture) : architecture_(architecture) {}

  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] unsigned global_address_space() const override { return 1; }
  [[nodiscard]] bool rounds_to_bf16() const override { return architecture_ >= 80; }

  Value begin_kernel(Builder& b, const std::string& entry, int words) const override;
  void await_predecessor(Builder& b) const override;
  Range share_of_tiles(Builder& b, Value first, Value end) const override;
  Value thread(Builder& b) const override;
  Value block_threads(Builder& b) const override;
  Value shared_memory(Builder& b) const override;
  Value barrier(Builder& b, Value flag) const override;
  void cluster_arrive(Builder& b) const override;
  void cluster_wait(Builder& b) const override;
  Value in_cluster_block(Builder& b, Value shared, Value block) const override;
  void copy_to_shared(Builder& b, Value to, Value from, int bytes) const override;
  void prefetch(Builder& b, Value address) const override;
  void finish_copies(Builder& b) const override;
  Value shuffle_xor(Builder& b, Value word, Value mask) const override;
  Value take_ticket(Builder& b, Value counter) const override;
  Value clock(Builder& b) const override;
  void fence_for_host(Builder& b) const override;
  int wide_alignment(Builder&, Value, int bytes) const override { return bytes; }
  Value shortcut(Builder& b, ir::Op op, const Values& operands, bool fast) const override;
  Value saturate(Value x, DType to) const override;
  Value math(Builder& b, ir::Op op, const Values& operands, bool fast) const override;

 private:
  int architecture_;
};

}  // namespace vecc::codegen
