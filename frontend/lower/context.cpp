#include "frontend/lower/context.hpp"

#include "frontend/ir/ranges.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {

Problem too_many_operations() {
  return fatal_problem(formatted("over {} operations after inlining", max_operations),
                       "each call, and each use of an array's element, makes a copy: use a loop");
}

void Context::count_operation() {
  if (++operations_ > max_operations) throw ir::TooLarge();
}

NodeId Context::running() {
  return builder.both(builder.both(flow.entered, flow.reached), builder.is_zero(flow.fault.site));
}

ir::Fault Context::first_of(const ir::Fault& earlier, const ir::Fault& later) {
  if (!can_fault(later)) return earlier;
  const NodeId is_clear = builder.is_zero(earlier.site);
  return {builder.select(is_clear, later.site, earlier.site),
          builder.select(is_clear, later.value, earlier.value)};
}

ir::Fault Context::only_if(NodeId condition, const ir::Fault& fault) {
  return {builder.select(condition, fault.site, no_fault.site), fault.value};
}

void Context::raise(const ir::Fault& fault) {
  if (can_fault(fault)) flow.fault = first_of(flow.fault, only_if(flow.reached, fault));
}

void Context::raise_if(NodeId condition, const std::string& message, NodeId value,
                       SafeLength safe) {
  if (builder.both(flow.reached, condition) == ir::Builder::never ||
      builder.both(flow.entered, condition) == ir::Builder::never) {
    return;
  }
  const auto [site, is_new] =
      site_numbers_.try_emplace({location.data(), message, safe}, fault_sites.size() + 1);
  if (is_new) {
    fault_sites.push_back({source_.location(location), message, builder[value].type == DType::u64,
                           safe.length, safe.dimension});
  }
  raise(only_if(condition,
                {builder.constant(DType::i32, site->second), builder.cast(DType::i64, value)}));
}

template <class Goal>
bool Context::prove(bool uses_path, const Goal& goal) {
  ir::RangeProver prover(builder.graph());
  if (uses_path) {
    prover.assume(flow.reached);
    prover.assume(flow.entered);
  }
  const bool proved = goal(prover);
  builder.spend(static_cast<std::size_t>(prover.effort()));
  return proved;
}

bool Context::is_always_within(NodeId position, NodeId extent) {
  return prove(false,
               [&](ir::RangeProver& prover) { return prover.proves_within(position, extent); });
}

bool Context::is_always_at_least(NodeId value, std::int64_t bound) {
  return prove(false,
               [&](ir::RangeProver& prover) { return prover.proves_at_least(value, bound); });
}

bool Context::is_within_here(NodeId position, NodeId extent) {
  return prove(true,
               [&](ir::RangeProver& prover) { return prover.proves_within(position, extent); });
}

bool Context::is_at_least_here(NodeId value, std::int64_t bound) {
  return prove(true, [&](ir::RangeProver& prover) { return prover.proves_at_least(value, bound); });
}

SafeLength Context::safe_length(NodeId position, NodeId extent) {
  const auto suffices = [&](int length) {
    return prove(true, [&](ir::RangeProver& prover) {
      prover.assume_at_least(extent, length);
      return prover.proves_within(position, extent);
    });
  };
  constexpr int longest = 64;
  if (builder[extent].op != ir::Op::dimension || !suffices(longest)) return {};
  // The prover may give up anywhere, so only a length that it has accepted is kept.
  int least = longest;
  for (int step = longest / 2; step > 0; step /= 2) {
    if (suffices(least - step)) least -= step;
  }
  return {static_cast<int>(builder[extent].payload), least};
}

}  // namespace vecc::frontend
