#pragma once

#include <string>

#include "codegen/machines/machine.hpp"
#include "frontend/ir/function.hpp"
#include "runtime/interface/parameters.hpp"

namespace vecc::codegen {

using detail::Access;
using detail::RowWord;
using detail::Variant;
using detail::Word;

/// One kernel while it is being written: what it is made from, and its parameters.
class Kernel : public Builder {
 public:
  Kernel(llvm::Module& target, const Machine& on, const ir::Function& source, const Variant& chosen,
         const std::string& entry);

  Value word(int index) { return word_at(i32(index)); }
  Value word(Word which) { return word(static_cast<int>(which)); }
  Value word(RowWord which, int number = 0) { return word(layout.row(which) + number); }
  Value word_at(Value index);
  /// A word that holds an address in global memory.
  Value address(Value word);

  Value dimension(int index);
  Value core_stride(int operand, int axis);
  /// Whether the operand's access is `access`. Known now, unless the variant leaves it open.
  Value has_access(int operand, Access access);

  Value thread() { return machine.thread(*this); }
  Value block_threads() {
    return variant.slots > 0 ? i32(std::int64_t{variant.slots} * variant.team)
                             : machine.block_threads(*this);
  }
  void barrier() { machine.barrier(*this, boolean(false)); }
  /// Tiles from `end` on, if it is given, are left out.
  void for_each_tile(llvm::function_ref<void(Value)> body, Value end = {});
  /// Gives every thread the i64 that the block's first gets from `find`. All must get here.
  Value from_first_thread(llvm::function_ref<Value()> find);
  /// Adds to an i64 in global memory, in no order with other accesses. Returns what it held.
  Value fetch_add(Value address, Value amount);

  /// Records the fault, if there is one in any lane and it is the launch's first.
  void report_fault(Value site, Value value);

  /// How many nodes and results use the node.
  [[nodiscard]] int uses(ir::NodeId id) const { return uses_[id]; }

  const Machine& machine;
  const ir::Function& function;
  const ir::Graph& graph;
  const detail::Signature& signature;
  const Variant& variant;
  const detail::ParameterLayout layout;
  Value ragged_length;  ///< The first dimension of the item at hand, once a ragged kernel has one.

 private:
  Value take_tile(Value microseconds);

  Value parameters_;
  std::vector<int> uses_;
};

/// The values and the fault of a store, and the bodies of what runs along it.
std::vector<ir::NodeId> roots_of(const ir::Graph& graph, const ir::Store& store);

}  // namespace vecc::codegen
