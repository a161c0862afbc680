#include "codegen/machines/machine.hpp"

namespace vecc::codegen {

void Machine::copy_chunk(Builder& b, Value to, Value from, int bytes) const {
  llvm::Value* chunk = b.CreateAlignedLoad(b.type_of(DType::u32, bytes / 4), from,
                                           llvm::Align(wide_alignment(b, from, bytes)));
  b.CreateAlignedStore(chunk, to, llvm::Align(wide_alignment(b, to, bytes)));
}

Value call_pure(Builder& b, const std::string& name, const Values& operands) {
  const std::vector<llvm::Type*> types(operands.size(), operands[0].type());
  llvm::FunctionCallee callee =
      b.module.getOrInsertFunction(name, llvm::FunctionType::get(types[0], types, false));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setSpeculatable();
  return b.wrap(b.CreateCall(callee, std::vector<llvm::Value*>(operands.begin(), operands.end())));
}

Value for_each_lane(const Values& operands, llvm::function_ref<Value(const Values&)> scalar) {
  const int lanes = widest(operands);
  if (lanes == 1) return scalar(operands);
  Builder& b = operands[0].builder();
  llvm::Value* result = nullptr;
  for (int lane = 0; lane < lanes; ++lane) {
    Values scalars;
    for (const Value operand : operands) scalars.push_back(operand.lane(lane));
    const Value element = scalar(scalars);
    if (lane == 0) result = llvm::PoisonValue::get(Builder::with_lanes(element.type(), lanes));
    result = b.CreateInsertElement(result, element, lane);
  }
  return b.wrap(result);
}

}  // namespace vecc::codegen
