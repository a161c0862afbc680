#include "runtime/call/shapes.hpp"

#include <algorithm>

#include <vecc/error.hpp>

#include "runtime/arrays/layout.hpp"
#include "runtime/call/types.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

bool contains(const Dims& axes, std::int64_t axis) { return std::ranges::contains(axes, axis); }

Dims without(const Dims& dims, std::size_t place) {
  Dims rest;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (i != place) rest.push_back(dims[i]);
  }
  return rest;
}

Dims shape_of(const Argument& argument) {
  if (const AnyArray* array = argument.array()) return array->shape();
  return argument.list() != nullptr ? argument.list()->shape : Dims{};
}

/// How many times `unit` goes into `shape`, also where both are empty.
std::int64_t times_as_long(const Dims& shape, const Dims& unit) {
  if (element_count(unit) > 0) return element_count(shape) / element_count(unit);
  const auto* longer = std::ranges::mismatch(shape, unit).in1;
  return longer == shape.end() ? 1 : *longer;
}

class Binder {
 public:
  Binder(const Signature& signature, std::span<const Argument> arguments, const Options& options,
         std::int64_t covered)
      : signature_(signature), arguments_(arguments), options_(options) {
    shapes_.covered = covered;
    for (const Argument& argument : arguments)
      shapes_.operands.push_back({shape_of(argument), {}, {}});
  }

  Shapes bind() {
    choose_axes();
    shapes_.dimensions.assign(signature_.dimensions.size(), -1);
    bind_given_dimensions();
    std::vector<Dims> loose;
    for (int input = 0; input < signature_.input_count; ++input) {
      loose.push_back(split_axes(input));
      bind_core(input);
    }
    if (options_.offsets) add_row_axis(loose);
    broadcast(loose);
    for (int output = signature_.input_count; output < std::ssize(signature_.operands); ++output) {
      shapes_.operands.push_back(shape_result(output));
    }
    if (options_.offsets) set_row_axis_apart();
    return std::move(shapes_);
  }

 private:
  /// Fills in `chosen_` if the function is one whose core axis can be chosen.
  void choose_axes() {
    const auto rank_above_one = [](const auto& operand) { return operand.core.size() > 1; };
    for (int input = 0; input < signature_.input_count; ++input) {
      const Signature::Operand& operand = signature_.operands[input];
      if (operand.core.empty() || (options_.offsets && !is_ragged(operand))) continue;
      if (widest_ < 0 || rank_of(input) > rank_of(widest_)) widest_ = input;
    }
    const Axes& axis = options_.axis;
    if (widest_ < 0 || std::ranges::any_of(signature_.operands, rank_above_one)) {
      if (!axis.is_default() || options_.keepdims) {
        throw Error(
            "axis and keepdims are for functions whose arrays each have one core dimension");
      }
      widest_ = -1;
      return;
    }
    const int rank = rank_of(widest_);
    if (axis.is_default()) chosen_.push_back(-1);
    for (int i = 0; axis.is_all() && i < rank; ++i) chosen_.push_back(i - rank);
    for (const int listed : axis.listed()) {
      const int from_end = checked_axis(listed, rank) - rank;
      if (contains(chosen_, from_end)) throw Error(formatted("axis {} is given twice", listed));
      chosen_.push_back(from_end);
    }
    std::ranges::sort(chosen_);
  }

  /// Sets the input's core axes, and returns its other axes, with -1 for any that it lacks.
  Dims split_axes(int input) {
    Shapes::Operand& operand = shapes_.operands[input];
    const int rank = rank_of(input);
    const auto core_rank = static_cast<int>(signature_.operands[input].core.size());
    const bool all_of_none =
        rank == 0 && options_.axis.is_all() && arguments_[input].number() == nullptr;
    if (rank < core_rank && !all_of_none) {
      throw Error(formatted("'{}' needs an array of at least {} {}, but its shape is {}",
                            name_of(input), core_rank, core_rank == 1 ? "axis" : "axes",
                            to_string(operand.shape)));
    }

    // A scalar parameter beside one-dimensional arrays has no other axes to line up with.
    const bool follows_choice = widest_ >= 0 && rank > 1 &&
                                (core_rank == 1 || (rank == rank_of(widest_) && !options_.offsets));
    Dims loose;
    if (!follows_choice) {
      for (int axis = 0; axis < rank - core_rank; ++axis) loose.push_back(axis);
      for (int axis = rank - core_rank; axis < rank; ++axis) {
        operand.core_axes.push_back(axis < 0 ? Dims{} : Dims{axis});
      }
      return loose;
    }
    Dims core;
    for (int axis = 0; axis < rank; ++axis) {
      (contains(chosen_, axis - rank) ? core : loose).push_back(axis);
    }
    if (core.size() < chosen_.size()) {
      throw Error(formatted(
          "axis {} of '{}' has no counterpart in '{}', whose shape {} lines up with its last axes",
          chosen_[0] + rank_of(widest_), name_of(widest_), name_of(input),
          to_string(operand.shape)));
    }
    if (core_rank == 1) {
      operand.core_axes.push_back(core);
    } else if (element_count(permuted(operand.shape, core)) != 1) {
      throw Error(formatted(
          "'{}' is one value for each row, so its shape {} must have length 1 on the axis that "
          "the rows of '{}' lie along, or leave that axis out",
          name_of(input), to_string(operand.shape), name_of(widest_)));
    }
    return loose;
  }

  void bind_given_dimensions() {
    for (std::size_t i = 0; i < signature_.dimensions.size(); ++i) {
      const auto& [name, input] = signature_.dimensions[i];
      if (input < 0) continue;
      const Number* number = arguments_[input].number();
      if (number == nullptr) {
        throw Error(
            formatted("'{}' is a dimension, so it takes a plain number, not an array", name));
      }
      const auto length = static_cast<std::int64_t>(number_bits(*number, DType::i64, name));
      if (length < 0) throw Error(formatted("the dimension '{}' cannot be {}", name, length));
      shapes_.dimensions[i] = length;
    }
  }

  void bind_core(int input) {
    const Shapes::Operand& operand = shapes_.operands[input];
    for (std::size_t axis = 0; axis < operand.core_axes.size(); ++axis) {
      const std::int64_t length = element_count(permuted(operand.shape, operand.core_axes[axis]));
      const Extent::Term term = signature_.operands[input].core[axis].terms[0];
      const bool named = term.kind == Extent::Kind::dimension;
      if (named && shapes_.dimensions[term.value] < 0) shapes_.dimensions[term.value] = length;
      const std::int64_t expected = named ? shapes_.dimensions[term.value] : term.value;
      if (length == expected) continue;
      throw Error(formatted("'{}' has shape {}, with a core length of {} where {} is needed{}",
                            name_of(input), to_string(operand.shape), length, expected,
                            named ? formatted(", since an earlier argument has {} = {}",
                                              signature_.dimensions[term.value].name, expected)
                                  : ""));
    }
  }

  [[nodiscard]] RaggedAxis ragged_axis_of(int operand) const {
    if (!options_.offsets) return {};
    if (const auto axis = ragged_axis(signature_.operands[operand], shapes_.dimensions))
      return *axis;
    throw Error(
        formatted("offsets cannot cut {0}: it may have '{1}' on one axis only, as a whole "
                  "multiple of {1} plus or minus a length",
                  describe_operand(signature_, operand), signature_.dimensions[0].name));
  }

  [[nodiscard]] std::int64_t rows() const { return options_.offsets->size() - 1; }

  /// The rows are a batch axis, in the place of the axis that they are cut from.
  void add_row_axis(std::vector<Dims>& loose) {
    after_rows_ = chosen_.empty() ? 0 : static_cast<std::size_t>(-1 - chosen_[chosen_.size() - 1]);
    for (int input = 0; input < signature_.input_count; ++input) {
      if (ragged_axis_of(input).axis < 0 || loose[input].size() <= after_rows_) continue;
      Dims with_gap;
      for (const std::int64_t axis : loose[input]) {
        with_gap.push_back(axis);
        if (with_gap.size() + after_rows_ == loose[input].size()) with_gap.push_back(-1);
      }
      loose[input] = with_gap;
    }
  }

  [[nodiscard]] std::size_t row_place() const { return shapes_.batch.size() - 1 - after_rows_; }

  void set_row_axis_apart() {
    const std::size_t place = row_place();
    for (Shapes::Operand& operand : shapes_.operands) {
      operand.row_axis = operand.batch_axes[place];
      operand.batch_axes = without(operand.batch_axes, place);
    }
    shapes_.batch = without(shapes_.batch, place);
  }

  /// The length of a result's axis on which the rows follow each other.
  std::int64_t joined_length(const RaggedAxis& ragged, std::int64_t given) {
    std::int64_t extra = 0;
    std::int64_t length = 0;
    bool overflows = __builtin_mul_overflow(ragged.extra, rows(), &extra);
    if (shapes_.covered < 0)
      shapes_.covered = std::max<std::int64_t>((given - extra) / ragged.scale, 0);
    shapes_.covered = std::min(shapes_.covered, shapes_.dimensions[0]);
    overflows = overflows || __builtin_mul_overflow(ragged.scale, shapes_.covered, &length) ||
                __builtin_add_overflow(length, extra, &length);
    if (overflows) throw Error("a dimension of a result overflows");
    // The kernel finds the row that is too short.
    return std::max<std::int64_t>(length, 0);
  }

  void broadcast(const std::vector<Dims>& loose) {
    std::size_t rank = options_.offsets ? after_rows_ + 1 : 0;
    for (const Dims& axes : loose) rank = std::max(rank, axes.size());
    std::vector<int> setter(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) shapes_.batch.push_back(1);
    if (options_.offsets) shapes_.batch[row_place()] = rows();

    for (int input = 0; input < signature_.input_count; ++input) {
      Shapes::Operand& operand = shapes_.operands[input];
      const std::size_t missing = rank - loose[input].size();
      for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::int64_t own = axis < missing ? -1 : loose[input][axis - missing];
        const std::int64_t length = own < 0 ? 1 : operand.shape[own];
        operand.batch_axes.push_back(length == 1 ? -1 : own);
        if (options_.offsets && axis == row_place() && length != 1 && length != rows()) {
          throw Error(formatted("'{}' has shape {}, with {} where the offsets give {} rows",
                                name_of(input), to_string(operand.shape), length, rows()));
        }
        if (length == 1 || length == shapes_.batch[axis]) continue;
        if (shapes_.batch[axis] != 1) {
          throw Error(
              formatted("the shapes {} of '{}' and {} of '{}' do not broadcast: {} against {}",
                        to_string(shapes_.operands[setter[axis]].shape), name_of(setter[axis]),
                        to_string(operand.shape), name_of(input), shapes_.batch[axis], length));
        }
        shapes_.batch[axis] = length;
        setter[axis] = input;
      }
    }
  }

  Shapes::Operand shape_result(int output) {
    const int number = output - signature_.input_count + 1;
    const std::vector<Extent>& formulas = signature_.operands[output].core;
    const RaggedAxis ragged = ragged_axis_of(output);
    Dims core;
    for (const Extent& extent : formulas) {
      const auto length = std::ssize(core) == ragged.axis ? 1 : extent.evaluate(shapes_.dimensions);
      if (!length || *length < 0) {
        throw Error(formatted("a dimension of result {} {}", number,
                              length ? formatted("would be negative ({})", *length)
                                     : "overflows or divides by zero"));
      }
      core.push_back(*length);
    }

    if (ragged.axis >= 0) {
      // An output array says how much the rows cover, and the kernel checks that.
      core[ragged.axis] = joined_length(
          ragged, options_.out.empty() ? shapes_.dimensions[0]
                                       : times_as_long(options_.out[number - 1].shape(),
                                                       arrange(core, formulas, true).shape));
    }
    Shapes::Operand result = arrange(core, formulas, ragged.axis >= 0);
    element_count(result.shape);
    if (!options_.out.empty() && options_.out[number - 1].shape() != result.shape) {
      throw Error(formatted("result {} has shape {}, but its output array has shape {}", number,
                            to_string(result.shape), to_string(options_.out[number - 1].shape())));
    }
    return result;
  }

  /// Puts a result's core axes among the batch axes. If it joins the rows, it has no axis for them.
  [[nodiscard]] Shapes::Operand arrange(const Dims& core, const std::vector<Extent>& formulas,
                                        bool joins_rows) const {
    Dims places;  // From the end.
    Dims lengths = core;
    for (std::int64_t axis = -std::ssize(core); axis < 0; ++axis) places.push_back(axis);
    if (widest_ >= 0 && (!core.empty() || (options_.keepdims && !options_.offsets))) {
      const Shapes::Operand& widest = shapes_.operands[widest_];
      places = chosen_;
      lengths = permuted(widest.shape, widest.core_axes[0]);
      if (core.empty()) {
        std::ranges::fill(lengths, 1);
      } else if (formulas != signature_.operands[widest_].core ||
                 core[0] != element_count(lengths)) {
        // A row of another dimension cannot be folded back into several axes.
        places = {chosen_.empty() ? -1 : chosen_[0] + std::ssize(chosen_) - 1};
        lengths = core;
      }
    }

    Shapes::Operand result;
    Dims placed;
    const std::int64_t rank = std::ssize(shapes_.batch) + std::ssize(places) - (joins_rows ? 1 : 0);
    const auto skip_rows = [&] {
      if (joins_rows && result.batch_axes.size() == row_place()) result.batch_axes.push_back(-1);
    };
    skip_rows();
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      const bool is_core = contains(places, axis - rank);
      result.shape.push_back(is_core ? lengths[placed.size()]
                                     : shapes_.batch[result.batch_axes.size()]);
      (is_core ? placed : result.batch_axes).push_back(axis);
      skip_rows();
    }
    if (core.size() == 1) {
      result.core_axes.push_back(placed);
    } else if (!core.empty()) {
      for (const std::int64_t axis : placed) result.core_axes.push_back({axis});
    }
    return result;
  }

  [[nodiscard]] int rank_of(int input) const {
    return static_cast<int>(shapes_.operands[input].shape.size());
  }
  [[nodiscard]] const std::string& name_of(int input) const {
    return signature_.operands[input].name;
  }

  const Signature& signature_;
  std::span<const Argument> arguments_;
  const Options& options_;
  Shapes shapes_;
  int widest_ = -1;  // The array argument that `axis` counts in, if the function takes `axis`.
  Dims chosen_;      // Counted from the end, so negative; ascending.
  std::size_t after_rows_ = 0;  // Batch axes after that of the ragged rows.
};

}  // namespace

Shapes bind_shapes(const Signature& signature, std::span<const Argument> arguments,
                   const Options& options, std::int64_t covered) {
  return Binder(signature, arguments, options, covered).bind();
}

}  // namespace vecc::detail
