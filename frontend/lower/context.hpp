#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "frontend/ir/rewrite.hpp"
#include "frontend/lower/integers.hpp"
#include "frontend/lower/value.hpp"
#include "frontend/source/diagnostics.hpp"

namespace vecc::frontend {

/// Control flow as data. A region is a call, a loop's body or an array's element. What it computes
/// does not depend on how it was entered, so equal regions share their nodes.
struct Flow {
  NodeId entered = ir::Builder::always;  ///< The program gets to the region.
  NodeId reached = ir::Builder::always;  ///< From the region's start, it gets here.
  ir::Fault fault = no_fault;            ///< The region's first so far.
};

/// A dimension, and a length of it that rules a fault out.
struct SafeLength {
  int dimension = -1;  ///< -1 if there is none.
  std::int64_t length = 0;
  friend auto operator<=>(const SafeLength&, const SafeLength&) = default;
};

/// What all the parts of lowering one function share.
class Context {
 public:
  explicit Context(const Source& source) : source_(source) {}

  ir::Builder builder;
  Integers integers;
  Flow flow;
  Span location;  ///< Where a Problem or fault arising now is blamed.
  std::vector<detail::Signature::Dimension> dimensions;
  std::vector<detail::Signature::FaultSite> fault_sites;
  /// Undoes length_of, so that a callee's dimension names the very extent that it was given.
  std::unordered_map<NodeId, NodeId> extent_of_length;
  /// One for each type that open nodes have been given, as it remembers its work.
  std::map<std::pair<DType, bool>, std::unique_ptr<ir::Rewriter>> retypers;

  void count_operation();

  /// Whether the program gets here without a fault.
  NodeId running();

  ir::Fault first_of(const ir::Fault& earlier, const ir::Fault& later);
  ir::Fault only_if(NodeId condition, const ir::Fault& fault);
  void raise(const ir::Fault& fault);
  /// `message` has "{}" for the integer `value`.
  void raise_if(NodeId condition, const std::string& message, NodeId value, SafeLength safe = {});

  /// Runs `body` as a region that is entered from here if `condition` holds. Returns its fault.
  template <class Body>
  ir::Fault in_region(NodeId condition, const Body& body) {
    const Flow outer = std::exchange(flow, Flow{builder.both(running(), condition)});
    body();
    return std::exchange(flow, outer).fault;
  }

  /// Whether 0 <= position < extent on any path.
  bool is_always_within(NodeId position, NodeId extent);
  bool is_always_at_least(NodeId value, std::int64_t bound);
  /// The same, given the conditions on the way here.
  bool is_within_here(NodeId position, NodeId extent);
  bool is_at_least_here(NodeId value, std::int64_t bound);
  /// For a position that is only outside if the array is very short, as a clamped one is.
  SafeLength safe_length(NodeId position, NodeId extent);

 private:
  template <class Goal>
  bool prove(bool uses_path, const Goal& goal);

  const Source& source_;
  std::map<std::tuple<const char*, std::string, SafeLength>, std::size_t> site_numbers_;
  int operations_ = 0;
};

Problem too_many_operations();

}  // namespace vecc::frontend
