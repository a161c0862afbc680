#include "codegen/toolchain/host_code.hpp"

#include "codegen/machines/host.hpp"
#include "codegen/toolchain/unit.hpp"
#include "runtime/interface/manifest.hpp"

namespace vecc::codegen {
namespace {

constexpr const char* passes =
    "function(early-cse,adce,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";

}  // namespace

std::string compile_host(const KernelRequest& request, const Machine& machine) {
  return Unit::run(0, [&](Unit& unit) {
    unit.add_kernel(request, machine);
    unit.optimize(passes);
    return unit.machine_code();
  });
}

std::string compile_host(const KernelRequest& request, int vector_bytes) {
  return compile_host(request, Host(vector_bytes));
}

std::string compile_library(const std::string& symbol, const std::string& manifest,
                            const std::string& images, std::span<const HostRequest> kernels) {
  return Unit::run(0, [&](Unit& unit) {
    llvm::Module& module = unit.module();
    std::vector<llvm::Constant*> functions;
    for (const auto& [kernel, vector_bytes] : kernels) {
      unit.add_kernel(kernel, Host(vector_bytes));
      llvm::Function* function = module.getFunction(kernel.entry);
      function->setLinkage(llvm::GlobalValue::InternalLinkage);
      functions.push_back(function);
    }

    Builder b(module);
    const auto global = [&](llvm::Constant* contents, const std::string& name = "") {
      const auto linkage =
          name.empty() ? llvm::GlobalValue::PrivateLinkage : llvm::GlobalValue::ExternalLinkage;
      return new llvm::GlobalVariable(module, contents->getType(), true, linkage, contents, name);
    };
    const auto text = [&](const std::string& bytes) {
      return global(llvm::ConstantDataArray::getString(module.getContext(), bytes));
    };
    llvm::Constant* table =
        llvm::ConstantArray::get(llvm::ArrayType::get(b.getPtrTy(), functions.size()), functions);
    global(llvm::ConstantStruct::getAnon({b.getInt64(detail::module_format), text(manifest),
                                          text(images), b.getInt64(images.size()), global(table)}),
           symbol);
    unit.optimize(passes);
    return unit.machine_code();
  });
}

}  // namespace vecc::codegen
