#include <array>
#include <numbers>

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "codegen/machines/nvptx.hpp"

namespace vecc::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;

/// Whether libdevice has a version of the f32 operation on the hardware's approximations.
bool has_fast_version(ir::Op op) {
  using enum ir::Op;
  return op == log || op == log2 || op == log10 || op == sin || op == cos || op == tan;
}

Value number(Value like, double value) {
  return like.builder().wrap(llvm::ConstantFP::get(like.type(), value));
}

Value fused(Value x, Value y, Value z) { return x.builder().wrap(x.builder().CreateFMA(x, y, z)); }

/// The coefficients go from the highest power down.
Value polynomial(Value x, std::initializer_list<float> coefficients) {
  Value sum;
  for (const float coefficient : coefficients) {
    sum = sum.exists() ? fused(sum, x, number(x, coefficient)) : number(x, coefficient);
  }
  return sum;
}

/// Within 2 ULP. libdevice spends half of its instructions on choosing coefficients; computing
/// both sides takes a third fewer. They are minimax fits of erf(x) / x - 1 in x * x below 0.875,
/// and of log2(erfc(x)) / x from there to 4, beyond which that side only falls further.
Value erf_f32(Builder& b, Value x) {
  const Value near_zero =
      polynomial(b.wrap(b.CreateFMul(x, x)), {-0.000603366003F, 0.00500137592F, -0.0267720427F,
                                              0.112819605F, -0.376125067F, 0.128379151F});
  const Value size = b.wrap(b.CreateUnaryIntrinsic(intrinsic::fabs, x));
  const Value slope = polynomial(size, {-1.40630846e-05F, 0.000444359612F, -0.00516849896F,
                                        0.0340993702F, -0.153057158F, -0.916456044F, -1.62826467F});
  llvm::Value* complement =
      b.CreateUnaryIntrinsic(intrinsic::nvvm_ex2_approx_ftz, b.CreateFMul(slope, size));
  return select(b.wrap(b.CreateFCmpOLT(size, number(x, 0.875))), fused(near_zero, x, x),
                b.wrap(b.CreateCopySign(b.CreateFSub(number(x, 1), complement), x)));
}

/// Within 1.6 ULP up to 65,536. It computes both series, which is quicker than choosing
/// coefficients. They are minimax fits within an eighth of a turn.
Value sine_f32(Builder& b, Value x, int quarter_turns) {
  // Adding this rounds to a whole number, which is then in the low bits.
  const Value shifter = number(x, 0x1.8p23);
  const Value shifted = fused(x, number(x, 2 * std::numbers::inv_pi_v<float>), shifter);
  const Value quarters = b.wrap(b.CreateFSub(shifted, shifter));
  Value angle = x;
  for (const float part_of_quarter : {0x1.921fb4p+0F, 0x1.4442d0p-24F, 0x1.846988p-48F})
    angle = fused(quarters, number(x, -part_of_quarter), angle);
  const Value square = b.wrap(b.CreateFMul(angle, angle));
  // Adding 0 to the cube keeps the sign of sin(-0).
  const Value sine = fused(polynomial(square, {-0.000195074099F, 0.00833210349F, -0.166666538F}),
                           fused(square, angle, number(x, 0)), angle);
  const Value cosine =
      polynomial(square, {2.44241637e-05F, -0.00138872385F, 0.0416666456F, -0.5F, 1});
  const Value quadrant = b.wrap(b.CreateBitCast(shifted, b.getInt32Ty())) + quarter_turns;
  const Value size = select(equal(quadrant & 1, 0), sine, cosine);
  const Value sign = (quadrant & 2) << 30;
  return b.wrap(
      b.CreateBitCast(b.CreateXor(b.CreateBitCast(size, b.getInt32Ty()), sign), x.type()));
}

/// All lanes share one branch to libdevice, which reduces any angle.
Value sine_or_cosine_f32(Builder& b, ir::Op op, Value x, const std::string& in_libdevice) {
  const auto is_large = [&](Value angle) {
    return b.wrap(
        b.CreateFCmpOGE(b.CreateUnaryIntrinsic(intrinsic::fabs, angle), number(angle, 0x1p16)));
  };
  Value any_large = b.boolean(false);
  const Value usual = for_each_lane({x}, [&](const Values& lane) {
    any_large = any_large | is_large(lane[0]);
    return sine_f32(b, lane[0], op == ir::Op::cos ? 1 : 0);
  });
  const auto mended = [&](const Values& lane) {
    const Value exact = call_pure(b, in_libdevice, {lane[0]});
    llvm::cast<llvm::CallInst>(static_cast<llvm::Value*>(exact))->setIsNoInline();
    return select(is_large(lane[0]), exact, lane[1]);
  };
  return b.update_if(any_large, {usual},
                     [&] { return Values{for_each_lane({x, usual}, mended)}; })[0];
}

/// libdevice rounds the largest f64 up to infinity, however small the other side is.
Value hypot_f64(Builder& b, const Values& sides, const std::string& in_libdevice) {
  const Value x = b.wrap(b.CreateUnaryIntrinsic(intrinsic::fabs, sides[0]));
  const Value y = b.wrap(b.CreateUnaryIntrinsic(intrinsic::fabs, sides[1]));
  const auto dwarfs = [&](Value longer, Value shorter) {
    return b.wrap(b.CreateFCmpOGT(b.CreateFMul(longer, number(x, 0x1p-27)), shorter));
  };
  return select(dwarfs(x, y), x, select(dwarfs(y, x), y, call_pure(b, in_libdevice, sides)));
}

/// The hardware's 20-bit estimate and one cubic Newton step, without the exact division's branch.
Value reciprocal_f64(Builder& b, Value x) {
  const Value estimate = b.wrap(b.CreateIntrinsic(intrinsic::nvvm_rcp_approx_ftz_d, {}, {x}));
  const Value error = fused(b.wrap(b.CreateFNeg(x)), estimate, number(x, 1));
  const Value refined = fused(estimate, fused(error, error, error), estimate);
  // For zero and infinity the estimate is exact, and the step gives NaN.
  return select(b.wrap(b.CreateFCmpUNO(refined, refined)), estimate, refined);
}

/// Rounds exactly, by the steps that the hardware's division takes for operands of ordinary size.
/// That one finds the reciprocal again for each lane, behind a branch of its own.
Value divide_by_one_f32(Builder& b, Value x, Value divisor) {
  const auto size = [&](Value value) {
    return b.wrap(b.CreateUnaryIntrinsic(intrinsic::fabs, value));
  };
  const auto is_ordinary = [&](Value value) {
    return b.wrap(b.CreateFCmpOGT(size(value), number(value, 0x1p-100))) &
           b.wrap(b.CreateFCmpOLT(size(value), number(value, 0x1p100)));
  };
  const Value negated = b.wrap(b.CreateFNeg(divisor));
  const Value estimate = b.wrap(b.CreateIntrinsic(intrinsic::nvvm_rcp_approx_ftz_f, {}, {divisor}));
  const Value reciprocal = fused(estimate, fused(negated, estimate, number(divisor, 1)), estimate);
  Value all_ordinary = is_ordinary(divisor);
  const Value quotients = for_each_lane({x}, [&](const Values& lane) {
    const Value rough = b.wrap(b.CreateFMul(lane[0], reciprocal));
    all_ordinary = all_ordinary &
                   b.wrap(b.CreateFCmpOGT(size(lane[0]), number(divisor, 0x1p-100))) &
                   is_ordinary(rough);
    return fused(reciprocal, fused(negated, rough, lane[0]), rough);
  });
  return b.update_if(~all_ordinary, {quotients},
                     [&] { return Values{b.wrap(b.CreateFDiv(x, divisor.spread(x.lanes())))}; })[0];
}

/// The hardware's min and max order the zeros but drop a NaN. LLVM would mend both.
Value extreme(Builder& b, ir::Op op, Value x, Value y) {
  const bool is_f64 = x.type()->isDoubleTy();
  const Value chosen = b.wrap(
      b.CreateBinaryIntrinsic(op == ir::Op::min ? intrinsic::minnum : intrinsic::maxnum, x, y));
  const Value bits = b.wrap(b.CreateBitCast(chosen, b.getIntNTy(is_f64 ? 64 : 32)));
  const Value nan = bits | (is_f64 ? std::int64_t{0x7ff8} << 48 : std::int64_t{0x7fc0} << 16);
  return b.wrap(b.CreateBitCast(select(b.wrap(b.CreateFCmpUNO(x, y)), nan, bits), x.type()));
}

}  // namespace

Value Nvptx::shortcut(Builder& b, ir::Op op, const Values& operands, bool fast) const {
  constexpr int first_short_division_architecture = 80;
  constexpr int first_nan_propagating_architecture = 80;
  const bool is_f64 = operands[0].type()->getScalarType()->isDoubleTy();
  if ((op == ir::Op::min || op == ir::Op::max) &&
      (is_f64 || architecture_ < first_nan_propagating_architecture)) {
    return for_each_lane(operands, [&](const Values& x) { return extreme(b, op, x[0], x[1]); });
  }
  if (op == ir::Op::divide && !fast && !is_f64 && operands[0].lanes() > 1 &&
      architecture_ >= first_short_division_architecture) {
    if (llvm::Value* divisor = llvm::getSplatValue(operands[1]))
      return divide_by_one_f32(b, operands[0], b.wrap(divisor));
  }
  if (op != ir::Op::divide || !fast || !is_f64 ||
      llvm::isa<llvm::Constant>(static_cast<llvm::Value*>(operands[1])))
    return {};
  const Value reciprocal =
      for_each_lane({operands[1]}, [&](const Values& x) { return reciprocal_f64(b, x[0]); });
  return b.wrap(b.CreateFMul(operands[0], reciprocal));
}

/// The hardware saturates to 32 or 64 bits. It gives 0 for NaN only from f32 to 32 bits.
Value Nvptx::saturate(Value x, DType to) const {
  // By whether it is from f64, to 64 bits, and to a signed type.
  constexpr std::array conversions{intrinsic::nvvm_f2ui_rz,  intrinsic::nvvm_f2i_rz,
                                   intrinsic::nvvm_f2ull_rz, intrinsic::nvvm_f2ll_rz,
                                   intrinsic::nvvm_d2ui_rz,  intrinsic::nvvm_d2i_rz,
                                   intrinsic::nvvm_d2ull_rz, intrinsic::nvvm_d2ll_rz};
  Builder& b = x.builder();
  const int bits = 8 * size_of(to);
  const bool is_signed = is_signed_integer(to);
  const std::size_t width =
      (x.type()->getScalarType()->isDoubleTy() ? 4 : 0) + (bits == 64 ? 2 : 0);
  return for_each_lane({x}, [&](const Values& lane) {
    Value whole =
        b.wrap(b.CreateIntrinsic(conversions[width + (is_signed ? 1 : 0)], {}, {lane[0]}));
    if (width > 0) whole = select(b.wrap(b.CreateFCmpUNO(lane[0], lane[0])), whole.like(0), whole);
    if (bits >= 32) return whole;
    const int highest = (1 << (is_signed ? bits - 1 : bits)) - 1;
    return (is_signed
                ? larger(smaller(whole, highest), -highest - 1)
                : b.wrap(b.CreateBinaryIntrinsic(intrinsic::umin, whole, whole.like(highest))))
        .resized(bits);
  });
}

Value Nvptx::math(Builder& b, ir::Op op, const Values& operands, bool fast) const {
  const llvm::Type& type = *operands[0].type()->getScalarType();
  const bool approximate = fast && type.isFloatTy() && has_fast_version(op);
  const std::string name = (approximate ? "__nv_fast_" : "__nv_") + c_name(op, type);
  if ((op == ir::Op::sin || op == ir::Op::cos) && type.isFloatTy() && !fast)
    return sine_or_cosine_f32(b, op, operands[0], name);
  return for_each_lane(operands, [&](const Values& scalars) {
    if (op == ir::Op::hypot && type.isDoubleTy()) return hypot_f64(b, scalars, name);
    if (op == ir::Op::erf && type.isFloatTy()) return erf_f32(b, scalars[0]);
    if (op == ir::Op::exp && type.isFloatTy() && fast) {
      // Results too small to be normal become zero, which saves three instructions in five.
      llvm::Value* power =
          b.CreateFMul(scalars[0], number(scalars[0], std::numbers::log2e_v<float>));
      return b.wrap(b.CreateUnaryIntrinsic(intrinsic::nvvm_ex2_approx_ftz, power));
    }
    return call_pure(b, name, scalars);
  });
}

}  // namespace vecc::codegen
