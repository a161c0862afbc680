#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <vecc/error.hpp>

#include "codegen/toolchain/host_code.hpp"
#include "codegen/toolchain/unit.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::codegen {

detail::KernelCode load_host(const std::string& object, const std::string& entry) {
  namespace orc = llvm::orc;
  start_llvm();
  // The linker reports a missing symbol by name here, and then fails the lookup without it.
  const auto causes = std::make_shared<std::string>();
  const auto check = [&](llvm::Error error) {
    if (!error) return;
    throw Error(formatted("cannot load CPU code, which needs glibc 2.35 or later: {}{}", *causes,
                          llvm::toString(std::move(error))));
  };
  const auto checked = [&](auto expected) {
    check(expected.takeError());
    return std::move(*expected);
  };

  const std::shared_ptr<orc::LLJIT> jit =
      checked(orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create());
  jit->getExecutionSession().setErrorReporter(
      [causes](llvm::Error error) { *causes += llvm::toString(std::move(error)) + "; "; });
  for (const char* library : {"libmvec.so.1", "libm.so.6", "libgcc_s.so.1"}) {
    jit->getMainJITDylib().addGenerator(
        checked(orc::DynamicLibrarySearchGenerator::Load(library, '\0')));
  }
  check(jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)));

  detail::KernelCode code;
  code.entry = entry;
  code.host = checked(jit->lookup(entry)).toPtr<detail::HostKernel>();
  code.host_owner = jit;
  return code;
}

}  // namespace vecc::codegen
