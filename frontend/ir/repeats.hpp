#pragma once

// Finds the loops and folds that a call would compute many times over, and the temporary arrays
// that can stand in for them.

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "frontend/ir/nests.hpp"
#include "frontend/ir/sharing.hpp"

namespace vecc::ir {

class Repeats {
 public:
  /// What one step computes. The first is the function's own; each other is a temporary.
  struct Part {
    std::vector<Store> stores;
    std::optional<NodeId> binder;  ///< What a temporary holds, at the indices of its last store.
  };
  /// Where a loop or fold finds its results.
  struct Lookup {
    std::size_t part;
    std::vector<NodeId> positions;
  };
  /// See detail::Signature::rounds.
  using Rounds = std::vector<std::vector<detail::Extent>>;

  /// Throws TooLarge.
  Repeats(Builder& builder, const std::vector<Store>& stores);

  /// Whether there are repeats whose number is more than a small constant.
  [[nodiscard]] bool matter() const { return matter_; }
  [[nodiscard]] const std::deque<Part>& parts() const { return parts_; }
  /// Null if `part` computes `binder` itself.
  [[nodiscard]] const Lookup* lookup(NodeId binder, const Part& part) const;

  /// The temporaries that `part` reads.
  [[nodiscard]] std::vector<std::size_t> sources(const Part& part) const;
  /// With its lookups, or else as if there were no temporaries.
  [[nodiscard]] Rounds rounds(const Part& part, bool looks_up) const;

 private:
  /// A way to see a loop or fold as one element of an array.
  struct Element {
    Builder::Origin array;  // Those of its images that have free variables are the positions.
    std::vector<NodeId> axes;
    std::vector<NodeId> positions;
  };

  /// The loops and folds of a part that the schedules share out themselves.
  struct Scheduled {
    RunningAxes running;
    std::vector<NodeId> spread;
  };

  [[nodiscard]] Scheduled scheduled(const Part& part, bool looks_up) const;
  /// Calls `computes` for each nest that is not looked up. It may add a lookup for it.
  void visit(const Part& part, const Scheduled& shared_out,
             const std::function<void(const Nest&)>& computes) const;
  void consider(const Nest& nest, const Scheduled& shared_out, const Sharing& sharing);
  /// Whether to make a temporary for a nest that has none. Notes whether that matters.
  bool deserves_temporary(const Nest& nest, const Element& element, const Scheduled& shared_out,
                          const Sharing& sharing);
  [[nodiscard]] std::optional<Element> as_element(Builder::Origin array) const;
  [[nodiscard]] std::optional<Element> best_element(NodeId binder) const;
  Part tabulate(const Element& element);

  Builder& builder_;
  const Graph& graph_;
  std::deque<Part> parts_;
  std::map<std::vector<NodeId>, std::size_t> part_of_array_;
  std::map<NodeId, Lookup> lookups_;
  bool matter_ = false;
};

}  // namespace vecc::ir
