#pragma once

// The few primitives through which schedules reach the hardware.

#include <string>

#include "codegen/emit/builder.hpp"
#include "frontend/ir/graph.hpp"

namespace vecc::codegen {

/// What one prefetch is taken to bring in.
inline constexpr int prefetched_bytes = 64;

class Machine {
 public:
  struct Range {
    Value begin;
    Value end;
    Value step;
  };

  virtual ~Machine() = default;

  /// Whether a thread's lanes are registers, not a SIMD unit, and wide accesses need alignment.
  [[nodiscard]] virtual bool is_gpu() const = 0;
  [[nodiscard]] virtual unsigned global_address_space() const { return 0; }
  [[nodiscard]] virtual bool rounds_to_bf16() const { return false; }

  /// Starts a kernel, and returns the address of its parameter words.
  virtual Value begin_kernel(Builder& b, const std::string& entry, int words) const = 0;
  /// Must come before any access to global memory, since a kernel may start early.
  virtual void await_predecessor(Builder&) const {}
  /// The tiles of [first, end) that this block runs.
  virtual Range share_of_tiles(Builder& b, Value first, Value end) const = 0;
  /// Both are i32.
  virtual Value thread(Builder& b) const = 0;
  virtual Value block_threads(Builder& b) const = 0;

  // Only a machine whose blocks have several threads is asked for these.
  virtual Value shared_memory(Builder& b) const = 0;
  /// Waits for the block's threads. Returns whether `flag` was set in any.
  virtual Value barrier(Builder& b, Value flag) const = 0;
  /// The halves of a barrier for the cluster's threads. After the wait, they see what each wrote
  /// before it arrived.
  virtual void cluster_arrive(Builder&) const {}
  virtual void cluster_wait(Builder&) const {}
  /// The same place in the shared memory of another block of the cluster.
  virtual Value in_cluster_block(Builder&, Value shared, Value /*block*/) const { return shared; }
  /// Starts copying 4, 8 or 16 aligned bytes. They are there once this thread has called
  /// `finish_copies`.
  virtual void copy_to_shared(Builder& b, Value to, Value from, int bytes) const {
    copy_chunk(b, to, from, bytes);
  }
  virtual void finish_copies(Builder&) const {}
  void copy_chunk(Builder& b, Value to, Value from, int bytes) const;
  /// A hint that the address, which is in an array, will soon be read.
  virtual void prefetch(Builder&, Value /*address*/) const {}
  /// The i32 `word` of the thread whose number differs from this one's by `mask`, in one warp.
  virtual Value shuffle_xor(Builder& b, Value word, Value mask) const = 0;

  /// Adds 1 to an i32 and returns what it held. What earlier takers had written is then visible.
  virtual Value take_ticket(Builder& b, Value counter) const = 0;
  /// An i64 of nanoseconds that all blocks agree on. Only a GPU is asked.
  virtual Value clock(Builder& b) const { return b.i64(0); }
  /// Orders this thread's writes as the host sees them.
  virtual void fence_for_host(Builder& b) const = 0;
  /// The alignment to declare for a wide access, which on a GPU must be its size.
  virtual int wide_alignment(Builder& b, Value address, int bytes) const = 0;

  /// The machine's own way to do a float operation that LLVM also has. Absent if LLVM's is as good.
  virtual Value shortcut(Builder&, ir::Op, const Values&, bool /*fast*/) const { return {}; }
  /// Likewise for a cast from f32 or f64 to an integer type.
  virtual Value saturate(Value, DType) const { return {}; }
  /// An operation from `rsqrt` to `tgamma`, or a float `remainder`, of f32 or f64 lanes.
  virtual Value math(Builder& b, ir::Op op, const Values& operands, bool fast) const = 0;
};

/// The C library's name for a math operation: "expf" or "exp".
inline std::string c_name(ir::Op op, const llvm::Type& type) {
  return std::string(op == ir::Op::remainder ? "fmod" : name_of(op)) +
         (type.getScalarType()->isFloatTy() ? "f" : "");
}

/// Calls a pure function whose operands and result have one type.
Value call_pure(Builder& b, const std::string& name, const Values& operands);

/// Applies `scalar` to each lane of the operands.
Value for_each_lane(const Values& operands, llvm::function_ref<Value(const Values&)> scalar);

}  // namespace vecc::codegen
