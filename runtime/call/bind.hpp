#pragma once

// Decides where each operand will be while the kernels run, and makes the planner's job from that.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <vecc/argument.hpp>

#include "runtime/call/shapes.hpp"
#include "runtime/plan/job.hpp"

namespace vecc::detail {

/// How an input lies against the arrays in `Options::out`.
enum class Overlap : std::uint8_t {
  none,
  exact,  ///< Each output that it meets is the very same array.
  partial
};

Overlap overlap_with_outputs(const AnyArray& input, std::span<const AnyArray> outputs);

/// Where a kernel finds one operand.
struct Placement {
  enum class Kind : std::uint8_t {
    value,   ///< A number in the parameters.
    given,   ///< The caller's array.
    staged,  ///< A temporary array on the device, copied from or to the caller's.
    fresh,   ///< A new array in C order on the device, which is the result.
  };

  Kind kind = Kind::given;
  DType type = DType::f32;
  Dims shape;
  Dims strides;
  std::int64_t elements = 0;  ///< To allocate, if staged.
  /// If it is staged because it is on the host, its strides there. Otherwise absent.
  std::optional<Dims> host_strides{};
  /// On the host, an input whose memory an output would overwrite while others still need it.
  bool is_overwritten = false;
};

struct Bound {
  std::vector<Placement> placements;
  Shapes shapes;
  Job job;
  Device results_on = Device::cpu();
  bool stages_offsets = false;
};

/// With `fuses_conversions`, kernels can read inputs that are narrower than their parameters.
/// Throws Error if the arguments do not suit the function.
Bound bind(const Signature& signature, std::span<const Argument> arguments, const Options& options,
           Device device, bool fuses_conversions, std::int64_t covered);

}  // namespace vecc::detail
