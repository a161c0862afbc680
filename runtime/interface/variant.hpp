#pragma once

// The choices that are fixed when a kernel is compiled.

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/interface/signature.hpp"

namespace vecc::detail {

enum class Schedule : std::uint8_t {
  map,         ///< A thread computes whole items.
  transposed,  ///< A map whose inputs cross shared memory, since their fast axes differ.
  rows,        ///< A team shares an item, and lanes take adjacent core positions.
  columns,     ///< A team shares its items, and lanes take adjacent items.
  sorting,     ///< Checks the offsets of ragged rows, and lists the longer rows by their size.
};

/// How the lanes of one group reach an operand. The numbers are part of the kernel interface.
enum class Access : std::uint8_t {
  strided,      ///< One access a lane. Right for every array.
  wide,         ///< One aligned access for all lanes.
  value,        ///< A number in the parameters.
  repeat,       ///< All lanes share one element.
  staged,       ///< Through shared memory: turned if the schedule is transposed, else as it lies.
  dynamic,      ///< The parameters say which of strided, wide, value and staged it is.
  interleaved,  ///< In a map, the short rows of a whole group follow each other, and are aligned.
};

/// A row that is split among blocks is written by a later launch than the one that reduces it.
enum class Role : std::uint8_t {
  both,     ///< The parameters say which launch this is.
  reduces,  ///< Runs the phases, writes scalar results, and hands on what the array results need.
  writes,   ///< Writes the array results, in a geometry of its own.
};

/// A variant's rank when the parameters give it.
inline constexpr int any_rank = 0;
/// A variant's dimension when the parameters give it.
inline constexpr std::int64_t any_length = -1;

/// A variant's team size when the parameters give it.
inline constexpr int any_team = 0;

/// Up to here, positions in a row can be 32 bits, with room for a step past its end.
inline constexpr std::int64_t longest_narrow_row = 1'000'000'000;

inline constexpr int first_cluster_architecture = 90;

struct Variant {
  struct Operand {
    Access access = Access::dynamic;
    DType stored = DType::f32;  ///< An input may be narrower than its parameter.
    bool packed = false;        ///< Its core axes are in C order without gaps.
    bool common = false;        ///< All items share it, and it starts on a multiple of 16 bytes.
    friend auto operator<=>(const Operand&, const Operand&) = default;
  };

  Schedule schedule = Schedule::map;
  int lanes = 1;   ///< Adjacent elements in a group.
  int groups = 1;  ///< Groups that a thread loads before it computes.
  int rank = any_rank;
  bool crosses_rows = false;  ///< A map's groups run on from one row into the next.
  bool splits = false;        ///< Several blocks may share an item.
  /// A block loops over tiles, so any grid is right. Without the loop, which costs registers, the
  /// grid must have a block for each of the launch's tiles.
  bool strides = true;
  bool whole_groups = false;  ///< The first batch axis is a whole number of groups.
  bool realigns = false;      ///< Wide rows may start anywhere, as long as they all start alike.
  int registers = 0;          ///< The most for one thread, or 0 for as many as the assembler likes.
  int team = any_team;
  bool clustered = false;  ///< The blocks that share an item run together, and keep their parts.
  bool spreads = false;    ///< Each position along the signature's element axes has a team.
  bool narrow = false;     ///< No row is longer than longest_narrow_row.
  bool ranges = false;     ///< A launch can run one pass over a range of positions; see Word.
  bool clocked = false;    ///< Its blocks can stop taking tiles when their time is up; see Word.
  bool ragged = false;     ///< Each item has its own first dimension; see RowWord.
  bool one_round = false;  ///< A scan's rows are always cut into parts, of one round each.
  /// Threads side by side that load and store each other's runs of a scan or loop together.
  int turn = 1;
  Role role = Role::both;
  int slots = 0;  ///< With staged columns, the teams in a block...
  int chunk = 0;  ///< ...and the bytes that a thread copies at once.
  /// How far ahead inputs are fetched into cache: in KiB if staged or scanned, else in rounds of a
  /// loop.
  int lookahead = 0;
  std::vector<Operand> operands{};
  std::vector<std::int64_t> dimensions{};

  friend auto operator<=>(const Variant&, const Variant&) = default;
};

const char* name_of(Schedule schedule);
const char* name_of(Access access);
/// "map, 4 lanes x 2 groups, rank 1 (wide, value, wide)"
std::string to_string(const Variant& variant);

/// Whether the rows schedule passes some operand through shared memory.
bool stages_rows(const Variant& variant);
/// Likewise the columns schedule.
bool stages_columns(const Variant& variant);
/// Whether all items walk the same rows of some input.
bool has_common_rows(const Variant& variant);
/// Whether every pass walks the operand's one core axis, and reads it nowhere else.
bool splits_with_its_row(const Signature& signature, int operand);
/// The phases that the variant runs.
std::vector<Signature::Phase> phases_of(const Signature& signature, const Variant& variant);
/// Whether a team walks along an array result, and not just to one element of it.
bool walks_results(const Signature& signature, const Variant& variant);
/// Whether it writes elements that each have several loads in flight, which no lanes share.
bool is_stencil(const Signature& signature, const Variant& variant);
/// Whether all that its teams walk is results of several axes, where a GPU uses no lanes.
bool writes_planes(const Signature& signature, const Variant& variant);
/// Whether it is a stencil over planes, of which a GPU thread writes several lines at once.
bool writes_bands(const Signature& signature, const Variant& variant);
/// Whether the variant carries scans or loops.
bool carries(const Signature& signature, const Variant& variant);
/// Whether those run along one axis of several, so that the others need teams of their own.
bool must_spread(const Signature& signature);
/// Whether the element axes are alike for all ragged rows.
bool spreads_when_ragged(const Signature& signature);
/// Whether a team cannot share an item.
bool takes_one_thread(const Signature& signature, bool ragged);
/// The passes over its row that an item takes.
int passes(const Signature& signature, const Variant& variant);
/// The values in the state of the largest of them, or that the variant carries.
int largest_state(const Signature& signature, const Variant& variant);
/// The values in all of their states.
int state_values(const Signature& signature, const Variant& variant);

/// The length of an operand's core axis, if the variant knows it.
std::optional<std::int64_t> fixed_extent(const Signature& signature, const Variant& variant,
                                         int operand, int axis);
/// Whether a map has so few elements of an input for each item that it could load all at once.
bool can_interleave(const Signature& signature, const Variant& variant, int operand);

/// Whether the function needs a team: it has a phase or an array result.
bool needs_team(const Signature& signature);
bool has_array_results(const Signature& signature);
bool has_core_operands(const Signature& signature);

/// Why the function cannot run over ragged rows. Empty if it can.
std::string obstacle_to_offsets(const Signature& signature);

}  // namespace vecc::detail
