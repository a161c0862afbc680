#pragma once

// What the compiler tells the runtime about a function.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <vecc/type_rule.hpp>

namespace vecc::detail {

inline constexpr int max_operands = 64;
/// The most elements that a schedule may put in one partial of a fold.
inline constexpr int max_partial_elements = 32;

/// A public function before its type parameters are chosen. Tuples are flattened.
struct Prototype {
  struct TypeParameter {
    std::string name;
    std::vector<DType> allowed;
  };
  struct Slot {
    std::string name;         ///< Empty for an unnamed result.
    DType type = DType::f32;  ///< Unless `type_parameter` is set.
    int type_parameter = -1;
    int rank = 0;  ///< Core dimensions.
  };

  std::string name;
  std::string declaration;    ///< "add<T: number>(a: T, b: T) -> T"
  std::string documentation;  ///< The comment lines above it, without their '#'.
  std::vector<TypeParameter> type_parameters;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
};

/// An integer formula over a call's dimensions, in postfix order.
struct Extent {
  enum class Kind : std::uint8_t {
    constant,
    dimension,  ///< `value` indexes Signature::dimensions.
    add,
    subtract,
    multiply,
    floor_divide,
    less  ///< 0 or 1.
  };
  struct Term {
    Kind kind = Kind::constant;
    std::int64_t value = 0;
    friend bool operator==(const Term&, const Term&) = default;
  };

  std::vector<Term> terms;

  /// Nothing if the formula is empty, overflows or divides by zero.
  [[nodiscard]] std::optional<std::int64_t> evaluate(
      std::span<const std::int64_t> dimensions) const;
  friend bool operator==(const Extent&, const Extent&) = default;
};

/// A function with its types chosen, or one of its steps.
///
/// A function that would repeat a reduction or loop also comes as *steps*, which give the same
/// results when run in order. Each but the last writes temporary arrays that later ones read.
struct Signature {
  struct Dimension {
    std::string name;
    int input = -1;  ///< The i64 parameter that gives it, if it is given as a number.
  };
  struct Operand {
    std::string name;
    DType type = DType::f32;
    std::vector<Extent> core;  ///< A parameter's are each one dimension or one constant.
    /// An input that is read other than at the position that a phase or store is working on.
    bool gathered = false;
    /// A core axis on which each pass only touches the position that it is at, so that a range of
    /// positions needs only that part of the array; or -1. The second is for variants that spread.
    std::array<int, 2> cut_axis{-1, -1};
  };
  /// Independent reductions over one extent, which run as one pass.
  struct Phase {
    Extent extent;             ///< Empty if it depends on the item.
    std::vector<DType> state;  ///< The totals of its folds, in order.
    bool ordered = false;      ///< Some fold does not commute.
    /// Without an extent: its length, if that follows from integer inputs that are
    /// given as numbers. Those count on from the dimensions.
    Extent given_extent{};
    bool scans = false;  ///< Some of the `running` values run along it.
  };
  struct FaultSite {
    std::string location;  ///< "file:line:column"
    std::string message;   ///< With "{}" where the offending value goes.
    bool value_is_unsigned = false;
    /// A length from which it cannot happen, if the compiler found one, and of which dimension.
    std::int64_t safe_length = 0;
    int dimension = -1;
  };

  std::string name;
  std::vector<DType> types;  ///< One for each type parameter.
  std::vector<Dimension> dimensions;
  std::vector<Operand> operands;  ///< Inputs, then outputs.
  int input_count = 0;
  std::vector<Phase> phases;
  /// In a function whose array results have one shape, the reductions that depend on nothing but
  /// the position along some of its axes. They can run as phases too, after the others.
  std::vector<Phase> element_phases;
  /// Those axes, ascending. With `running` values, all but the axis that they run along.
  std::vector<int> element_axes;
  /// The states of the scans and loops that are carried along the array results, or if there
  /// are none, along the phases.
  std::vector<DType> running;
  bool serial = false;  ///< Some of those are loops, so one thread takes a whole item.
  bool uses_first_dimension = false;
  std::vector<FaultSite> fault_sites;  ///< Site n is entry n - 1. Empty if it cannot fault.
  int cost = 0;            ///< Rough instructions for one element, with each loop's body once.
  int wide_cost = 0;       ///< Of those, the ones in f64.
  bool has_loops = false;  ///< A thread runs a loop, or a fold that is in no phase.
  bool loops_are_counted = false;  ///< The dimensions alone decide the rounds of every one.
  /// Of a step, the array behind each operand: an operand of the function, or a temporary. Those
  /// are numbered on from there, in the order in which they are written.
  std::vector<int> arrays;
  /// The rounds of all loops in one item, as a sum of products. A factor is empty if it depends on
  /// the item.
  std::vector<std::vector<Extent>> rounds;

  [[nodiscard]] std::span<const Operand> inputs() const {
    return std::span(operands).first(static_cast<std::size_t>(input_count));
  }
  [[nodiscard]] std::span<const Operand> outputs() const {
    return std::span(operands).subspan(static_cast<std::size_t>(input_count));
  }
};

/// The core axis on which ragged rows of an operand follow each other. A row whose first dimension
/// is n takes `scale * n + extra` positions of it.
struct RaggedAxis {
  int axis = -1;  ///< If the operand does not have that dimension.
  std::int64_t scale = 0;
  std::int64_t extra = 0;
};

bool uses_first_dimension(const Extent& extent);
/// Whether offsets cut it.
bool is_ragged(const Signature::Operand& operand);
/// Nothing if the operand has that dimension twice, or in a formula of another form.
std::optional<RaggedAxis> ragged_axis(const Signature::Operand& operand,
                                      std::span<const std::int64_t> dimensions);
/// An axis that has room for any row, also for a formula such as n // 2. It is never negative.
std::optional<RaggedAxis> ragged_room(const Signature::Operand& operand,
                                      std::span<const std::int64_t> dimensions);

/// The product of the lengths that are not negative. An empty formula stands for `if_unknown`.
double product_of(std::span<const Extent> factors, std::span<const std::int64_t> dimensions,
                  std::int64_t if_unknown);
double rounds_of(const Signature& signature, std::span<const std::int64_t> dimensions,
                 std::int64_t if_unknown);
/// A bit for each input whose value, if it is a number, decides how a call is planned.
std::uint64_t sizing_inputs(const Signature& signature);
/// Whether a call of these dimensions can fault, other than by its offsets.
bool may_fault(const Signature& signature, std::span<const std::int64_t> dimensions);
/// Whether the dimensions tell the length of every phase.
bool has_known_phases(const Signature& signature);
/// Whether the dimensions tell how much work an item is.
bool has_known_work(const Signature& signature);

/// "'x'" for an input, and "result 2" for an output.
std::string describe_operand(const Signature& signature, std::size_t index);

/// "f32, f64"
std::string listed(TypeSet types);

/// "add<f32>", or the bare name without types.
std::string instance_name(const std::string& name, std::span<const DType> types);

}  // namespace vecc::detail
