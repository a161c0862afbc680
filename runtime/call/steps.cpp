#include "runtime/call/steps.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

namespace vecc::detail {
namespace {

// Costs count rounds of a loop.
constexpr double temporary_element_cost = 32;
constexpr double launch_cost = 2048;
constexpr std::int64_t shortest_guess = 256;

/// Items are taken in chunks that keep each temporary within this, which still fills any device.
constexpr std::int64_t most_chunk_bytes = std::int64_t{256} << 20;
constexpr std::int64_t chunks_in_memory = 256;
/// One item's temporaries cannot be cut up. They may take this share of the device's memory.
constexpr double most_memory_share = 0.25;
constexpr std::int64_t temporary_alignment = 256;

/// A number for each batch axis.
using Box = std::vector<std::int64_t>;

double guessed_rounds(const Signature& signature, const Job& job) {
  // A loop that only the kernel can count is taken to be worth a temporary row, but no matrix.
  std::int64_t guess = shortest_guess;
  for (const std::int64_t length : job.dimensions)
    guess = std::max(guess, 2 * std::min(length, INT64_MAX / 2));
  return rounds_of(signature, job.dimensions, guess);
}

class Planner {
 public:
  Planner(const Job& job, std::span<const Signature* const> steps, const DeviceProperties& device)
      : job_(job), steps_(steps), device_(device), is_ragged_(steps.size()) {
    for (const Job::Axis& axis : job.axes) chunk_.push_back(axis.extent);
    find_varying_axes();
    if (job.ragged) find_ragged_steps();
  }

  [[nodiscard]] bool pays() const {
    if (job_.ragged) return suit_ragged_rows();
    double cost = 0;
    double bytes = 0;
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      double each = guessed_rounds(*steps_[step], job_);
      for (const Signature::Operand& temporary : temporaries_of(step)) {
        if (!has_lengths(temporary)) return false;
        const double elements = product_of(temporary.core, job_.dimensions, 0);
        each += elements * temporary_element_cost;
        bytes += elements * size_of(temporary.type);
      }
      cost += launch_cost + (each * static_cast<double>(items_of(step)));
    }
    return fit(bytes) &&
           cost < guessed_rounds(*job_.signature, job_) * static_cast<double>(job_.items());
  }

  Steps plan(const std::function<Executable(std::size_t, const Job&)>& prepare) {
    if (!job_.ranges && !job_.ragged) choose_chunk();
    Steps steps;
    steps.first_temporary = static_cast<int>(job_.operands.size());
    place_temporaries(steps);
    std::map<std::pair<std::size_t, Box>, std::shared_ptr<const Executable>> executables;
    std::vector<std::optional<Box>> done(steps_.size());
    Box origin(chunk_.size());
    do {
      ++steps.chunks;
      for (std::size_t step = 0; step < steps_.size(); ++step) {
        Box own = origin;
        for (std::size_t axis = 0; axis < own.size(); ++axis) own[axis] *= varies_[step][axis];
        if (std::exchange(done[step], own) == own) continue;
        Steps::Run& run = steps.runs.emplace_back(Steps::Run{step, nullptr, {}});
        const Job job = job_at(own, run);
        auto& executable = executables[{step, chunk_kind(job)}];
        if (!executable) executable = std::make_shared<Executable>(prepare(step, job));
        run.executable = executable;
      }
    } while (advance(origin));
    return steps;
  }

 private:
  [[nodiscard]] std::span<const Signature::Operand> temporaries_of(std::size_t step) const {
    return steps_[step]->outputs().first(step + 1 < steps_.size() ? steps_[step]->outputs().size()
                                                                  : 0);
  }

  /// Without its temporary a scan would take for ever, so it is better to run out of memory.
  [[nodiscard]] bool fit(double bytes) const {
    return bytes <= most_memory_share * static_cast<double>(device_.memory_bytes) ||
           std::ranges::any_of(steps_.first(steps_.size() - 1),
                               [](const Signature* step) { return !step->running.empty(); });
  }

  /// A step that has nothing to do with the ragged rows runs once for all of them.
  void find_ragged_steps() {
    std::vector<bool> by_row;
    by_row.reserve(job_.operands.size());
    for (const Job::Operand& operand : job_.operands)
      by_row.push_back(operand.row_stride != 0 || operand.position_stride != 0);
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      const Signature& signature = *steps_[step];
      is_ragged_[step] =
          step + 1 == steps_.size() || signature.uses_first_dimension ||
          std::ranges::any_of(std::span(signature.arrays).first(signature.input_count),
                              [&](int array) { return by_row[array]; });
      by_row.insert(by_row.end(), temporaries_of(step).size(), is_ragged_[step]);
    }
  }

  /// The lengths of a temporary's core axes. Ragged rows follow each other on one of them, with a
  /// position to spare, since a row whose extent is negative may still be read at its start.
  [[nodiscard]] Box lengths_of(const Signature::Operand& temporary) const {
    Box lengths;
    for (const Extent& extent : temporary.core)
      lengths.push_back(extent.evaluate(job_.dimensions).value_or(-1));
    if (const RaggedAxis cut = cut_of(temporary); cut.axis >= 0)
      lengths[cut.axis] = (cut.scale * job_.dimensions[0]) + (cut.extra * job_.ragged->rows) + 1;
    return lengths;
  }

  /// Kernels take the extents of their inputs to be lengths, so never negative.
  [[nodiscard]] bool has_lengths(const Signature::Operand& temporary) const {
    return std::ranges::none_of(lengths_of(temporary), [](std::int64_t n) { return n < 0; });
  }

  [[nodiscard]] RaggedAxis cut_of(const Signature::Operand& temporary) const {
    return job_.ragged ? *ragged_room(temporary, job_.dimensions) : RaggedAxis{};
  }

  /// Any one row may be long, so the steps run whenever their temporaries can be laid out.
  [[nodiscard]] bool suit_ragged_rows() const {
    double bytes = 0;
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      for (const Signature::Operand& temporary : temporaries_of(step)) {
        if (!ragged_room(temporary, job_.dimensions) || !has_lengths(temporary)) return false;
        double own = static_cast<double>(items_of(step)) * size_of(temporary.type);
        for (const std::int64_t length : lengths_of(temporary)) own *= static_cast<double>(length);
        const bool for_each_row = is_ragged_[step] && cut_of(temporary).axis < 0;
        bytes += own * (for_each_row ? static_cast<double>(job_.ragged->rows) : 1);
      }
    }
    return fit(bytes);
  }

  /// A step runs once for items that give it the same inputs.
  void find_varying_axes() {
    std::vector<Box> of_array(job_.operands.size());
    for (const Job::Axis& axis : job_.axes) {
      for (std::size_t i = 0; i < of_array.size(); ++i) of_array[i].push_back(axis.strides[i] != 0);
    }
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      Box& varies = varies_.emplace_back(chunk_.size(), step + 1 == steps_.size());
      for (const int array : std::span(steps_[step]->arrays).first(steps_[step]->input_count))
        std::ranges::transform(varies, of_array[array], varies.begin(), std::bit_or());
      of_array.insert(of_array.end(), temporaries_of(step).size(), varies);
    }
  }

  /// In one chunk.
  [[nodiscard]] std::int64_t items_of(std::size_t step) const {
    std::int64_t items = 1;
    for (std::size_t axis = 0; axis < chunk_.size(); ++axis)
      items *= varies_[step][axis] != 0 ? chunk_[axis] : 1;
    return items;
  }

  void choose_chunk() {
    const auto budget =
        static_cast<double>(std::min(most_chunk_bytes, device_.memory_bytes / chunks_in_memory));
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      for (const Signature::Operand& temporary : temporaries_of(step)) {
        const double bytes =
            product_of(temporary.core, job_.dimensions, 0) * size_of(temporary.type);
        const auto most_items = static_cast<std::int64_t>(budget / std::max(bytes, 1.0));
        for (std::size_t axis = chunk_.size(); axis-- > 0 && items_of(step) > most_items;) {
          if (varies_[step][axis] == 0) continue;
          std::int64_t length = most_items / (items_of(step) / chunk_[axis]);
          if (length > max_alignment) length -= length % max_alignment;
          chunk_[axis] = std::max<std::int64_t>(length, 1);
        }
      }
    }
  }

  /// Adds them to the job's operands, each in C order.
  void place_temporaries(Steps& steps) {
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      std::int64_t& written = steps.bytes_written.emplace_back();
      for (const Signature::Operand& temporary : temporaries_of(step)) {
        Job::Operand& operand = job_.operands.emplace_back();
        operand.stored = temporary.type;
        operand.offset =
            divide_up(steps.temporary_bytes, temporary_alignment) * temporary_alignment;
        std::int64_t bytes = size_of(temporary.type);
        operand.core_extents = lengths_of(temporary);
        for (const std::int64_t length : operand.core_extents | std::views::reverse) {
          operand.core_strides.insert(operand.core_strides.begin(), bytes);
          bytes *= length;
        }
        if (const RaggedAxis cut = cut_of(temporary); cut.axis >= 0) {
          operand.join_rows(cut);
        } else if (is_ragged_[step]) {
          operand.row_stride = std::exchange(bytes, bytes * job_.ragged->rows);
        }
        for (std::size_t axis = 0; axis < chunk_.size(); ++axis) {
          job_.axes[axis].strides.push_back(bytes * varies_[step][axis]);
          if (varies_[step][axis] != 0) bytes *= chunk_[axis];
        }
        written += bytes;
        steps.temporary_bytes = operand.offset + bytes;
      }
    }
  }

  /// The job of the run's step for the chunk at `origin`. Fills in the run's offsets.
  Job job_at(const Box& origin, Steps::Run& run) const {
    Job job{steps_[run.step], job_.dimensions, {}, {}};
    if (is_ragged_[run.step]) {
      job.ragged = job_.ragged;
      if (run.step + 1 < steps_.size()) job.ragged->covered = -1;
    }
    for (std::size_t axis = 0; axis < chunk_.size(); ++axis) {
      const std::int64_t length = std::min(chunk_[axis], job_.axes[axis].extent - origin[axis]);
      job.axes.push_back({varies_[run.step][axis] != 0 ? length : 1, {}});
    }
    for (const int array : job.signature->arrays) {
      std::int64_t& offset = run.offsets.emplace_back();
      for (std::size_t axis = 0; axis < chunk_.size(); ++axis) {
        const std::int64_t stride = job_.axes[axis].strides[array];
        job.axes[axis].strides.push_back(stride);
        // Each chunk uses the temporaries anew.
        if (array < std::ssize(job_.signature->operands)) offset += origin[axis] * stride;
      }
      Job::Operand& operand = job.operands.emplace_back(job_.operands[array]);
      operand.misalignment = (operand.misalignment + offset) & (max_alignment - 1);
    }
    return job;
  }

  bool advance(Box& origin) const {
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      origin[axis] += chunk_[axis];
      if (origin[axis] < job_.axes[axis].extent) return true;
      origin[axis] = 0;
    }
    return false;
  }

  Job job_;
  std::span<const Signature* const> steps_;
  const DeviceProperties& device_;
  std::vector<bool> is_ragged_;  // For each step.
  Box chunk_;
  std::vector<Box> varies_;  // For each step: 1 on the axes along which its items differ, else 0.
};

}  // namespace

std::vector<std::int64_t> chunk_kind(const Job& chunk) {
  std::vector<std::int64_t> kind;
  kind.reserve(chunk.axes.size() + chunk.operands.size());
  for (const Job::Axis& axis : chunk.axes) kind.push_back(axis.extent);
  for (const Job::Operand& operand : chunk.operands) kind.push_back(operand.misalignment);
  return kind;
}

bool steps_pay(const Job& job, std::span<const Signature* const> steps,
               const DeviceProperties& device) {
  return !steps.empty() && Planner(job, steps, device).pays();
}

Steps plan_steps(const Job& job, std::span<const Signature* const> steps,
                 const DeviceProperties& device,
                 const std::function<Executable(std::size_t, const Job&)>& prepare) {
  return Planner(job, steps, device).plan(prepare);
}

}  // namespace vecc::detail
