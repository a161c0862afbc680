#include "runtime/plan/access.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/plan/team.hpp"

namespace vecc::detail {
namespace {

std::int64_t first_address(const Job::Operand& operand) {
  return operand.misalignment + operand.offset;
}

/// Whether item k of the operand is k steps along its first axis, for every k.
bool is_linear(const Job& job, int operand) {
  for (int axis = 1; axis < job.rank(); ++axis) {
    const Job::Axis& inner = job.axes[axis - 1];
    if (job.axes[axis].strides[operand] != inner.strides[operand] * inner.extent) return false;
  }
  return true;
}

/// Whether every group starts on a multiple of its own size.
bool is_aligned(const Job& job, const Variant& variant, int index, const Tuning& tuning) {
  if (!tuning.gpu) return true;
  const Job::Operand& operand = job.operands[index];
  const int size = size_of(operand.stored);
  const auto keeps_alignment = [&](std::int64_t bytes, std::int64_t extent) {
    return extent <= 1 || bytes % std::min(variant.lanes * size, max_alignment) == 0;
  };
  // A ragged row starts anywhere.
  const Job::Operand none;
  const Job::Operand& model = variant.realigns ? job.operands[job.lead()] : none;
  const bool shifts = job.shifts_outputs() && index >= job.signature->input_count;
  if (!keeps_alignment(operand.row_stride - model.row_stride, 2) ||
      !keeps_alignment(operand.position_stride - model.position_stride, 2) ||
      (shifts && !keeps_alignment(operand.position_stride, 2)))
    return false;
  if (variant.realigns) {
    const int lead = job.lead();
    const auto in_step = [&](const Job::Axis& axis) {
      return keeps_alignment(axis.strides[index] - axis.strides[lead], axis.extent);
    };
    const bool lead_shifts = job.shifts_outputs() && lead >= job.signature->input_count;
    return !lead_shifts && operand.core_extents.size() == 1 &&
           size == size_of(job.operands[lead].stored) &&
           keeps_alignment(first_address(operand) - first_address(job.operands[lead]), 2) &&
           std::ranges::all_of(job.axes, in_step);
  }
  if (!keeps_alignment(first_address(operand) - (skew_of(job, variant, tuning) * size), 2)) {
    return false;
  }
  if (variant.crosses_rows) return true;

  const bool along_core = variant.schedule == Schedule::rows;
  for (int axis = along_core ? 0 : 1; axis < job.rank(); ++axis) {
    if (!keeps_alignment(job.axes[axis].strides[index], job.axes[axis].extent)) return false;
  }
  for (std::size_t axis = 0; axis + (along_core ? 1 : 0) < operand.core_strides.size(); ++axis) {
    if (!keeps_alignment(operand.core_strides[axis], operand.core_extents[axis])) return false;
  }
  return true;
}

bool is_interleaved(const Job& job, const Variant& variant, int index, const Tuning& tuning) {
  const Job::Operand& operand = job.operands[index];
  if (!can_interleave(*job.signature, variant, index) || !is_packed(operand)) return false;
  const std::int64_t row = operand.elements() * size_of(operand.stored);
  const std::int64_t alignment = tuning.gpu ? std::gcd(variant.lanes * row, max_alignment) : 1;
  const auto keeps_alignment = [&](const Job::Axis& axis) {
    return axis.strides[index] % alignment == 0;
  };
  return job.axes[0].strides[index] == row &&
         (first_address(operand) - (skew_of(job, variant, tuning) * row)) % alignment == 0 &&
         std::ranges::all_of(std::span(job.axes).subspan(1), keeps_alignment);
}

}  // namespace

std::int64_t skew_of(const Job& job, const Variant& variant, const Tuning& tuning) {
  if (!tuning.gpu || variant.schedule != Schedule::map || variant.crosses_rows || job.rank() > 1) {
    return 0;
  }
  const Job::Operand& output = job.operands[job.lead()];
  return (first_address(output) & (max_alignment - 1)) / size_of(output.stored) % variant.lanes;
}

Access best_access(const Job& job, const Variant& variant, int index, const Tuning& tuning) {
  const Job::Operand& operand = job.operands[index];
  if (operand.by_value) return Access::value;
  const bool is_input = index < job.signature->input_count;
  std::int64_t stride = job.axes[0].strides[index];

  if (variant.schedule == Schedule::transposed) {
    const std::int64_t across = job.axes[1].strides[index];
    const bool turned = is_input && across != 0 && std::abs(across) < std::abs(stride);
    return turned ? Access::staged : Access::strided;
  }
  if (variant.schedule == Schedule::rows) {
    if (operand.core_strides.empty()) return Access::strided;
    stride = operand.core_strides.back();
  } else if (variant.crosses_rows && !is_linear(job, index)) {
    return Access::strided;
  } else if (stride == 0 && is_input) {
    return Access::repeat;
  } else if (is_interleaved(job, variant, index, tuning)) {
    return Access::interleaved;
  }
  const bool wide = stride == size_of(operand.stored) && is_aligned(job, variant, index, tuning);
  return wide ? Access::wide : Access::strided;
}

bool is_packed(const Job::Operand& operand) {
  std::int64_t expected = size_of(operand.stored);
  for (std::size_t axis = operand.core_extents.size(); axis-- > 0;) {
    if (operand.core_extents[axis] > 1 && operand.core_strides[axis] != expected) return false;
    expected *= operand.core_extents[axis];
  }
  return true;
}

bool is_common(const Job& job, int index) {
  const Job::Operand& operand = job.operands[index];
  return !operand.core_extents.empty() && first_address(operand) % max_alignment == 0 &&
         std::ranges::all_of(job.axes,
                             [&](const Job::Axis& axis) { return axis.strides[index] == 0; });
}

bool can_stage(const Job& job, int index) {
  const Job::Operand& operand = job.operands[index];
  if (job.ragged) {
    return job.items() == 1 && operand.core_extents.size() == 1 && operand.row_stride == 0 &&
           is_packed(operand) && operand.position_stride == size_of(operand.stored);
  }
  return job.rank() == 1 && !operand.core_extents.empty() && is_packed(operand) &&
         job.axes[0].strides[index] > 0 &&
         job.axes[0].strides[index] == operand.elements() * size_of(operand.stored);
}

bool serves(const Variant& variant, const Job& job, const Tuning& tuning) {
  if (variant.rank != any_rank && variant.rank != job.rank()) return false;
  if (variant.ragged != job.ragged.has_value() || variant.schedule == Schedule::sorting)
    return false;
  // A scan's first group may only be cut short at the start of its row.
  if (job.ranges && variant.realigns && carries(*job.signature, variant)) return false;
  if (variant.schedule == Schedule::transposed && job.rank() < 2) return false;
  if (variant.whole_groups && job.axes[0].extent % variant.lanes != 0) return false;
  if (variant.crosses_rows && job.rank() < 2) return false;
  if (job.ranges && (!variant.ranges || variant.spreads != job.ranges->spreads)) return false;
  if (variant.narrow && !has_narrow_rows(job, variant)) return false;
  for (std::size_t i = 0; i < job.dimensions.size(); ++i) {
    if (variant.dimensions[i] != any_length && variant.dimensions[i] != job.dimensions[i]) {
      return false;
    }
  }
  for (int i = 0; i < std::ssize(job.operands); ++i) {
    const auto [access, stored, packed, common] = variant.operands[i];
    if (common && !is_common(job, i)) return false;
    if (stored != job.operands[i].stored || (packed && !is_packed(job.operands[i]))) return false;
    const Access best = best_access(job, variant, i, tuning);
    if (access == Access::staged && variant.schedule == Schedule::rows) {
      if (!can_stage(job, i) || (variant.lanes > 1 && best != Access::wide)) return false;
    } else if (access != Access::dynamic && access != best) {
      return false;
    }
  }
  return true;
}

}  // namespace vecc::detail
