#include "codegen/emit/operations.hpp"

namespace vecc::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;
using ir::Op;

Value call(intrinsic::ID id, const Values& operands) {
  Builder& b = operands[0].builder();
  const std::vector<llvm::Value*> values(operands.begin(), operands.end());
  return b.wrap(b.CreateIntrinsic(operands[0].type(), id, values));
}

Value float_operation(const Machine& machine, const ir::Node& node, const Values& x) {
  Builder& b = x[0].builder();
  const llvm::IRBuilderBase::FastMathFlagGuard guard(b);
  llvm::FastMathFlags flags;
  flags.setAllowContract(node.fast);
  flags.setAllowReciprocal(node.fast);
  flags.setApproxFunc(node.fast);
  b.setFastMathFlags(flags);
  if (const Value own = machine.shortcut(b, node.op, x, node.fast); own.exists()) return own;

  switch (node.op) {
      // clang-format off
    case Op::add: return b.wrap(b.CreateFAdd(x[0], x[1]));
    case Op::subtract: return b.wrap(b.CreateFSub(x[0], x[1]));
    case Op::multiply: return b.wrap(b.CreateFMul(x[0], x[1]));
    case Op::divide: return b.wrap(b.CreateFDiv(x[0], x[1]));
    case Op::negate: return b.wrap(b.CreateFNeg(x[0]));
    case Op::equal: return b.wrap(b.CreateFCmpOEQ(x[0], x[1]));
    case Op::less: return b.wrap(b.CreateFCmpOLT(x[0], x[1]));
    case Op::less_equal: return b.wrap(b.CreateFCmpOLE(x[0], x[1]));
    case Op::min: return call(intrinsic::minimum, x);
    case Op::max: return call(intrinsic::maximum, x);
    case Op::abs: return call(intrinsic::fabs, x);
    case Op::fma: return call(intrinsic::fma, x);
    case Op::copysign: return call(intrinsic::copysign, x);
    case Op::floor: return call(intrinsic::floor, x);
    case Op::ceil: return call(intrinsic::ceil, x);
    case Op::trunc: return call(intrinsic::trunc, x);
    case Op::rint: return call(intrinsic::rint, x);
    case Op::sqrt: return call(intrinsic::sqrt, x);
    default: return machine.math(b, node.op, x, node.fast);
      // clang-format on
  }
}

/// Never gives the hardware a division that traps.
Value integer_division(Op op, bool is_signed, Value a, Value divisor) {
  Builder& b = a.builder();
  const Value by_zero = equal(divisor, 0);
  const Value by_minus_one = is_signed ? equal(divisor, -1) : b.boolean(false);
  const Value safe = select(by_zero | by_minus_one, divisor.like(1), divisor);
  if (op == Op::remainder) return is_signed ? b.wrap(b.CreateSRem(a, safe)) : a % safe;
  const Value quotient = is_signed ? b.wrap(b.CreateSDiv(a, safe)) : a / safe;
  return select(by_zero, a.like(0), select(by_minus_one, a.like(0) - a, quotient));
}

Value shift(Op op, bool is_signed, Value a, Value count) {
  Builder& b = a.builder();
  const Value last_bit = count.like(a.type()->getScalarSizeInBits() - 1);
  // Clamped even where it is not used: given the plain select, LLVM 22's NVPTX backend drops the
  // test and the upper half of a 64-bit count.
  const Value clamped = call(intrinsic::umin, {count, last_bit});
  if (op == Op::shift_right && is_signed) return b.wrap(b.CreateAShr(a, clamped));
  return select(b.wrap(b.CreateICmpULE(count, last_bit)),
                op == Op::shift_left ? a << clamped : a >> clamped, a.like(0));
}

Value integer_operation(Op op, bool is_signed, const Values& x) {
  Builder& b = x[0].builder();
  switch (op) {
      // clang-format off
    case Op::add: return x[0] + x[1];
    case Op::subtract: return x[0] - x[1];
    case Op::multiply: return x[0] * x[1];
    case Op::negate: return x[0].like(0) - x[0];
    case Op::divide: case Op::remainder: return integer_division(op, is_signed, x[0], x[1]);
    case Op::bit_and: return x[0] & x[1];
    case Op::bit_or: return x[0] | x[1];
    case Op::bit_xor: return b.wrap(b.CreateXor(x[0], x[1]));
    case Op::bit_not: return ~x[0];
    case Op::shift_left: case Op::shift_right: return shift(op, is_signed, x[0], x[1]);
    case Op::equal: return equal(x[0], x[1]);
    case Op::less: return is_signed ? x[0] < x[1] : b.wrap(b.CreateICmpULT(x[0], x[1]));
    case Op::less_equal: return is_signed ? x[0] <= x[1] : b.wrap(b.CreateICmpULE(x[0], x[1]));
    case Op::min: return is_signed ? smaller(x[0], x[1]) : call(intrinsic::umin, x);
    case Op::max: return is_signed ? larger(x[0], x[1]) : call(intrinsic::umax, x);
    case Op::abs: return is_signed ? call(intrinsic::abs, {x[0], b.boolean(false)}) : x[0];
    case Op::popcount: return call(intrinsic::ctpop, x);
    case Op::clz: return call(intrinsic::ctlz, {x[0], b.boolean(false)});
    default: llvm::report_fatal_error(llvm::Twine("an integer operand reached ") + name_of(op));
      // clang-format on
  }
}

}  // namespace

Value emit_operation(const Machine& machine, const ir::Node& node, DType operand_type,
                     const Values& operands) {
  const Value first = operands[0];
  if (node.op == Op::cast) return convert(machine, first, operand_type, node.type);
  if (node.op == Op::select) return select(first, operands[1], operands[2]);
  if (node.op == Op::bitcast) {
    Builder& b = first.builder();
    llvm::Type* type = b.memory_type_of(node.type, first.lanes());
    return from_memory(b.wrap(b.CreateBitCast(to_memory(first), type)), node.type);
  }
  const Values lanes = spread(operands, widest(operands));
  return is_float(operand_type)
             ? float_operation(machine, node, lanes)
             : integer_operation(node.op, is_signed_integer(operand_type), lanes);
}

}  // namespace vecc::codegen
