// Compiles GPU schedules for the host, with calls into the simulator as their primitives.

#include <chrono>
#include <map>
#include <mutex>

#include <vecc/error.hpp>

#include "codegen/machines/host.hpp"
#include "codegen/on_demand.hpp"
#include "codegen/toolchain/host_code.hpp"
#include "runtime/interface/manifest.hpp"
#include "runtime/interface/text.hpp"
#include "tests/simulator/block.hpp"
#include "tests/simulator/controls.hpp"

extern "C" const vecc::detail::EmbeddedLibrary vecc_library_builtin;

namespace vecc::embedded {
std::string_view builtin_source();
}

namespace vecc::simulator {
namespace {

using codegen::Builder;
using codegen::Value;

template <class Function>
Value call(Builder& b, Function* function, llvm::Type* result,
           const codegen::Values& operands = {}) {
  std::vector<llvm::Type*> types;
  for (const Value operand : operands) types.push_back(operand.type());
  llvm::Value* address =
      b.CreateIntToPtr(b.i64(reinterpret_cast<std::intptr_t>(function)), b.getPtrTy());
  return b.wrap(b.CreateCall(llvm::FunctionType::get(result, types, false), address,
                             std::vector<llvm::Value*>(operands.begin(), operands.end())));
}

std::int64_t nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class SimulatedGpu : public codegen::Host {
 public:
  SimulatedGpu() : Host(Device::cpu().properties().vector_bytes) {}

  [[nodiscard]] bool is_gpu() const override { return true; }

  Range share_of_tiles(Builder& b, Value first, Value end) const override {
    llvm::Function* function = b.GetInsertBlock()->getParent();
    return {first + b.wrap(function->getArg(1)), end, b.wrap(function->getArg(2))};
  }
  Value thread(Builder& b) const override { return call(b, thread_number, b.getInt32Ty()); }
  Value block_threads(Builder& b) const override { return call(b, block_size, b.getInt32Ty()); }
  Value shared_memory(Builder& b) const override {
    return call(b, simulator::shared_memory, b.getPtrTy());
  }
  Value barrier(Builder& b, Value flag) const override {
    return call(b, simulator::barrier, b.getInt32Ty(), {flag.resized(32)}).resized(1);
  }
  void cluster_wait(Builder& b) const override { call(b, cluster_barrier, b.getVoidTy()); }
  Value in_cluster_block(Builder& b, Value shared, Value block) const override {
    return call(b, simulator::in_cluster_block, b.getPtrTy(), {shared, block});
  }
  Value shuffle_xor(Builder& b, Value word, Value mask) const override {
    return call(b, simulator::shuffle_xor, b.getInt32Ty(), {word, mask});
  }
  Value clock(Builder& b) const override { return call(b, nanoseconds, b.getInt64Ty()); }
  int wide_alignment(Builder& b, Value address, int bytes) const override {
    call(b, require_alignment, b.getVoidTy(), {address, b.i32(bytes)});
    return 1;
  }
};

detail::KernelCode make_image(const codegen::KernelRequest& request,
                              const DeviceProperties& device) {
  if (device.architecture == 0)
    return codegen::load_host(codegen::compile_host(request, device.vector_bytes), request.entry);
  const std::string object = codegen::compile_host(request, SimulatedGpu());
  detail::KernelCode code;
  code.entry = request.entry;
  code.ptx = formatted("{}\n{}", object.size(), object);
  return code;
}

/// The runtime's own kernels arrive as PTX, so each is compiled again from its source.
detail::KernelCode rebuild_builtin(const std::string& entry) {
  static const detail::Manifest manifest = detail::parse_manifest(vecc_library_builtin.manifest);
  static const auto source = compile(std::string(embedded::builtin_source()), "builtin.vec");
  for (const auto& [signature, kernels] : manifest.instances) {
    const auto kernel = std::ranges::find(kernels, entry, &detail::Manifest::Kernel::entry);
    if (kernel == kernels.end()) continue;
    const auto prototype =
        std::ranges::find(manifest.prototypes, signature.name, &detail::Prototype::name);
    const auto function = static_cast<int>(prototype - manifest.prototypes.begin());
    DeviceProperties gpu;
    gpu.architecture = Model().architecture;
    return source->instantiate(function, signature.types)->code(kernel->variant, gpu);
  }
  throw Error("the simulator cannot run the PTX kernel " + entry);
}

}  // namespace

std::shared_ptr<detail::KernelSource> compile(std::string text, std::string name) {
  return codegen::make_source(std::move(text), std::move(name), make_image);
}

detail::KernelCode load_kernel(const char* image, const std::string& entry) {
  if (image[0] == '.') {
    const detail::KernelCode rebuilt = rebuild_builtin(entry);
    return load_kernel(rebuilt.ptx.c_str(), rebuilt.entry);
  }
  char* end = nullptr;
  const std::size_t size = std::strtoul(image, &end, 10);
  return codegen::load_host({end + 1, size}, entry);
}

}  // namespace vecc::simulator
