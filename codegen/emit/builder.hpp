#pragma once

// Writes LLVM IR in the shape of the code that it becomes: arithmetic as operators, and control
// flow as callbacks that take and return the values that they carry.

#include <cstdint>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <vecc/dtype.hpp>

namespace vecc::codegen {

class Builder;

/// A scalar, which is the same in every lane, or a vector with an element for each lane.
///
/// The operators are for indices, addresses and conditions. They spread a scalar over lanes and
/// zero-extend the narrower integer. Comparisons are signed; `/`, `%` and `>>` are unsigned.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, llvm::Value* value) : builder_(&builder), value_(value) {}

  operator llvm::Value*() const { return value_; }
  [[nodiscard]] bool exists() const { return value_ != nullptr; }
  [[nodiscard]] Builder& builder() const { return *builder_; }
  [[nodiscard]] llvm::Type* type() const { return value_->getType(); }
  [[nodiscard]] int lanes() const;
  /// Its value, if it is a scalar integer that is known now.
  [[nodiscard]] std::optional<std::int64_t> known() const;

  [[nodiscard]] Value lane(int index) const;
  /// A scalar in every lane. A vector stays as it is.
  [[nodiscard]] Value spread(int count) const;
  /// Zero-extended or truncated.
  [[nodiscard]] Value resized(int bits) const;
  /// An integer constant of the same type.
  [[nodiscard]] Value like(std::int64_t number) const;

 private:
  Builder* builder_ = nullptr;
  llvm::Value* value_ = nullptr;
};

using Values = std::vector<Value>;

#define VECC_VALUE_OPERATOR(name)  \
  Value name(Value a, Value b);    \
  template <std::integral Integer> \
  Value name(Value a, Integer b) { \
    return name(a, a.like(b));     \
  }
VECC_VALUE_OPERATOR(operator+)
VECC_VALUE_OPERATOR(operator-)
VECC_VALUE_OPERATOR(operator*)
VECC_VALUE_OPERATOR(operator/)
VECC_VALUE_OPERATOR(operator%)
VECC_VALUE_OPERATOR(operator&)
VECC_VALUE_OPERATOR(operator|)
VECC_VALUE_OPERATOR(operator<<)
VECC_VALUE_OPERATOR(operator>>)
VECC_VALUE_OPERATOR(operator<)
VECC_VALUE_OPERATOR(operator<=)
VECC_VALUE_OPERATOR(operator>)
VECC_VALUE_OPERATOR(equal)
VECC_VALUE_OPERATOR(smaller)
VECC_VALUE_OPERATOR(larger)
#undef VECC_VALUE_OPERATOR

Value operator~(Value a);
Value divide_up(Value a, Value b);
Value select(Value condition, Value if_true, Value if_false);
Values select(Value condition, const Values& if_true, const Values& if_false);
/// Whether the condition holds in any lane.
Value any(Value condition);
int widest(const Values& values);
Values spread(Values values, int lanes);

class Builder : public llvm::IRBuilder<> {
 public:
  using Branch = llvm::function_ref<Values()>;
  /// Ends the loop, with the values that this round began with, unless the condition holds.
  using ContinueIf = llvm::function_ref<void(Value)>;

  explicit Builder(llvm::Module& target) : IRBuilder(target.getContext()), module(target) {}

  Value wrap(llvm::Value* value) { return {*this, value}; }
  Value boolean(bool value) { return wrap(getInt1(value)); }
  Value i32(std::int64_t number) { return wrap(getInt32(static_cast<std::uint32_t>(number))); }
  Value i64(std::int64_t number) { return wrap(getInt64(number)); }
  /// 0, 1, 2, ... as i32.
  Value lane_numbers(int lanes);

  /// How a value is held in registers: bool as i1, and f16 and bf16 as their bits.
  llvm::Type* type_of(DType type, int lanes = 1);
  /// How it is held in memory, where bool is a byte.
  llvm::Type* memory_type_of(DType type, int lanes = 1);
  static llvm::Type* with_lanes(llvm::Type* element, int lanes);

  /// Both sides give values of the same types.
  Values choose(Value condition, Branch if_true, Branch if_false);
  void when(Value condition, llvm::function_ref<void()> body);
  Values update_if(Value condition, const Values& otherwise, Branch body);
  /// The values are undefined where the condition fails.
  Values maybe(Value condition, Branch body);

  /// As update_if, and any further values of the body are zero where the condition fails.
  Values update_or_zero(Value condition, const Values& otherwise, Branch body);
  Values loop(const Values& initial, llvm::function_ref<Values(const Values&, ContinueIf)> body);
  /// `for (i = begin; i < end; i += step) carried = body(i, carried)`
  Values for_range(Value begin, Value end, Value step, const Values& initial,
                   llvm::function_ref<Values(Value, const Values&)> body);

  /// Keeps the assembler from unrolling the next loop.
  void keep_next_loop_rolled() { keeps_rolled_ = true; }

  llvm::Module& module;

 private:
  llvm::BasicBlock* new_block(const char* name);
  Values branch(Value condition, Branch if_true,
                llvm::function_ref<Values(const Values&)> if_false);

  bool keeps_rolled_ = false;
};

}  // namespace vecc::codegen
