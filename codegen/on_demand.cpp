#include "codegen/on_demand.hpp"

#include <vecc/jit.hpp>

#include "codegen/kernel_cache.hpp"
#include "codegen/toolchain/cuda_tools.hpp"
#include "codegen/toolchain/gpu_code.hpp"
#include "codegen/toolchain/host_code.hpp"
#include "frontend/ir/chunks.hpp"
#include "frontend/program.hpp"
#include "runtime/interface/checksum.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::codegen {
namespace {

class CompilingInstance : public detail::Instance {
 public:
  /// `suffix` tells the kernels of a step from the function's others.
  CompilingInstance(ir::Function function, const CodeMaker& maker, std::string suffix = {})
      : function_(std::move(function)), maker_(maker), suffix_(std::move(suffix)) {}

  [[nodiscard]] const detail::Signature& signature() const override { return function_.signature; }

  [[nodiscard]] std::optional<std::vector<detail::Variant>> offered(
      const DeviceProperties&) const override {
    return std::nullopt;
  }

  [[nodiscard]] detail::KernelCode code(const detail::Variant& variant,
                                        const DeviceProperties& device) const override {
    return maker_({&function_, variant, entry_name(signature(), variant) + suffix_}, device);
  }

  [[nodiscard]] std::vector<std::unique_ptr<Instance>> steps() const override {
    std::vector<std::unique_ptr<Instance>> steps;
    steps.reserve(function_.steps.size());
    for (const ir::Function& step : function_.steps) {
      steps.push_back(std::make_unique<CompilingInstance>(step, maker_,
                                                          formatted("_step{}", steps.size() + 1)));
    }
    return steps;
  }

  [[nodiscard]] std::shared_ptr<detail::KernelSource> in_chunks(int dimension) const override;

 private:
  ir::Function function_;
  const CodeMaker& maker_;
  std::string suffix_;
};

class ChunkSource : public detail::KernelSource {
 public:
  ChunkSource(std::vector<ir::Function> functions, CodeMaker maker, int dimension)
      : functions_(std::move(functions)), maker_(std::move(maker)), dimension_(dimension) {
    for (const ir::Function& function : functions_) {
      detail::Prototype& prototype = prototypes_.emplace_back();
      prototype.name = function.signature.name;
      for (const detail::Signature::Operand& operand : function.signature.operands) {
        (std::ssize(prototype.inputs) < function.signature.input_count ? prototype.inputs
                                                                       : prototype.outputs)
            .push_back({operand.name, operand.type, -1, static_cast<int>(operand.core.size())});
      }
    }
  }

  [[nodiscard]] std::span<const detail::Prototype> prototypes() const override {
    return prototypes_;
  }

  [[nodiscard]] std::unique_ptr<detail::Instance> instantiate(
      int function, std::span<const DType>) const override {
    return std::make_unique<CompilingInstance>(functions_[function], maker_,
                                               formatted("_chunk{}_{}", dimension_, function));
  }

 private:
  std::vector<ir::Function> functions_;
  std::vector<detail::Prototype> prototypes_;
  CodeMaker maker_;
  int dimension_;
};

std::shared_ptr<detail::KernelSource> CompilingInstance::in_chunks(int dimension) const {
  std::vector<ir::Function> functions = ir::chunk_functions(function_, dimension);
  if (functions.empty()) return nullptr;
  return std::make_shared<ChunkSource>(std::move(functions), maker_, dimension);
}

class CompilingSource : public detail::KernelSource {
 public:
  CompilingSource(frontend::Program program, CodeMaker maker)
      : program_(std::move(program)), maker_(std::move(maker)) {}

  [[nodiscard]] std::span<const detail::Prototype> prototypes() const override {
    return program_.prototypes();
  }

  [[nodiscard]] std::unique_ptr<detail::Instance> instantiate(
      int function, std::span<const DType> types) const override {
    return std::make_unique<CompilingInstance>(program_.instantiate(function, types), maker_);
  }

 private:
  frontend::Program program_;
  CodeMaker maker_;
};

/// `source` is a checksum of the text.
detail::KernelCode compile_for(const std::string& source, const KernelRequest& request,
                               const DeviceProperties& device) {
  const detail::Signature& signature = request.function->signature;
  const std::string key =
      formatted("{} {} {} {}", source, detail::instance_name(signature.name, signature.types),
                request.entry, to_string(request.variant));
  if (device.architecture == 0) {
    const auto compile = [&] { return compile_host(request, device.vector_bytes); };
    return load_host(cached(formatted("{} x86 {}", key, device.vector_bytes), compile),
                     request.entry);
  }
  detail::KernelCode code;
  code.entry = request.entry;
  code.architecture = architecture_tier(device.architecture);
  if (device.architecture < code.architecture) {
    throw Error(formatted("{} is sm_{}, and vecc needs sm_{} or later", device.model,
                          device.architecture, code.architecture));
  }
  code.ptx = cached(formatted("{} sm_{} {}", key, code.architecture, libdevice_identity()), [&] {
    const Ptx ptx = compile_ptx(request, code.architecture);
    return ptx.header + ptx.body;
  });
  return code;
}

}  // namespace

std::shared_ptr<detail::KernelSource> make_source(std::string text, std::string name,
                                                  CodeMaker maker) {
  return std::make_shared<CompilingSource>(frontend::Program(std::move(text), std::move(name)),
                                           std::move(maker));
}

}  // namespace vecc::codegen

std::shared_ptr<vecc::detail::KernelSource> vecc::detail::compile_on_demand(std::string source,
                                                                            std::string name) {
  codegen::CodeMaker maker = std::bind_front(codegen::compile_for, checksum(source));
  return codegen::make_source(std::move(source), std::move(name), std::move(maker));
}
