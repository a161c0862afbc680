#include "codegen/emit/builder.hpp"

#include <algorithm>
#include <utility>

namespace vecc::codegen {
namespace {

void match(Value& a, Value& b) {
  const int lanes = std::max(a.lanes(), b.lanes());
  const auto bits =
      static_cast<int>(std::max(a.type()->getScalarSizeInBits(), b.type()->getScalarSizeInBits()));
  a = a.resized(bits).spread(lanes);
  b = b.resized(bits).spread(lanes);
}

Value arithmetic(llvm::Instruction::BinaryOps operation, Value a, Value b) {
  match(a, b);
  return a.builder().wrap(a.builder().CreateBinOp(operation, a, b));
}

Value compare(llvm::CmpInst::Predicate predicate, Value a, Value b) {
  match(a, b);
  return a.builder().wrap(a.builder().CreateICmp(predicate, a, b));
}

Value extreme(llvm::Intrinsic::ID which, Value a, Value b) {
  match(a, b);
  if (a.known() && b.known())
    return (*a.known() < *b.known()) == (which == llvm::Intrinsic::smin) ? a : b;
  return a.builder().wrap(a.builder().CreateBinaryIntrinsic(which, a, b));
}

bool is_true(Value condition) {
  return condition.type()->isIntegerTy(1) && condition.known().value_or(0) != 0;
}

}  // namespace

int Value::lanes() const {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type());
  return vector == nullptr ? 1 : static_cast<int>(vector->getNumElements());
}

std::optional<std::int64_t> Value::known() const {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value_);
  if (constant == nullptr || lanes() > 1) return std::nullopt;
  return constant->getSExtValue();
}

Value Value::lane(int index) const {
  return lanes() == 1 ? *this : builder_->wrap(builder_->CreateExtractElement(value_, index));
}

Value Value::spread(int count) const {
  return count == 1 || lanes() > 1 ? *this
                                   : builder_->wrap(builder_->CreateVectorSplat(count, value_));
}

Value Value::resized(int bits) const {
  return builder_->wrap(builder_->CreateZExtOrTrunc(value_, type()->getWithNewBitWidth(bits)));
}

Value Value::like(std::int64_t number) const {
  if (type()->isPtrOrPtrVectorTy()) return builder_->i64(number);
  const llvm::APInt bits = llvm::APInt(64, number).sextOrTrunc(type()->getScalarSizeInBits());
  return builder_->wrap(llvm::ConstantInt::get(type(), bits));
}

Value operator+(Value a, Value b) {
  if (b.known() == 0) return a;
  if (a.type()->isPtrOrPtrVectorTy())
    return a.builder().wrap(a.builder().CreatePtrAdd(a, b.resized(64)));
  return arithmetic(llvm::Instruction::Add, a, b);
}

Value operator&(Value a, Value b) {
  if (is_true(a)) return b;
  return is_true(b) ? a : arithmetic(llvm::Instruction::And, a, b);
}

Value operator-(Value a, Value b) { return arithmetic(llvm::Instruction::Sub, a, b); }
Value operator*(Value a, Value b) { return arithmetic(llvm::Instruction::Mul, a, b); }
Value operator/(Value a, Value b) { return arithmetic(llvm::Instruction::UDiv, a, b); }
Value operator%(Value a, Value b) { return arithmetic(llvm::Instruction::URem, a, b); }
Value operator|(Value a, Value b) { return arithmetic(llvm::Instruction::Or, a, b); }
Value operator<<(Value a, Value b) { return arithmetic(llvm::Instruction::Shl, a, b); }
Value operator>>(Value a, Value b) { return arithmetic(llvm::Instruction::LShr, a, b); }
Value operator<(Value a, Value b) { return compare(llvm::CmpInst::ICMP_SLT, a, b); }
Value operator<=(Value a, Value b) { return compare(llvm::CmpInst::ICMP_SLE, a, b); }
Value operator>(Value a, Value b) { return compare(llvm::CmpInst::ICMP_SGT, a, b); }
Value equal(Value a, Value b) { return compare(llvm::CmpInst::ICMP_EQ, a, b); }
Value smaller(Value a, Value b) { return extreme(llvm::Intrinsic::smin, a, b); }
Value larger(Value a, Value b) { return extreme(llvm::Intrinsic::smax, a, b); }
Value operator~(Value a) { return a.builder().wrap(a.builder().CreateNot(a)); }
Value divide_up(Value a, Value b) { return (a + (b - 1)) / b; }

Value select(Value condition, Value if_true, Value if_false) {
  const int lanes = widest({condition, if_true, if_false});
  if (const auto known = condition.known()) return (*known != 0 ? if_true : if_false).spread(lanes);
  Builder& builder = condition.builder();
  return builder.wrap(
      builder.CreateSelect(condition, if_true.spread(lanes), if_false.spread(lanes)));
}

Values select(Value condition, const Values& if_true, const Values& if_false) {
  Values chosen;
  for (std::size_t i = 0; i < if_true.size(); ++i) {
    chosen.push_back(select(condition, if_true[i], if_false[i]));
  }
  return chosen;
}

Value any(Value condition) {
  if (condition.lanes() == 1) return condition;
  return condition.builder().wrap(condition.builder().CreateOrReduce(condition));
}

int widest(const Values& values) {
  int lanes = 1;
  for (const Value value : values) lanes = std::max(lanes, value.lanes());
  return lanes;
}

Values spread(Values values, int lanes) {
  for (Value& value : values) value = value.spread(lanes);
  return values;
}

Value Builder::lane_numbers(int lanes) {
  return lanes == 1 ? i32(0) : wrap(CreateStepVector(with_lanes(getInt32Ty(), lanes)));
}

llvm::Type* Builder::with_lanes(llvm::Type* element, int lanes) {
  return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
}

llvm::Type* Builder::type_of(DType type, int lanes) {
  return type == DType::boolean ? with_lanes(getInt1Ty(), lanes) : memory_type_of(type, lanes);
}

llvm::Type* Builder::memory_type_of(DType type, int lanes) {
  if (type == DType::f32) return with_lanes(getFloatTy(), lanes);
  if (type == DType::f64) return with_lanes(getDoubleTy(), lanes);
  return with_lanes(getIntNTy(8 * size_of(type)), lanes);
}

llvm::BasicBlock* Builder::new_block(const char* name) {
  return llvm::BasicBlock::Create(getContext(), name, GetInsertBlock()->getParent());
}

Values Builder::branch(Value condition, Branch if_true,
                       llvm::function_ref<Values(const Values&)> if_false) {
  llvm::BasicBlock* then_block = new_block("then");
  llvm::BasicBlock* else_block = new_block("else");
  llvm::BasicBlock* join = new_block("join");
  CreateCondBr(condition, then_block, else_block);

  SetInsertPoint(then_block);
  const Values then_values = if_true();
  then_block = GetInsertBlock();
  CreateBr(join);
  else_block->moveAfter(then_block);
  SetInsertPoint(else_block);
  const Values else_values = if_false(then_values);
  else_block = GetInsertBlock();
  CreateBr(join);

  join->moveAfter(else_block);
  SetInsertPoint(join);
  Values joined;
  for (std::size_t i = 0; i < then_values.size(); ++i) {
    llvm::PHINode* phi = CreatePHI(then_values[i].type(), 2);
    phi->addIncoming(then_values[i], then_block);
    phi->addIncoming(else_values[i], else_block);
    joined.push_back(wrap(phi));
  }
  return joined;
}

Values Builder::choose(Value condition, Branch if_true, Branch if_false) {
  if (const auto known = condition.known()) return *known != 0 ? if_true() : if_false();
  return branch(condition, if_true, [&](const Values&) { return if_false(); });
}

Values Builder::update_if(Value condition, const Values& otherwise, Branch body) {
  return choose(condition, body, [&] { return otherwise; });
}

void Builder::when(Value condition, llvm::function_ref<void()> body) {
  update_if(condition, {}, [&] {
    body();
    return Values{};
  });
}

Values Builder::maybe(Value condition, Branch body) {
  if (is_true(condition)) return body();
  return branch(condition, body, [&](Values values) {
    for (Value& value : values) value = wrap(llvm::PoisonValue::get(value.type()));
    return values;
  });
}

Values Builder::update_or_zero(Value condition, const Values& otherwise, Branch body) {
  if (is_true(condition)) return body();
  return branch(condition, body, [&](Values values) {
    for (Value& value : values) value = wrap(llvm::Constant::getNullValue(value.type()));
    std::ranges::copy(otherwise, values.begin());
    return values;
  });
}

Values Builder::loop(const Values& initial,
                     llvm::function_ref<Values(const Values&, ContinueIf)> body) {
  const bool rolled = std::exchange(keeps_rolled_, false);
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* head = new_block("loop");
  llvm::BasicBlock* after = new_block("after");
  CreateBr(head);
  SetInsertPoint(head);
  std::vector<llvm::PHINode*> phis;
  Values carried;
  for (const Value value : initial) {
    phis.push_back(CreatePHI(value.type(), 2));
    phis.back()->addIncoming(value, before);
    carried.push_back(wrap(phis.back()));
  }
  const Values next = body(carried, [&](Value condition) {
    llvm::BasicBlock* rest = new_block("round");
    CreateCondBr(condition, rest, after);
    SetInsertPoint(rest);
  });
  for (std::size_t i = 0; i < phis.size(); ++i) phis[i]->addIncoming(next[i], GetInsertBlock());
  llvm::BranchInst* back = CreateBr(head);
  if (rolled) {
    llvm::LLVMContext& context = getContext();
    auto* hints = llvm::MDNode::getDistinct(
        context, {nullptr, llvm::MDNode::get(
                               context, llvm::MDString::get(context, "llvm.loop.unroll.disable"))});
    hints->replaceOperandWith(0, hints);
    back->setMetadata(llvm::LLVMContext::MD_loop, hints);
  }
  after->moveAfter(GetInsertBlock());
  SetInsertPoint(after);
  return carried;
}

Values Builder::for_range(Value begin, Value end, Value step, const Values& initial,
                          llvm::function_ref<Values(Value, const Values&)> body) {
  if (begin.known() && end.known() && step.known() &&
      *begin.known() + *step.known() >= *end.known()) {
    return *begin.known() < *end.known() ? body(begin, initial) : initial;
  }
  Values state = initial;
  state.push_back(begin);
  state = loop(state, [&](Values carried, ContinueIf continue_if) {
    const Value index = carried.back();
    carried.pop_back();
    continue_if(index < end);
    Values next = body(index, carried);
    next.push_back(index + step);
    return next;
  });
  state.pop_back();
  return state;
}

}  // namespace vecc::codegen
