#include "codegen/toolchain/gpu_code.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>
#include <vecc/error.hpp>

#include "codegen/machines/nvptx.hpp"
#include "codegen/toolchain/cuda_tools.hpp"
#include "codegen/toolchain/unit.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::codegen {
namespace {

// The emitter has already unrolled and hoisted, and ptxas optimises again, so few passes pay.
// instcombine would move conversions up beside guarded loads, where each waits for its load.
constexpr const char* passes =
    "function(nvvm-intr-range),nvvm-reflect,always-inline,globaldce,"
    "function(sroa,simplifycfg,early-cse,adce,simplifycfg)";

constexpr std::size_t most_pooled_constants = 256;

/// Skips two backend passes that take a third of its time and leave our addresses no better.
class SlowPassGate : public llvm::OptPassGate {
 public:
  bool shouldRunPass(llvm::StringRef name, llvm::StringRef) const override {
    return name != "slsr" && name != "nary-reassociate";
  }
  bool isEnabled() const override { return true; }
};

/// An instruction cannot hold all 64 bits of a constant, and building one takes two more. From
/// constant memory it takes at most one.
void pool_f64_constants(llvm::Module& module, const std::string& prefix) {
  constexpr unsigned constant_address_space = 4;
  std::vector<llvm::Use*> uses;
  llvm::SetVector<llvm::Constant*> constants;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (!llvm::isa<llvm::BinaryOperator, llvm::IntrinsicInst>(instruction)) continue;
      for (llvm::Use& use : instruction.operands()) {
        auto* constant = llvm::dyn_cast<llvm::ConstantFP>(use.get());
        if (constant == nullptr || !constant->getType()->isDoubleTy()) continue;
        if (constant->getValue().bitcastToAPInt().countr_zero() >= 32) continue;
        if (constants.size() < most_pooled_constants) constants.insert(constant);
        if (constants.contains(constant)) uses.push_back(&use);
      }
    }
  }
  if (uses.empty()) return;
  auto* type = llvm::ArrayType::get(constants[0]->getType(), constants.size());
  auto* pool = new llvm::GlobalVariable(
      module, type, false, llvm::GlobalValue::InternalLinkage,
      llvm::ConstantArray::get(type, constants.getArrayRef()), prefix + "_constants", nullptr,
      llvm::GlobalValue::NotThreadLocal, constant_address_space, true);
  for (llvm::Use* use : uses) {
    llvm::IRBuilder<> b(llvm::cast<llvm::Instruction>(use->getUser()));
    const auto index = static_cast<unsigned>(llvm::find(constants, use->get()) - constants.begin());
    use->set(b.CreateLoad(use->get()->getType(), b.CreateConstGEP2_32(type, pool, 0, index)));
  }
}

void link_libdevice(llvm::Module& module) {
  if (llvm::none_of(module,
                    [](const llvm::Function& f) { return f.getName().starts_with("__nv_"); }))
    return;
  const std::string path = libdevice_path();
  auto file = llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path));
  auto library = file ? llvm::getOwningLazyBitcodeModule(std::move(*file), module.getContext())
                      : file.takeError();
  if (!library)
    throw Error(formatted("cannot read {}: {}", path, llvm::toString(library.takeError())));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded);
}

/// What is not a kernel is private, and named after the first kernel so that no two bodies clash.
void privatize(llvm::Module& module, const std::string& prefix) {
  for (llvm::GlobalObject& object : module.global_objects()) {
    const auto* function = llvm::dyn_cast<llvm::Function>(&object);
    if (object.isDeclaration() ||
        (function != nullptr && function->getCallingConv() == llvm::CallingConv::PTX_Kernel)) {
      continue;
    }
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
    object.setName(prefix + "_" + object.getName());
  }
}

void build(Unit& unit, std::span<const KernelRequest> requests, int architecture) {
  const Nvptx machine(architecture);
  for (const KernelRequest& request : requests) unit.add_kernel(request, machine);
  link_libdevice(unit.module());
  if (!requests.empty()) privatize(unit.module(), requests[0].entry);
  unit.optimize(passes);
}

}  // namespace

Ptx compile_ptx(const KernelRequest& request, int architecture) {
  const std::string text = Unit::run(architecture, [&](Unit& unit) {
    static SlowPassGate gate;
    build(unit, {&request, 1}, architecture);
    pool_f64_constants(unit.module(), request.entry);
    unit.module().getContext().setOptPassGate(gate);
    return unit.machine_code();
  });
  const std::size_t header = text.find(".version");
  const std::size_t body = text.find('\n', text.find(".address_size")) + 1;
  return {text.substr(header, body - header), text.substr(body)};
}

std::string compile_llvm_text(std::span<const KernelRequest> requests, int architecture) {
  return Unit::run(architecture, [&](Unit& unit) {
    build(unit, requests, architecture);
    return unit.llvm_text();
  });
}

int architecture_tier(int architecture) {
  if (architecture >= 90) return 90;
  return architecture >= 80 ? 80 : 50;
}

}  // namespace vecc::codegen
