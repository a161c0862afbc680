#include "codegen/machines/host.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "runtime/interface/text.hpp"

namespace vecc::codegen {
namespace {

struct Level {
  const char* processor;
  char vector_abi;  // The letter in libmvec's names.
};

Level level_of(int vector_bytes) {
  if (vector_bytes == 64) return {"x86-64-v4", 'e'};
  return vector_bytes == 32 ? Level{"x86-64-v3", 'd'} : Level{"x86-64", 'b'};
}

/// Plain lgamma writes a global, which threads would race on.
Value reentrant_lgamma(Builder& b, Value x) {
  llvm::BasicBlock& entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::Value* sign = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(b.getInt32Ty());
  const std::string name = c_name(ir::Op::lgamma, *x.type()) + "_r";
  return b.wrap(b.CreateCall(b.module.getOrInsertFunction(name, x.type(), x.type(), b.getPtrTy()),
                             {x, sign}));
}

}  // namespace

Value Host::begin_kernel(Builder& b, const std::string& entry, int words) const {
  auto* type =
      llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getInt64Ty(), b.getInt64Ty()}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, entry, b.module);
  function->setDoesNotThrow();
  function->addFnAttr("target-cpu", level_of(vector_bytes_).processor);
  function->addFnAttr("tune-cpu", "generic");
  function->addFnAttr("prefer-vector-width", std::to_string(8 * vector_bytes_));
  // Otherwise LLVM rewrites calls such as pow(x, 0.5), and scalar and vector code would differ.
  function->addFnAttr("no-builtins");
  function->addParamAttr(0, llvm::Attribute::NoAlias);
  function->addDereferenceableParamAttr(0, words * sizeof(std::uint64_t));
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "entry", function));
  return b.wrap(function->getArg(0));
}

Machine::Range Host::share_of_tiles(Builder& b, Value first, Value end) const {
  llvm::Function* function = b.GetInsertBlock()->getParent();
  const Value each = divide_up(end - first, b.wrap(function->getArg(2)));
  const Value begin = first + (each * b.wrap(function->getArg(1)));
  return {begin, smaller(begin + each, end), b.i64(1)};
}

Value Host::take_ticket(Builder& b, Value counter) const {
  return b.wrap(b.CreateAtomicRMW(llvm::AtomicRMWInst::Add, counter, b.i32(1), llvm::Align(4),
                                  llvm::AtomicOrdering::AcquireRelease));
}

void Host::fence_for_host(Builder& b) const { b.CreateFence(llvm::AtomicOrdering::Release); }

Value Host::math(Builder& b, ir::Op op, const Values& operands, bool) const {
  if (op == ir::Op::rsqrt) {
    llvm::Value* root = b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, operands[0]);
    return b.wrap(b.CreateFDiv(llvm::ConstantFP::get(root->getType(), 1.0), root));
  }
  if (op != ir::Op::remainder && op != ir::Op::lgamma && op != ir::Op::tgamma) {
    return vector_math(b, op, operands);
  }
  return for_each_lane(operands, [&](const Values& scalars) {
    if (op == ir::Op::lgamma) return reentrant_lgamma(b, scalars[0]);
    return call_pure(b, c_name(op, *scalars[0].type()), scalars);
  });
}

/// Even a scalar goes through a whole register, so that an element's bits never depend on
/// which path computed it.
Value Host::vector_math(Builder& b, ir::Op op, const Values& operands) const {
  const llvm::Type& element = *operands[0].type()->getScalarType();
  const int native = 8 * vector_bytes_ / static_cast<int>(element.getPrimitiveSizeInBits());
  const std::string name = formatted("_ZGV{}N{}{}_{}", level_of(vector_bytes_).vector_abi, native,
                                     std::string(operands.size(), 'v'), c_name(op, element));
  const int lanes = operands[0].lanes();
  std::vector<llvm::Value*> pieces;
  for (int first = 0; first < lanes; first += native) {
    std::vector<int> mask(native);
    for (int i = 0; i < native; ++i) mask[i] = (first + i) % lanes;
    Values registers;
    for (const Value operand : operands) {
      registers.push_back(lanes == 1 ? operand.spread(native)
                                     : b.wrap(b.CreateShuffleVector(operand, mask)));
    }
    pieces.push_back(call_pure(b, name, registers));
  }
  if (lanes == 1) return b.wrap(pieces[0]).lane(0);
  if (pieces.size() > 1) return b.wrap(llvm::concatenateVectors(b, pieces));
  return b.wrap(b.CreateShuffleVector(pieces[0], llvm::createSequentialMask(0, lanes, 0)));
}

}  // namespace vecc::codegen
