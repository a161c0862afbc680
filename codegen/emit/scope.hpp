#pragma once

// Turns IR nodes into values, each once. It knows nothing of threads: a schedule binds the
// variables, and asks for what it needs.

#include <optional>
#include <vector>

#include <llvm/ADT/DenseMap.h>

#include "codegen/emit/memory.hpp"

namespace vecc::codegen {

using ir::NodeId;
using ir::Nodes;

/// A group's first position as `origin + steps * step`. Groups with one origin then share the work
/// of finding their addresses.
struct Stepping {
  Value origin;
  Value step;
  int steps = 0;
};

/// The values that are available at one place in the kernel. Code inside a branch or loop needs a
/// scope of its own, since what it computes is not there afterwards.
class Scope {
 public:
  Scope(Kernel& kernel, const Items& items);
  [[nodiscard]] Scope inner() const;
  /// A scope that sees one lane of each of this one's values.
  [[nodiscard]] Scope one_lane(int lane) const;

  void bind(NodeId id, Values results) { values_[id] = std::move(results); }
  void bind(Nodes variables, const Values& values);
  /// Binds an index to the positions of a group.
  void bind_run(NodeId index, const Group& group, const Stepping& stepping);
  /// Lanes where `active` fails are not really here, so their indices may be out of range.
  void restrict_to(Value active) { active_ = active_ & active; }
  [[nodiscard]] Value active() const { return active_; }

  Value value(NodeId id);
  Values values(Nodes ids);
  /// The values of `results`, with `variables` bound for them alone.
  [[nodiscard]] Values apply(Nodes variables, const Values& arguments, Nodes results) const;
  /// Computes now whatever `roots` use that needs no variable that is still unbound.
  void hoist(Nodes roots);
  /// The loads under `roots` that can be made now, and wait for no other such load.
  [[nodiscard]] std::vector<NodeId> ready_loads(Nodes roots) const;

  /// Asks the cache for the element of a ready load, if it streams along the run's index.
  void prefetch(NodeId load) const;

  /// Reports the store's fault, and writes its values at its indices.
  void emit(const ir::Store& store) { write(store, checked_values(store)); }
  /// The two halves of that.
  Values checked_values(const ir::Store& store);
  void write(const ir::Store& store, const Values& results);

  Kernel& k;

  /// What a loop or fold takes from outside itself.
  struct Surroundings {
    std::vector<NodeId> invariants;
    int size = 0;   ///< Nodes inside.
    int lanes = 1;  ///< Of the loads inside.
  };
  [[nodiscard]] Surroundings surroundings(Nodes roots) const;
  /// How many copies of the code here have been made by unrolling.
  int copies = 1;

 private:
  [[nodiscard]] bool holds(NodeId id) const;
  [[nodiscard]] bool is_ready(NodeId id) const;
  [[nodiscard]] Value held(NodeId id, std::size_t result = 0) const;
  [[nodiscard]] std::vector<NodeId> dependencies(NodeId id) const;
  /// What an arm of a select shares with other nodes, if it is worth a branch. Otherwise the arm.
  [[nodiscard]] std::vector<NodeId> needed_before(NodeId root) const;
  /// How far a position is from the run's index, if that is the same in every lane.
  [[nodiscard]] Value shift_from_run(NodeId position) const;
  [[nodiscard]] Value core_stride(int operand, int axis) const;
  [[nodiscard]] std::optional<Place> regular_place(int operand, Nodes positions) const;

  Values compute(NodeId id);
  Value compute_select(const ir::Node& node);
  Value compute_argument(int input, DType as);
  Value compute_load(const ir::Node& node);
  Value load_neighbours(const ir::Node& node);

  const Items& items_;
  const Scope* outer_ = nullptr;
  llvm::DenseMap<NodeId, Values> values_;
  Value active_;
  int lane_ = -1;
  int depth_ = 0;
  std::optional<NodeId> run_index_;
  Group run_;
  Stepping stepping_;
};

}  // namespace vecc::codegen
