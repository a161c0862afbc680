#pragma once

#include <memory>
#include <span>
#include <string>

#include "frontend/ir/function.hpp"

namespace vecc::frontend {

/// One checked .vec source.
class Program {
 public:
  /// Throws CompileError with every diagnostic. `name` is what they call the file.
  Program(std::string text, std::string name);
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  /// The public functions, in source order.
  [[nodiscard]] std::span<const detail::Prototype> prototypes() const;

  /// The IR of `prototypes()[function]`, given an allowed type for each type parameter. Throws
  /// CompileError if the body is wrong for those types. Any thread may call it.
  [[nodiscard]] ir::Function instantiate(int function, std::span<const DType> types) const;

  /// Tries each `reduce` on sample values. Throws CompileError with a counter-example if an
  /// operator is not associative, an identity is not one, or `@commutative` is false.
  void check_laws() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vecc::frontend
