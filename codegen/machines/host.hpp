#pragma once

#include "codegen/machines/machine.hpp"

namespace vecc::codegen {

/// An x86-64 processor: a block is one thread, whose lanes are SIMD lanes. Math comes from libmvec.
class Host : public Machine {
 public:
  /// 16, 32 or 64, for the levels x86-64, x86-64-v3 and x86-64-v4.
  explicit Host(int vector_bytes) : vector_bytes_(vector_bytes) {}

  [[nodiscard]] bool is_gpu() const override { return false; }

  /// The kernel is a detail::HostKernel.
  Value begin_kernel(Builder& b, const std::string& entry, int words) const override;
  Range share_of_tiles(Builder& b, Value first, Value end) const override;
  Value thread(Builder& b) const override { return b.i32(0); }
  Value block_threads(Builder& b) const override { return b.i32(1); }
  Value shared_memory(Builder&) const override { return {}; }
  Value barrier(Builder&, Value flag) const override { return flag; }
  Value shuffle_xor(Builder&, Value word, Value) const override { return word; }
  Value take_ticket(Builder& b, Value counter) const override;
  void fence_for_host(Builder& b) const override;
  int wide_alignment(Builder&, Value, int) const override { return 1; }
  Value math(Builder& b, ir::Op op, const Values& operands, bool fast) const override;

 private:
  Value vector_math(Builder& b, ir::Op op, const Values& operands) const;

  int vector_bytes_;
};

}  // namespace vecc::codegen
