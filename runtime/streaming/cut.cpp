#include "runtime/streaming/cut.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "runtime/interface/parameters.hpp"
#include "runtime/interface/tuning.hpp"

namespace vecc::detail {
namespace {

/// In fewer positions, carrying the states would cost more than the elements do.
constexpr std::int64_t fewest_positions = 256;
/// Up to here, it is better to keep a row whole than to send it again for each pass.
constexpr std::int64_t fewest_positions_of_several_passes = 4096;

/// A host operand's stride along one of the job's axes, which count from the fastest.
std::int64_t item_stride(const Bound& bound, std::size_t operand, std::size_t axis) {
  const Dims& own = bound.shapes.operands[operand].batch_axes;
  const std::int64_t which = own[own.size() - 1 - axis];
  return which < 0 || bound.job.axes[axis].extent == 1
             ? 0
             : std::abs((*bound.placements[operand].host_strides)[which]);
}

/// Of a core axis that is several of the array's, that of the last.
std::int64_t core_stride(const Bound& bound, std::size_t operand, std::size_t axis) {
  const Shapes::Operand& shape = bound.shapes.operands[operand];
  std::int64_t stride = 0;
  for (const std::int64_t own : shape.core_axes[axis]) {
    if (shape.shape[own] > 1) stride = std::abs((*bound.placements[operand].host_strides)[own]);
  }
  return stride;
}

/// The elements that a window holds along a core axis. What is broadcast stays so.
std::int64_t window_length(const Cut& cut, const Job::Operand& operand, std::size_t index,
                           int axis) {
  if (axis == cut.operands[index].row_axis) return cut.positions;
  return operand.core_strides[axis] == 0 ? std::min<std::int64_t>(operand.core_extents[axis], 1)
                                         : operand.core_extents[axis];
}

/// Each of the part's operands that is an operand of the function, with that one's number.
template <class Visit>
void for_each_array(const Signature& part, std::size_t count, const Visit& visit) {
  for (std::size_t i = 0; i < part.operands.size(); ++i) {
    const std::size_t array = part.arrays.empty() ? i : part.arrays[i];
    if (array < count) visit(part.operands[i], array);
  }
}

/// Whether the part spreads to walk the cut's rows, or nothing if it cannot walk them either way.
std::optional<bool> spreads_for(const Cut& cut, const Signature& part) {
  for (const bool spreads : {false, true}) {
    bool suits = spreads ? !part.element_axes.empty() : !must_spread(part);
    for_each_array(part, cut.operands.size(),
                   [&](const Signature::Operand& operand, std::size_t array) {
                     const int axis = cut.operands[array].row_axis;
                     suits &= axis < 0 || operand.cut_axis[spreads ? 1 : 0] == axis;
                   });
    if (suits) return spreads;
  }
  return std::nullopt;
}

class Cutter {
 public:
  Cutter(const Bound& bound, std::span<const Signature* const> parts)
      : bound_(bound), job_(bound.job), parts_(parts) {
    for (std::size_t i = 0; i < job_.operands.size(); ++i) {
      if (bound.placements[i].host_strides) on_host_.push_back(i);
    }
    std::ranges::sort(on_host_, std::greater(), [&](std::size_t i) {
      return std::pair(job_.bytes(static_cast<int>(i)), ~i);
    });
    cut_.operands.resize(job_.operands.size());
    for (const Job::Axis& axis : job_.axes) cut_.items.push_back(axis.extent);
  }

  std::optional<Cut> run(std::int64_t chunk_bytes, bool in_steps) {
    if (job_.items() == 0 || window_bytes(on_host_) <= static_cast<double>(chunk_bytes))
      return std::nullopt;
    find_rows(in_steps);
    std::vector<std::size_t> movable = on_host_;
    std::erase_if(movable, [&](std::size_t i) { return !varies(i, false); });
    // A step on what all items share runs again for each chunk, which must then be worth it.
    for (int i = 0; in_steps && i < job_.signature->input_count; ++i) {
      if (is_shared(i)) chunk_bytes = std::max(chunk_bytes, job_.bytes(i) / 16);
    }
    const std::vector<std::int64_t*> lengths = lengths_from_outermost();
    while (window_bytes(movable) > static_cast<double>(chunk_bytes) &&
           halve_one(lengths, movable)) {
    }

    for (const std::int64_t* length : lengths | std::views::reverse) {
      if (length != &cut_.positions) cut_.order.push_back(length - cut_.items.data());
    }
    if (cut_.positions == cut_.row_length) {
      cut_.positions = cut_.row_length = 0;
      for (Cut::Operand& operand : cut_.operands) operand.row_axis = -1;
    }
    std::erase_if(movable, [&](std::size_t i) { return !varies(i, true); });
    for (const std::size_t i : movable) cut_.operands[i].streamed = true;
    cut_.window_bytes = static_cast<std::int64_t>(window_bytes(movable));
    return movable.empty() ? std::nullopt : std::optional(cut_);
  }

 private:
  /// Takes the rows of the largest array whose rows can be cut, and those that go with them.
  void find_rows(bool in_steps) {
    const auto takes_several_boxes = [&](const Signature* part) {
      return job_.rank() > ParameterLayout(*part).rank_capacity();
    };
    if (parts_.empty() || std::ranges::any_of(parts_, takes_several_boxes)) return;
    for (const std::size_t i : on_host_) {
      // Cutting it would not cut the items, whose temporaries must then all be there at once.
      if (in_steps && is_shared(i)) continue;
      std::vector<int> axes(job_.operands[i].core_extents.size());
      std::ranges::iota(axes, 0);
      // The longest gives the smallest windows, and leaves the shortest loops inside a thread.
      std::ranges::sort(axes, std::greater(), [&](int axis) {
        return std::pair(job_.operands[i].core_extents[axis], core_stride(bound_, i, axis));
      });
      for (const int axis : axes) {
        if (job_.operands[i].core_strides[axis] == 0) continue;
        const Extent& extent = job_.signature->operands[i].core[axis];
        const std::int64_t length = job_.operands[i].core_extents[axis];
        if (length <= range_granule || (cut_.row_length > 0 && extent != cut_.row_extent)) continue;
        cut_.operands[i].row_axis = axis;
        if (std::ranges::all_of(parts_, [&](const Signature* part) {
              return spreads_for(cut_, *part).has_value();
            })) {
          cut_.row_extent = extent;
          cut_.positions = cut_.row_length = length;
          break;
        }
        cut_.operands[i].row_axis = -1;
      }
    }
  }

  [[nodiscard]] bool is_shared(std::size_t operand) const {
    return std::ranges::any_of(job_.axes, [&](const Job::Axis& axis) {
      return axis.extent > 1 && axis.strides[operand] == 0;
    });
  }

  /// Whether the operand differs along an axis that can be cut, or with `only_cut` one that is.
  [[nodiscard]] bool varies(std::size_t operand, bool only_cut) const {
    for (std::size_t axis = 0; axis < cut_.items.size(); ++axis) {
      if (item_stride(bound_, operand, axis) != 0 &&
          (!only_cut || cut_.items[axis] < job_.axes[axis].extent))
        return true;
    }
    return cut_.operands[operand].row_axis >= 0;
  }

  [[nodiscard]] double window_bytes(std::span<const std::size_t> operands) const {
    double total = 0;
    for (const std::size_t i : operands) {
      const Job::Operand& operand = job_.operands[i];
      double bytes = size_of(operand.stored);
      for (std::size_t axis = 0; axis < cut_.items.size(); ++axis)
        bytes *= static_cast<double>(item_stride(bound_, i, axis) == 0 ? 1 : cut_.items[axis]);
      for (int axis = 0; axis < std::ssize(operand.core_extents); ++axis)
        bytes *= static_cast<double>(window_length(cut_, operand, i, axis));
      total += bytes;
    }
    return total;
  }

  /// The chunk's lengths, as the largest array has them in memory.
  std::vector<std::int64_t*> lengths_from_outermost() {
    const std::size_t lead = on_host_[0];
    std::vector<std::pair<std::int64_t, std::int64_t*>> axes;
    axes.reserve(cut_.items.size() + 1);
    for (std::size_t axis = 0; axis < cut_.items.size(); ++axis)
      axes.emplace_back(item_stride(bound_, lead, axis), &cut_.items[axis]);
    const int row_axis = cut_.operands[lead].row_axis;
    if (cut_.row_length > 0)
      axes.emplace_back(row_axis < 0 ? 0 : core_stride(bound_, lead, row_axis), &cut_.positions);
    std::vector<std::int64_t*> lengths;
    while (!axes.empty()) {
      const auto outermost =
          std::ranges::max_element(axes, {}, [](const auto& axis) { return axis.first; });
      lengths.push_back(outermost->second);
      axes.erase(outermost);
    }
    return lengths;
  }

  [[nodiscard]] std::int64_t shortest(const std::int64_t* length) const {
    if (length != &cut_.positions) return 1;
    // A thread that takes a whole line of a matrix needs many others beside it.
    if (job_.operands[on_host_[0]].core_extents.size() > 1)
      return *spreads_for(cut_, *parts_[0]) ? range_granule : fewest_positions;
    const bool rereads = parts_.size() > 1 || passes(*parts_[0], {}) > 1;
    return rereads ? fewest_positions_of_several_passes : fewest_positions;
  }

  /// An operand that does not vary along an axis travels again with each chunk along it. So this
  /// takes the outermost axis that saves about as much as any. Returns whether one was worth it.
  bool halve_one(std::span<std::int64_t* const> lengths, std::span<const std::size_t> operands) {
    const double before = window_bytes(operands);
    std::vector<double> savings;
    for (std::int64_t* length : lengths) {
      const std::int64_t whole = std::exchange(*length, 0);
      savings.push_back(whole > shortest(length) ? before - window_bytes(operands) : 0);
      *length = whole;
    }
    const double most = savings.empty() ? 0 : std::ranges::max(savings);
    if (most < before / 4) return false;
    std::int64_t& length =
        *lengths[std::ranges::find_if(savings,
                                      [&](double saving) { return saving >= 0.9 * most; }) -
                 savings.begin()];
    length = floor_power_of_two(length - 1);
    return true;
  }

  const Bound& bound_;
  const Job& job_;
  std::span<const Signature* const> parts_;
  std::vector<std::size_t> on_host_;  // The largest first.
  Cut cut_;
};

/// Packs the operand's window, with its axes in the order that they have on the host.
void lay_out_window(const Bound& bound, const Cut& cut, std::size_t index, Job& job) {
  struct Axis {
    std::int64_t host_stride;
    std::int64_t length;
    std::int64_t* stride;
  };
  Job::Operand& operand = job.operands[index];
  std::vector<Axis> axes;
  for (int axis = static_cast<int>(operand.core_extents.size()); axis-- > 0;) {
    if (operand.core_strides[axis] == 0) continue;
    axes.push_back({core_stride(bound, index, axis), window_length(cut, operand, index, axis),
                    &operand.core_strides[axis]});
  }
  for (std::size_t axis = 0; axis < job.axes.size(); ++axis) {
    job.axes[axis].strides[index] = 0;
    if (const std::int64_t stride = item_stride(bound, index, axis))
      axes.push_back({stride, job.axes[axis].extent, &job.axes[axis].strides[index]});
  }
  for (std::int64_t bytes = size_of(operand.stored); !axes.empty();) {
    const auto innermost = std::ranges::min_element(axes, {}, &Axis::host_stride);
    *innermost->stride = bytes;
    bytes *= innermost->length;
    axes.erase(innermost);
  }
}

}  // namespace

std::optional<Cut> choose_cut(const Bound& bound, std::span<const Signature* const> parts,
                              bool in_steps, std::int64_t chunk_bytes) {
  return Cutter(bound, parts).run(chunk_bytes, in_steps);
}

std::optional<Job::Ranges> ranges_for(const Cut& cut, const Signature& part) {
  bool uses_rows = false;
  for_each_array(part, cut.operands.size(), [&](const Signature::Operand&, std::size_t array) {
    uses_rows |= cut.operands[array].row_axis >= 0;
  });
  if (!uses_rows) return std::nullopt;
  return Job::Ranges{cut.positions, *spreads_for(cut, part), cut.row_length};
}

Job job_at(const Bound& bound, const Cut& cut, std::span<const std::int64_t> origin,
           std::vector<std::int64_t>& offsets) {
  Job job = bound.job;
  offsets.assign(job.operands.size(), 0);
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    job.axes[axis].extent = std::min(cut.items[axis], job.axes[axis].extent - origin[axis]);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (!cut.operands[i].streamed) offsets[i] += origin[axis] * job.axes[axis].strides[i];
    }
  }
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    job.operands[i].misalignment =
        (job.operands[i].misalignment + offsets[i]) & (max_alignment - 1);
    if (cut.operands[i].streamed) lay_out_window(bound, cut, i, job);
  }
  if (cut.row_length > 0) job.ranges = {cut.positions};
  return job;
}

}  // namespace vecc::detail
