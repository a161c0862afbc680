#include "codegen/toolchain/gpu_code.hpp"

#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>
#include <vecc/error.hpp>

#include "codegen/machines/nvptx.hpp"
#include "codegen/toolchain/cuda_tools.hpp"
#include "codegen/toolchain/unit.hpp"

namespace vecc::codegen {
namespace {

// The emitter has already unrolled and hoisted, and ptxas optimises again, so few passes pay.
constexpr const char* passes =
    "function(nvvm-intr-range),nvvm-reflect,always-inline,globaldce,"
    "function(sroa,early-cse,adce,instcombine<no-verify-fixpoint>,simplifycfg)";

void link_libdevice(llvm::Module& module) {
  if (llvm::none_of(module, [](const llvm::Function& f) { return f.getName().starts_with("__nv_"); })) return;
  const std::string path = libdevice_path();
  auto file = llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path));
  auto library = file ? llvm::getOwningLazyBitcodeModule(std::move(*file), module.getContext()) : file.takeError();
  if (!library) throw Error(fmt::format("cannot read {}: {}", path, llvm::toString(library.takeError())));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded);
}

/// What is not a kernel is private, and named after the first kernel so that no two bodies clash.
void privatize(llvm::Module& module, const std::string& prefix) {
  for (llvm::GlobalObject& object : module.global_objects()) {
    const auto* function = llvm::dyn_cast<llvm::Function>(&object);
    if (object.isDeclaration() || (function != nullptr && function->getCallingConv() == llvm::CallingConv::PTX_Kernel)) {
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
    build(unit, {&request, 1}, architecture);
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
