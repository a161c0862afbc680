#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vecc/argument.hpp>
#include <vecc/array.hpp>
#include <vecc/error.hpp>

namespace vecc {

namespace detail {
class KernelSource;
class FunctionState;
struct ModuleState;
}  // namespace detail

/// How a call would run, and why.
struct Explanation {
  struct Result {
    std::string name;  ///< Empty unless the function names it.
    DType type;
    Dims shape;
  };
  struct Launch {
    std::int64_t grid;  ///< Blocks; on the CPU, tasks.
    int block;          ///< Threads in a block.
    std::int64_t shared_bytes;
    std::string work;
  };
  struct Step {
    std::string schedule;
    std::string variant;
    std::vector<std::string> reasons;
    std::int64_t launch_count = 0;
    std::int64_t temporary_bytes = 0;  ///< Of the arrays that it writes for later steps.
  };

  std::string function;  ///< With its types: "add<f32>".
  std::string device;
  std::vector<Result> results;
  std::string schedule;  ///< "map", "transposed", "team" or "steps".
  std::string variant;
  std::vector<std::string> reasons;
  /// In order, if the call keeps reductions or loops in temporary arrays so as not to repeat them.
  std::vector<Step> steps;
  std::int64_t chunks =
      0;  ///< In which large host arrays travel. Launches are then the first items'.
  std::int64_t launch_count = 0;  ///< Before any slicing to a launch budget.
  std::vector<Launch> launches;   ///< The first few.
  std::int64_t scratch_bytes = 0;
  std::int64_t temporary_bytes = 0;  ///< Of all steps.
  std::int64_t bytes_moved = 0;      ///< Each operand's distinct elements, once.
  bool may_fault = false;
};

/// What a function of a module returns. It converts to an Array if there is one result.
class Results : public std::vector<AnyArray> {
 public:
  explicit Results(std::vector<AnyArray> arrays) : vector(std::move(arrays)) {}

  /// These throw Error if there is no such result, or its elements are not of type T.
  template <Element T>
  [[nodiscard]] Array<T> get(std::size_t index) const {
    return Array<T>(checked(index, false));
  }
  template <Element T>
  operator Array<T>() const {
    return Array<T>(checked(0, true));
  }
  /// So that one call's result can be the next one's argument.
  operator Argument() const { return checked(0, true); }

 private:
  [[nodiscard]] const AnyArray& checked(std::size_t index, bool only) const;
};

/// A public function of a module. Any thread may call it.
class Function {
 public:
  explicit Function(std::shared_ptr<detail::FunctionState> state) : state_(std::move(state)) {}

  [[nodiscard]] const std::string& name() const;
  /// As the source declares it: "add<T: number>(a: T, b: T) -> T".
  [[nodiscard]] const std::string& declaration() const;

  /// Applies the function to every item of the arguments. Results stay on the GPU if an argument
  /// is there; otherwise they come back to the host.
  [[nodiscard]] std::vector<AnyArray> call(std::span<const Argument> arguments,
                                           const Options& options = {}) const;
  /// The same, as `f(x, y, {.axis = 0})`. A variadic function could not take those braces.
  Results operator()(const Options& options = {}) const { return Results(call({}, options)); }
  Results operator()(const Argument& a, const Options& options = {}) const {
    return Results(call({&a, 1}, options));
  }
  Results operator()(const Argument& a, const Argument& b, const Options& options = {}) const {
    return Results(call(std::array{a, b}, options));
  }
  Results operator()(const Argument& a, const Argument& b, const Argument& c,
                     const Options& options = {}) const {
    return Results(call(std::array{a, b, c}, options));
  }
  Results operator()(const Argument& a, const Argument& b, const Argument& c, const Argument& d,
                     const Options& options = {}) const {
    return Results(call(std::array{a, b, c, d}, options));
  }
  Results operator()(const Argument& a, const Argument& b, const Argument& c, const Argument& d,
                     const Argument& e, const Options& options = {}) const {
    return Results(call(std::array{a, b, c, d, e}, options));
  }
  Results operator()(const Argument& a, const Argument& b, const Argument& c, const Argument& d,
                     const Argument& e, const Argument& f, const Options& options = {}) const {
    return Results(call(std::array{a, b, c, d, e, f}, options));
  }
  Results operator()(const Argument& a, const Argument& b, const Argument& c, const Argument& d,
                     const Argument& e, const Argument& f, const Argument& g,
                     const Options& options = {}) const {
    return Results(call(std::array{a, b, c, d, e, f, g}, options));
  }
  Results operator()(const Argument& a, const Argument& b, const Argument& c, const Argument& d,
                     const Argument& e, const Argument& f, const Argument& g, const Argument& h,
                     const Options& options = {}) const {
    return Results(call(std::array{a, b, c, d, e, f, g, h}, options));
  }

  /// Checks and plans the same call without running it.
  [[nodiscard]] Explanation explain(std::span<const Argument> arguments,
                                    const Options& options = {}) const;

 private:
  std::shared_ptr<detail::FunctionState> state_;
};

/// The functions of one .vec source, compiled ahead of time or on demand.
class Module {
 public:
  explicit Module(const std::shared_ptr<detail::KernelSource>& source);

  /// Throws Error, with the names that there are, if there is no such function.
  Function operator[](std::string_view name) const;
  [[nodiscard]] std::vector<Function> functions() const;

 private:
  std::shared_ptr<detail::ModuleState> state_;
};

/// Opens a .ptx file that the vecc command wrote.
Module load(const std::filesystem::path& path);

}  // namespace vecc
