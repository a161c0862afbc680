#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <vecc/array_like.hpp>

namespace vecc {

/// A plain number. It takes the type of the parameter that it is passed for.
using Number = std::variant<bool, std::int64_t, std::uint64_t, double>;

/// A nested list of plain numbers, in C order. It too takes its parameter's type.
struct NumberList {
  Dims shape;
  std::vector<Number> values;
};

/// One argument of a call: an array, a plain number or a list of them.
class Argument {
 public:
  /// It refers to a container's memory, which must outlive the call.
  template <ArrayLike T>
  Argument(T&& array)
      : value_(as_array(array)) {}  // NOLINT(bugprone-forwarding-reference-overload)
  Argument(Number number) : value_(number) {}
  Argument(NumberList list) : value_(std::move(list)) {}
  template <Element T>
  Argument(T number) : value_(widened(number)) {}

  /// Each is null unless the argument is of that kind.
  [[nodiscard]] const AnyArray* array() const { return std::get_if<AnyArray>(&value_); }
  [[nodiscard]] const Number* number() const { return std::get_if<Number>(&value_); }
  [[nodiscard]] const NumberList* list() const { return std::get_if<NumberList>(&value_); }

 private:
  template <class T>
  static Number widened(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      return number;
    } else if constexpr (std::is_unsigned_v<T>) {
      return static_cast<std::uint64_t>(number);
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<std::int64_t>(number);
    } else {
      return static_cast<double>(number);
    }
  }

  std::variant<Number, AnyArray, NumberList> value_;
};

/// Which axes of the arguments form the function's one core dimension.
class Axes {
 public:
  /// The last axis.
  Axes() = default;
  Axes(int axis) : listed_{axis} {}
  /// Several axes, which act as one in C order.
  Axes(std::initializer_list<int> axes) : listed_(axes) {}
  explicit Axes(std::vector<int> axes) : listed_(std::move(axes)) {}
  /// Every axis.
  static Axes all() {
    Axes axes;
    axes.all_ = true;
    return axes;
  }

  [[nodiscard]] bool is_all() const { return all_; }
  [[nodiscard]] bool is_default() const { return !all_ && listed_.empty(); }
  [[nodiscard]] const std::vector<int>& listed() const { return listed_; }

 private:
  std::vector<int> listed_;
  bool all_ = false;
};

/// The arrays that a call writes its results to: `x`, or `{x, y}`.
class Outputs : public std::vector<AnyArray> {
 public:
  Outputs() = default;
  Outputs(std::vector<AnyArray> arrays) : vector(std::move(arrays)) {}
  template <ArrayLike... Arrays>
  Outputs(Arrays&&... arrays) : vector{as_array(arrays)...} {}
};

/// What a call takes besides its arguments: `{.axis = 0, .keepdims = true}`.
struct Options {
  Axes axis{};
  /// Keeps length 1 on the chosen axes of scalar results.
  bool keepdims = false;
  /// Where the results go, one array each. Without it, they get new memory.
  Outputs out{};
  /// Where to compute. The default is the GPU that holds an operand, else Device::automatic().
  std::optional<Device> device{};
  Stream stream{};
  /// Told the share that is done, from 0 to 1, on the calling thread, now and then while a long
  /// call is running. What it throws ends the call.
  std::function<void(double)> progress{};
  /// m + 1 positions, i32 or i64, that cut the function's first dimension into m rows.
  std::optional<AnyArray> offsets{};
  /// Without `out`, gives each result its memory in place of vecc: writable, and in C order.
  std::function<AnyArray(DType, const Dims&, Device)> allocate{};
};

}  // namespace vecc
