#include <cmath>

#include "codegen/emit/operations.hpp"

namespace vecc::codegen {
namespace {

bool is_narrow_float(DType type) { return type == DType::f16 || type == DType::bf16; }

Value reinterpret(Value value, llvm::Type* element) {
  Builder& b = value.builder();
  return b.wrap(b.CreateBitCast(value, Builder::with_lanes(element, value.lanes())));
}

Value widen(Value bits, DType from) {
  Builder& b = bits.builder();
  if (from == DType::bf16) return reinterpret(bits.resized(32) << 16, b.getFloatTy());
  return b.wrap(
      b.CreateFPExt(reinterpret(bits, b.getHalfTy()), b.type_of(DType::f32, bits.lanes())));
}

Value narrow(const Machine& machine, Value x, DType to) {
  Builder& b = x.builder();
  if (to == DType::f16 || machine.rounds_to_bf16()) {
    llvm::Type* element = to == DType::f16 ? b.getHalfTy() : b.getBFloatTy();
    const Value rounded = b.wrap(b.CreateFPTrunc(x, Builder::with_lanes(element, x.lanes())));
    return reinterpret(rounded, b.getInt16Ty());
  }
  const Value bits = reinterpret(x, b.getInt32Ty());
  const Value to_even = bits + 0x7fff + ((bits >> 16) & 1);
  return (select(b.wrap(b.CreateFCmpUNO(x, x)), bits | 0x400000, to_even) >> 16).resized(16);
}

// Rounding to odd keeps what was lost in the last bit, so a second rounding to a much narrower
// type gives what one rounding would.

Value f32_rounded_to_odd(Value x) {
  Builder& b = x.builder();
  const Value nearest = b.wrap(b.CreateFPTrunc(x, b.type_of(DType::f32, x.lanes())));
  llvm::Value* back = b.CreateFPExt(nearest, x.type());
  const auto magnitude = [&](llvm::Value* value) {
    return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value);
  };
  const Value too_far = b.wrap(b.CreateFCmpOGT(magnitude(back), magnitude(x)));
  const Value inexact = b.wrap(b.CreateFCmpONE(back, x));
  return reinterpret((reinterpret(nearest, b.getInt32Ty()) - too_far) | inexact, b.getFloatTy());
}

/// A 64-bit integer that f64 holds exactly.
Value integer_rounded_to_odd(Value x, DType type) {
  const Value top = (is_signed_integer(type) ? x + (std::int64_t{1} << 52) : x) >> 53;
  const Value sticky = ((x & 0x7ff) + 0x7ff) & 0x800;
  return select(equal(top, 0), x, (x & ~std::int64_t{0x7ff}) | sticky);
}

Value saturate(const Machine& machine, Value x, DType to) {
  if (const Value own = machine.saturate(x, to); own.exists()) return own;
  Builder& b = x.builder();
  const bool is_signed = is_signed_integer(to);
  const int bits = 8 * size_of(to);
  const double beyond = std::ldexp(1.0, is_signed ? bits - 1 : bits);
  const auto constant = [&](double number) { return llvm::ConstantFP::get(x.type(), number); };
  llvm::Type* type = b.type_of(to, x.lanes());
  const auto integer = [&](const llvm::APInt& number) {
    return b.wrap(llvm::ConstantInt::get(type, number));
  };

  Value result = b.wrap(is_signed ? b.CreateFPToSI(x, type) : b.CreateFPToUI(x, type));
  result = select(
      b.wrap(b.CreateFCmpOGE(x, constant(beyond))),
      integer(is_signed ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits)),
      result);
  if (!is_signed) return select(b.wrap(b.CreateFCmpOGT(x, constant(0))), result, result.like(0));
  result = select(b.wrap(b.CreateFCmpOLE(x, constant(-beyond))),
                  integer(llvm::APInt::getSignedMinValue(bits)), result);
  return select(b.wrap(b.CreateFCmpUNO(x, x)), result.like(0), result);
}

}  // namespace

Value convert(const Machine& machine, Value value, DType from, DType to) {
  if (from == to) return value;
  if (is_narrow_float(from)) return convert(machine, widen(value, from), DType::f32, to);
  if (is_narrow_float(to)) {
    if (from == DType::f32 || converts_losslessly(from, DType::f32)) {
      return narrow(machine, convert(machine, value, from, DType::f32), to);
    }
    if (from == DType::i64 || from == DType::u64) value = integer_rounded_to_odd(value, from);
    return narrow(machine, f32_rounded_to_odd(convert(machine, value, from, DType::f64)), to);
  }

  Builder& b = value.builder();
  llvm::Type* type = b.type_of(to, value.lanes());
  if (to == DType::boolean) {
    llvm::Value* zero = llvm::Constant::getNullValue(value.type());
    return b.wrap(is_float(from) ? b.CreateFCmpUNE(value, zero) : b.CreateICmpNE(value, zero));
  }
  if (is_float(from))
    return is_float(to) ? b.wrap(b.CreateFPCast(value, type)) : saturate(machine, value, to);
  if (!is_float(to)) return b.wrap(b.CreateIntCast(value, type, is_signed_integer(from)));
  return b.wrap(is_signed_integer(from) ? b.CreateSIToFP(value, type)
                                        : b.CreateUIToFP(value, type));
}

Value from_bits(Value bits, DType type) {
  Builder& b = bits.builder();
  return from_memory(reinterpret(bits.resized(8 * size_of(type)), b.memory_type_of(type)), type);
}

Value to_memory(Value value) {
  return value.type()->isIntOrIntVectorTy(1) ? value.resized(8) : value;
}

Value from_memory(Value value, DType type) {
  return type == DType::boolean ? ~equal(value, 0) : value;
}

}  // namespace vecc::codegen
