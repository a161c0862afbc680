#pragma once

// A bound call, reduced to what decides how it runs.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/interface/signature.hpp"

namespace vecc::detail {

/// The largest alignment that a kernel relies on.
inline constexpr int max_alignment = 16;

/// A range starts on a multiple of this, so that its groups and rounds are aligned.
inline constexpr std::int64_t range_granule = 32;

/// All strides count bytes.
struct Job {
  struct Operand {
    DType stored = DType::f32;
    bool by_value = false;
    std::int64_t misalignment = 0;  ///< The array's address modulo max_alignment.
    std::int64_t offset = 0;        ///< Of the first item from that address.
    std::vector<std::int64_t> core_extents;
    std::vector<std::int64_t> core_strides;
    /// From one ragged row to the next: this, and `position_stride` for each position of the first.
    std::int64_t row_stride = 0;
    std::int64_t position_stride = 0;

    /// Lets the ragged rows follow each other on a core axis.
    void join_rows(const RaggedAxis& cut) {
      row_stride = cut.extra * core_strides[cut.axis];
      position_stride = cut.scale * core_strides[cut.axis];
    }
    /// In one item.
    [[nodiscard]] std::int64_t elements() const;
  };
  struct Axis {
    std::int64_t extent = 1;
    std::vector<std::int64_t> strides;  ///< One for each operand.
  };

  /// Rows are to be walked a range of positions at a time.
  struct Ranges {
    std::int64_t length = 0;  ///< A multiple of range_granule.
    bool spreads = false;     ///< Whether the variant must, or else must not.
    std::int64_t only = 0;    ///< Unless it is 0, passes of other lengths are walked whole.
  };

  /// Offsets cut the first dimension into rows. Each is an item, and `axes` has the other batch
  /// axes. Dimensions and core extents count all rows together.
  struct Ragged {
    std::int64_t rows = 0;
    std::int64_t offset_stride = 0;
    int offset_bytes = 0;
    std::int64_t covered = -1;  ///< See RowWord.
    std::int64_t fewest = 0;
  };

  const Signature* signature = nullptr;
  std::vector<std::int64_t> dimensions;
  std::vector<Operand> operands;
  std::vector<Axis> axes;  ///< The batch axes. Once simplified: at least one, the fastest first.
  std::optional<Ranges> ranges{};
  /// The dimensions, and then the inputs, for Signature::Phase::given_extent. Empty unless every
  /// one that matters is a number.
  std::vector<std::int64_t> sizes{};
  std::optional<Ragged> ragged{};

  /// Whether ragged outputs start at the first offset, which only the kernel knows.
  [[nodiscard]] bool shifts_outputs() const {
    return ragged && ragged->covered >= 0 && ragged->covered != dimensions[0];
  }
  [[nodiscard]] bool may_fault() const {
    return ragged || detail::may_fault(*signature, dimensions);
  }
  [[nodiscard]] int rank() const { return static_cast<int>(axes.size()); }
  [[nodiscard]] std::int64_t items() const;
  /// How much of a pass is in one range.
  [[nodiscard]] std::int64_t in_one_range(std::int64_t length) const {
    return ranges && (ranges->only == 0 || ranges->only == length)
               ? std::min(length, ranges->length)
               : length;
  }
  /// Nothing if only the kernel knows.
  [[nodiscard]] std::optional<std::int64_t> length_of(const Signature::Phase& phase) const {
    return phase.extent.terms.empty() ? phase.given_extent.evaluate(sizes)
                                      : phase.extent.evaluate(dimensions);
  }
  /// The bytes of the operand's distinct elements.
  [[nodiscard]] std::int64_t bytes(int operand) const;
  /// The operand whose layout matters most: a map's first output, or a team's largest array.
  [[nodiscard]] int lead() const;
};

/// Orders the axes as the lead operand has them in memory, and merges those that can be.
Job simplified(Job job);

/// Cuts a job into simplified jobs that each fit the parameters and index width of one launch.
std::vector<Job> cut_into_boxes(const Job& job);

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return (a / b) + (a % b == 0 ? 0 : 1);
}

}  // namespace vecc::detail
