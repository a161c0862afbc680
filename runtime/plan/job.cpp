#include "runtime/plan/job.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/interface/parameters.hpp"

namespace vecc::detail {
namespace {

void advance(Job& job, const Job::Axis& axis, std::int64_t steps) {
  for (std::size_t i = 0; i < job.operands.size(); ++i) {
    job.operands[i].offset += steps * axis.strides[i];
  }
}

bool continues(const Job::Axis& inner, const Job::Axis& outer) {
  return std::ranges::equal(inner.strides, outer.strides,
                            [&](std::int64_t a, std::int64_t b) { return a * inner.extent == b; });
}

void cut(const Job& job, int rank_capacity, std::vector<Job>& boxes) {
  if (job.rank() == 1 || (job.rank() <= rank_capacity && job.items() < max_divided_items)) {
    boxes.push_back(job);
    return;
  }
  const Job::Axis& outer = job.axes.back();
  std::int64_t piece = (max_divided_items - 1) / (job.items() / outer.extent);
  if (piece > max_alignment) piece -= piece % max_alignment;
  if (piece == 0 || job.rank() > rank_capacity) piece = 1;
  for (std::int64_t start = 0; start < outer.extent; start += piece) {
    Job box = job;
    advance(box, outer, start);
    box.axes.back().extent = std::min(piece, outer.extent - start);
    cut(simplified(std::move(box)), rank_capacity, boxes);
  }
}

}  // namespace

std::int64_t Job::Operand::elements() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : core_extents) count *= extent;
  return count;
}

std::int64_t Job::items() const {
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.extent;
  return count;
}

std::int64_t Job::bytes(int operand) const {
  const Operand& array = operands[operand];
  std::int64_t count = array.by_value || items() == 0 ? 0 : size_of(array.stored);
  for (const Axis& axis : axes) count *= axis.strides[operand] == 0 ? 1 : axis.extent;
  if (array.row_stride != 0 && array.position_stride == 0) count *= ragged->rows;
  for (std::size_t i = 0; i < array.core_extents.size(); ++i) {
    count *= array.core_strides[i] == 0 ? 1 : array.core_extents[i];
  }
  return count;
}

int Job::lead() const {
  int best = signature->input_count;
  if (!needs_team(*signature)) return best;
  std::int64_t most = -1;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (operands[i].core_extents.empty() || bytes(i) <= most) continue;
    most = bytes(i);
    best = i;
  }
  return best;
}

Job simplified(Job job) {
  const int lead = job.lead();
  std::vector<Job::Axis> axes = std::exchange(job.axes, {});
  std::erase_if(axes, [](const Job::Axis& axis) { return axis.extent == 1; });
  for (Job::Axis& axis : axes) {
    if (axis.strides[lead] >= 0) continue;
    advance(job, axis, axis.extent - 1);
    for (std::int64_t& stride : axis.strides) stride = -stride;
  }
  std::ranges::sort(axes, {}, [&](const Job::Axis& axis) {
    const std::int64_t stride = axis.strides[lead];
    return std::pair(stride == 0 ? std::numeric_limits<std::int64_t>::max() : stride,
                     std::abs(axis.strides.back()));
  });
  for (Job::Axis& axis : axes) {
    if (!job.axes.empty() && continues(job.axes.back(), axis)) {
      job.axes.back().extent *= axis.extent;
    } else {
      job.axes.push_back(std::move(axis));
    }
  }
  if (job.axes.empty()) {
    // Unit strides let a single item use the kernel that longer arrays do.
    Job::Axis& only = job.axes.emplace_back();
    for (const Job::Operand& operand : job.operands) {
      const bool is_scalar_array = !operand.by_value && operand.core_extents.empty();
      only.strides.push_back(is_scalar_array ? size_of(operand.stored) : 0);
    }
  }
  return job;
}

std::vector<Job> cut_into_boxes(const Job& job) {
  std::vector<Job> boxes;
  if (job.items() > 0)
    cut(simplified(job), ParameterLayout(*job.signature, job.ragged.has_value()).rank_capacity(),
        boxes);
  return boxes;
}

}  // namespace vecc::detail
