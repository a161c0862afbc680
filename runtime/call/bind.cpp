#include "runtime/call/bind.hpp"

#include <algorithm>

#include <vecc/error.hpp>

#include "runtime/arrays/layout.hpp"
#include "runtime/call/shapes.hpp"
#include "runtime/call/types.hpp"
#include "runtime/interface/text.hpp"
#include "runtime/interface/variant.hpp"

namespace vecc::detail {
namespace {

/// The one stride that walks several axes in C order, if there is one.
std::optional<std::int64_t> merged_stride(const Dims& shape, const Dims& strides,
                                          const Dims& axes) {
  const Dims lengths = permuted(shape, axes);
  const auto merged = reshaped_strides(lengths, permuted(strides, axes), {element_count(lengths)});
  return merged ? std::optional((*merged)[0]) : std::nullopt;
}

bool cores_merge(const Shapes::Operand& operand, const Dims& strides) {
  return std::ranges::all_of(operand.core_axes, [&](const Dims& axes) {
    return merged_stride(operand.shape, strides, axes).has_value();
  });
}

/// A layout without gaps that is as near to `strides` as the core axes allow, so that copying is
/// cheap. What is broadcast stays so.
Placement staged(const Shapes::Operand& operand, DType type, const Dims& strides) {
  const auto pack = [&](const Dims& order, const Dims& unrolled) {
    Placement placement{Placement::Kind::staged, type, operand.shape, strides, 1};
    for (std::size_t i = order.size(); i-- > 0;) {
      const std::int64_t axis = order[i];
      const bool kept = std::ranges::contains(unrolled, axis) || strides[axis] != 0;
      placement.strides[axis] = kept ? placement.elements : 0;
      placement.elements *=
          kept ? operand.shape[axis] : std::min<std::int64_t>(operand.shape[axis], 1);
    }
    return placement;
  };
  Placement placement = pack(memory_order(strides), {});
  if (cores_merge(operand, placement.strides)) return placement;

  const Dims& core = operand.core_axes[0];
  Dims order;
  for (const std::int64_t axis : memory_order(strides)) {
    if (!std::ranges::contains(core, axis)) order.push_back(axis);
  }
  order.append(core);
  return pack(order, core);
}

/// Whether each thread reads its elements of the input before it, and it alone, overwrites them.
bool works_in_place(const Signature& signature, int input) {
  const Signature::Operand& operand = signature.operands[input];
  if (operand.gathered || operand.core.size() > 1) return false;
  if (!needs_team(signature)) return operand.core.empty();
  return operand.core.size() == 1 &&
         std::ranges::all_of(signature.outputs(),
                             [&](const auto& output) { return output.core == operand.core; });
}

/// Chunks travel in any order, so an output may only replace what its own chunk has read.
bool is_overwritten(const Signature& signature, const Shapes& shapes, int input,
                    const AnyArray& array, std::span<const AnyArray> outputs) {
  const auto same_axis = [&](std::int64_t own, std::int64_t theirs) {
    return own == theirs || (own < 0 && array.shape()[theirs] == 1);
  };
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Overlap overlap = overlap_with_outputs(array, outputs.subspan(i, 1));
    const Shapes::Operand& output = shapes.operands[signature.input_count + i];
    const bool in_step =
        overlap == Overlap::exact &&
        std::ranges::equal(shapes.operands[input].batch_axes, output.batch_axes, same_axis) &&
        works_in_place(signature, input);
    if (overlap != Overlap::none && !in_step) return true;
  }
  return false;
}

std::vector<std::int64_t> sizes_of(const Signature& signature, const Shapes& shapes,
                                   std::span<const Argument> arguments) {
  std::vector<std::int64_t> sizes = shapes.dimensions;
  const std::uint64_t wanted = sizing_inputs(signature);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    sizes.push_back(0);
    if ((wanted >> i & 1) == 0) continue;
    if (arguments[i].number() == nullptr) return {};
    sizes.back() = static_cast<std::int64_t>(
        number_bits(*arguments[i].number(), DType::i64, signature.operands[i].name));
  }
  return sizes;
}

void check_output(const AnyArray& array, const Signature::Operand& operand, int number) {
  if (!array.writable()) throw Error(formatted("the array for result {} is read-only", number));
  if (array.type() != operand.type) {
    throw Error(formatted("result {} is {}, but its output array is {}", number,
                          name_of(operand.type), name_of(array.type())));
  }
  if (array.size() == 0) return;  // NumPy gives it strides of 0.
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.strides()[axis] == 0 && array.shape()[axis] > 1) {
      throw Error(
          formatted("the array for result {} repeats an element along axis {}", number, axis));
    }
  }
}

void add_to_job(Job& job, const Shapes::Operand& operand, const Placement& placement,
                const AnyArray* array) {
  const std::int64_t size = size_of(placement.type);
  Job::Operand& added = job.operands.emplace_back();
  added.stored = placement.type;
  added.by_value = placement.kind == Placement::Kind::value;
  if (placement.kind == Placement::Kind::given) {
    added.misalignment = reinterpret_cast<std::intptr_t>(array->address()) % max_alignment;
  }
  for (const Dims& axes : operand.core_axes) {
    added.core_extents.push_back(element_count(permuted(operand.shape, axes)));
    added.core_strides.push_back(*merged_stride(operand.shape, placement.strides, axes) * size);
  }
  // The job has its fastest axis first.
  for (std::size_t i = 0; i < job.axes.size(); ++i) {
    const std::int64_t own = operand.batch_axes[job.axes.size() - 1 - i];
    job.axes[i].strides.push_back(own < 0 ? 0 : placement.strides[own] * size);
  }
}

void add_offsets(Bound& bound, const Options& options, Device device) {
  const AnyArray& offsets = *options.offsets;
  Job& job = bound.job;
  bound.stages_offsets =
      offsets.device() != device || overlap_with_outputs(offsets, options.out) != Overlap::none;
  const int bytes = size_of(offsets.type());
  Job::Ragged& ragged = job.ragged.emplace(
      Job::Ragged{offsets.size() - 1, bound.stages_offsets ? bytes : offsets.strides()[0] * bytes,
                  bytes, bound.shapes.covered});
  // A row's length may bound a reduction too.
  job.sizes.clear();
  for (std::size_t i = 0; i < job.operands.size(); ++i) {
    Job::Operand& operand = job.operands[i];
    const RaggedAxis cut = *ragged_axis(job.signature->operands[i], job.dimensions);
    if (cut.axis >= 0) {
      operand.join_rows(cut);
      if (cut.extra < 0) ragged.fewest = std::max(ragged.fewest, divide_up(-cut.extra, cut.scale));
    } else if (const std::int64_t axis = bound.shapes.operands[i].row_axis; axis >= 0) {
      operand.row_stride = bound.placements[i].strides[axis] * size_of(operand.stored);
    }
  }
}

}  // namespace

Overlap overlap_with_outputs(const AnyArray& input, std::span<const AnyArray> outputs) {
  Overlap overlap = Overlap::none;
  for (const AnyArray& output : outputs) {
    if (output.device() != input.device() || !may_overlap(input, output)) continue;
    if (input.address() != output.address() || size_of(input.type()) != size_of(output.type()) ||
        input.shape() != output.shape() || input.strides() != output.strides()) {
      return Overlap::partial;
    }
    overlap = Overlap::exact;
  }
  return overlap;
}

Bound bind(const Signature& signature, std::span<const Argument> arguments, const Options& options,
           Device device, bool fuses_conversions, std::int64_t covered) {
  Bound bound;
  const Shapes& shapes = bound.shapes = bind_shapes(signature, arguments, options, covered);
  bound.job.signature = &signature;
  bound.job.dimensions = shapes.dimensions;
  bound.job.sizes = sizes_of(signature, shapes, arguments);
  for (std::size_t axis = shapes.batch.size(); axis-- > 0;) {
    bound.job.axes.push_back({shapes.batch[axis], {}});
  }
  for (const Argument& argument : arguments) {
    if (argument.array() != nullptr && argument.array()->device().is_gpu()) {
      bound.results_on = argument.array()->device();
    }
  }

  for (int i = 0; i < std::ssize(signature.operands); ++i) {
    const Shapes::Operand& operand = shapes.operands[i];
    const int output = i - signature.input_count;
    const AnyArray* array = output < 0 ? arguments[i].array() : nullptr;
    if (output >= 0 && !options.out.empty()) array = &options.out[output];

    DType type = signature.operands[i].type;
    const Dims strides = array != nullptr ? array->strides() : c_strides(operand.shape);
    const Device home = array != nullptr ? array->device() : bound.results_on;
    bool usable = home == device && cores_merge(operand, strides);
    Placement::Kind kind = array != nullptr ? Placement::Kind::given : Placement::Kind::fresh;
    if (output >= 0) {
      if (array != nullptr) check_output(*array, signature.operands[i], output + 1);
    } else if (array != nullptr) {
      if (fuses_conversions) type = array->type();
      const Overlap overlap = overlap_with_outputs(*array, options.out);
      usable &=
          type == array->type() &&
          (overlap == Overlap::none || (overlap == Overlap::exact && works_in_place(signature, i)));
    } else {
      usable = arguments[i].number() != nullptr;
      kind = Placement::Kind::value;
    }
    bound.placements.push_back(usable ? Placement{kind, type, operand.shape, strides}
                                      : staged(operand, type, strides));
    if (device.is_gpu() && !home.is_gpu() && (array != nullptr || output >= 0)) {
      bound.placements.back().host_strides = strides;
      bound.placements.back().is_overwritten =
          output < 0 && is_overwritten(signature, shapes, i, *array, options.out);
    }
    add_to_job(bound.job, operand, bound.placements.back(), array);
  }
  if (options.offsets) add_offsets(bound, options, device);
  return bound;
}

}  // namespace vecc::detail
