#pragma once

// Finds the items of a group in memory, and loads and stores a group's lanes.

#include <functional>

#include "codegen/emit/kernel.hpp"

namespace vecc::codegen {

/// Adjacent items, or adjacent positions in a row. In a group that is cut short, the lanes past
/// either end repeat the nearest real one, so they can be computed and stored like any other.
struct Group {
  int lanes = 1;
  Value first;   ///< The first lane's position, which is negative if a skew leaves it out.
  Value length;  ///< Of the row. Absent if the group is known to be whole.
  bool skewed = false;
  Value left{};  ///< If it is at hand, an i32 that stands for `length - first` up to `lanes`.

  [[nodiscard]] Value is_whole(Builder& b) const;
  /// The lanes before the end of the row, as an i32. Absent if the group is known to be whole.
  [[nodiscard]] Value count() const;
  /// Each lane's distance from `first`.
  [[nodiscard]] Value offsets(Builder& b) const;
};

/// Where a group's elements of one operand are.
struct Place {
  int operand = 0;
  Group group;
  Value start;
  Value stride;
  Value wide;         ///< Whether a whole group is one aligned access.
  Value core_stride;  ///< Of a staged column. Otherwise absent: the parameters have it.
  /// Each lane's offset from `start`, where that is not a multiple of the stride.
  std::function<Value()> scattered;

  /// An address for each lane.
  [[nodiscard]] Value addresses() const;
};

/// Values are in their stored type, as memory holds them.
Value load(Kernel& k, const Place& place);
/// Loads the elements `shift` after those of a whole wide group, in a row that goes on for at least
/// `room` more. It takes them from aligned groups, which the other loads of a stencil then share.
Value load_shifted(Kernel& k, const Place& place, std::int64_t shift, std::int64_t room);
void store(Kernel& k, const Place& place, Value value);
/// Loads from an address for each lane. Lanes where `mask` fails touch nothing, and give zero.
Value gather(Kernel& k, int operand, Value addresses, Value mask);

/// The group of items that a thread is computing.
struct Items {
  std::vector<Place> places;  ///< One for each operand; with core axes, of the first element.
  /// For each input with a few core elements, all of them in C order, so that loops find them in
  /// registers. Empty for the others.
  std::vector<Values> small_rows;
  Values arguments;  ///< One for each input. As loaded; absent for numbers and rows.
};

/// Group number `index`, of `lanes` adjacent items.
Items locate_items(Kernel& k, Value index, int lanes);
/// Fills in `items.arguments`, which are undefined unless `present`.
void load_arguments(Kernel& k, Items& items, Value present);

/// Fills in `items.small_rows`.
void load_small_rows(Kernel& k, Items& items);

/// Splits a number of a group or tile into its coordinate on `axis`, and what is left for later
/// axes.
struct Coordinate {
  Value position;
  Value rest;
};
Coordinate split_off(Kernel& k, Value index, Value axis);
/// Each operand's offset along the axes from `first_axis` on.
Values outer_offsets(Kernel& k, Value rest, int first_axis, std::span<const int> operands);
std::vector<int> all_operands(const Kernel& k);

}  // namespace vecc::codegen
