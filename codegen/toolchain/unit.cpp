#include "codegen/toolchain/unit.hpp"

#include <mutex>

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <vecc/error.hpp>

#include "codegen/schedules/schedules.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::codegen {
namespace {

[[noreturn]] void fail(std::string_view reason) {
  throw Error(formatted("internal compiler error, which is a bug in vecc: {}", reason));
}

void throw_errors(const llvm::DiagnosticInfo* info, void*) {
  if (info->getSeverity() != llvm::DS_Error) return;
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  info->print(printer);
  fail(text);
}

std::unique_ptr<llvm::TargetMachine> make_target(int architecture) {
  const bool gpu = architecture != 0;
  const llvm::Triple triple(gpu ? "nvptx64-nvidia-cuda" : "x86_64-unknown-linux-gnu");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) fail(error);
  // Each architecture gets the lowest PTX version that it allows, but shfl.sync needs 6.0.
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, gpu ? formatted("sm_{}", architecture) : "x86-64",
                                  gpu && architecture < 70 ? "+ptx60" : "", {}, llvm::Reloc::PIC_));
}

}  // namespace

void start_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    // This copy of LLVM is vecc's alone, so the handler reaches no other.
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) { fail(reason); });
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
}

std::string Unit::run(int architecture, const std::function<std::string(Unit&)>& work) {
  start_llvm();
  // LLVM does not clean up as an exception passes through it, so after one the unit is not safe
  // to destroy, and is left.
  auto* unit = new Unit(architecture);
  std::string result = work(*unit);
  delete unit;
  return result;
}

Unit::Unit(int architecture)
    : context_(std::make_unique<llvm::LLVMContext>()),
      target_(make_target(architecture)),
      module_(std::make_unique<llvm::Module>("vecc", *context_)) {
  context_->setDiagnosticHandlerCallBack(throw_errors);
  module_->setTargetTriple(target_->getTargetTriple());
  module_->setDataLayout(target_->createDataLayout());
}

Unit::~Unit() = default;

void Unit::add_kernel(const KernelRequest& request, const Machine& machine) {
  if (detail::ParameterLayout(request.function->signature).rank_capacity() < 2) {
    throw Error(formatted("'{}' has too many core axes in all to fit a kernel's parameters",
                          request.function->signature.name));
  }
  Kernel k(*module_, machine, *request.function, request.variant, request.entry);
  if (request.variant.schedule == detail::Schedule::map) {
    emit_map(k);
  } else if (request.variant.schedule == detail::Schedule::transposed) {
    emit_transposed(k);
  } else if (request.variant.schedule == detail::Schedule::sorting) {
    emit_sorting(k);
  } else {
    emit_team(k);
  }
  k.CreateRetVoid();

  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyFunction(*k.GetInsertBlock()->getParent(), &stream)) fail(problems);
}

void Unit::optimize(const char* passes) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(target_.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  llvm::ModulePassManager pipeline;
  if (llvm::Error error = builder.parsePassPipeline(pipeline, passes))
    fail(llvm::toString(std::move(error)));
  pipeline.run(*module_, modules);
}

std::string Unit::machine_code() {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  const auto kind = target_->getTargetTriple().isNVPTX() ? llvm::CodeGenFileType::AssemblyFile
                                                         : llvm::CodeGenFileType::ObjectFile;
  if (target_->addPassesToEmitFile(passes, stream, nullptr, kind))
    fail("the target writes no code");
  passes.run(*module_);
  return std::string(bytes);
}

std::string Unit::llvm_text() const {
  std::string text;
  llvm::raw_string_ostream(text) << *module_;
  return text;
}

}  // namespace vecc::codegen
