#include "codegen/ahead_of_time.hpp"

#include <algorithm>
#include <exception>

#include <llvm/Support/ThreadPool.h>
#include <vecc/error.hpp>

#include "codegen/toolchain/cuda_tools.hpp"
#include "codegen/toolchain/gpu_code.hpp"
#include "codegen/toolchain/host_code.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::codegen {
namespace {

using detail::Manifest;
using Kind = Manifest::Image::Kind;

constexpr std::size_t most_instances = 1024;

std::vector<DType> range_of(const detail::Prototype::TypeParameter& parameter,
                            const std::vector<DType>& asked) {
  static const std::vector<DType> usual{DType::f32, DType::f64, DType::i32, DType::i64};
  for (const std::vector<DType>* wanted : {&asked, &usual}) {
    std::vector<DType> types = parameter.allowed;
    std::erase_if(types, [&](DType type) { return !std::ranges::contains(*wanted, type); });
    if (!types.empty()) return types;
  }
  return parameter.allowed;
}

std::vector<std::vector<DType>> type_choices(const detail::Prototype& prototype,
                                             const std::vector<DType>& asked) {
  std::vector<std::vector<DType>> choices{{}};
  for (const auto& parameter : prototype.type_parameters) {
    std::vector<std::vector<DType>> longer;
    for (const std::vector<DType>& choice : choices) {
      for (const DType type : range_of(parameter, asked))
        longer.emplace_back(choice).push_back(type);
    }
    if (longer.size() > most_instances) {
      throw Error(
          formatted("'{}' would be compiled for over {} combinations of types; name fewer types",
                    prototype.name, most_instances));
    }
    choices = std::move(longer);
  }
  return choices;
}

detail::Tuning tuning_for(int architecture) {
  return {.clusters = architecture >= detail::first_cluster_architecture};
}

Manifest::Image append(std::string& images, Kind kind, int architecture, const std::string& bytes) {
  images += bytes;
  return {kind, architecture, images.size() - bytes.size(), bytes.size()};
}

/// Runs the tasks on every processor, and throws the error of the first that failed.
void in_parallel(std::size_t count, llvm::function_ref<void(std::size_t)> task) {
  std::vector<std::exception_ptr> errors(count);
  llvm::DefaultThreadPool pool;
  for (std::size_t i = 0; i < count; ++i) {
    pool.async([&, i] {
      try {
        task(i);
      } catch (...) {
        errors[i] = std::current_exception();
      }
    });
  }
  pool.wait();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace

void AheadOfTime::add(const frontend::Program& program, const std::vector<DType>& types) {
  for (int i = 0; i < std::ssize(program.prototypes()); ++i) {
    const detail::Prototype& prototype = contents_.prototypes.emplace_back(program.prototypes()[i]);
    for (const std::vector<DType>& choice : type_choices(prototype, types)) {
      const ir::Function& function = functions_.emplace_back(program.instantiate(i, choice));
      contents_.instances.push_back({function.signature, {}});
      contents_.steps.emplace_back();
      for (const ir::Function& step : function.steps)
        contents_.steps.back().push_back({step.signature, {}});
    }
  }
}

std::vector<AheadOfTime::Planned> AheadOfTime::plan(const detail::Tuning& tuning) const {
  std::vector<Planned> kernels;
  const auto add = [&](const ir::Function& function, std::size_t instance,
                       std::optional<std::size_t> step) {
    for (detail::Variant& variant : variants(function.signature, tuning)) {
      std::string entry =
          formatted("{}_{}", entry_name(function.signature, variant), kernels.size());
      if (!tuning.gpu) entry += formatted("_v{}", tuning.vector_bytes);
      kernels.push_back({{&function, std::move(variant), std::move(entry)}, instance, step});
    }
  };
  for (std::size_t instance = 0; instance < functions_.size(); ++instance) {
    const ir::Function& function = functions_[instance];
    add(function, instance, std::nullopt);
    for (std::size_t step = 0; step < function.steps.size(); ++step)
      add(function.steps[step], instance, step);
  }
  return kernels;
}

detail::PtxModule AheadOfTime::ptx_module(int architecture) const {
  const std::vector<Planned> kernels = plan(tuning_for(architecture));
  std::vector<Ptx> code(kernels.size());
  in_parallel(code.size(),
              [&](std::size_t i) { code[i] = compile_ptx(kernels[i].request, architecture); });

  detail::PtxModule module{code.at(0).header, contents_, {}};
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const KernelRequest& request = kernels[i].request;
    kernels[i]
        .list_in(module.manifest)
        .push_back({request.entry,
                    request.variant,
                    {append(module.fragments, Kind::ptx, architecture, code[i].body)}});
  }
  return module;
}

std::string AheadOfTime::llvm_text(int architecture) const {
  std::vector<KernelRequest> requests;
  for (Planned& kernel : plan(tuning_for(architecture)))
    requests.push_back(std::move(kernel.request));
  return compile_llvm_text(requests, architecture);
}

std::string AheadOfTime::library(const std::string& symbol, const std::vector<int>& architectures,
                                 const std::vector<int>& assembled) const {
  const std::vector<Planned> kernels = plan(tuning_for(std::ranges::max(architectures)));
  std::vector<detail::KernelCode> code(kernels.size() * architectures.size());
  in_parallel(code.size(), [&](std::size_t i) {
    const int architecture = code[i].architecture = architectures[i % architectures.size()];
    const KernelRequest& request = kernels[i / architectures.size()].request;
    if (request.variant.clustered && !tuning_for(architecture).clusters) return;
    const Ptx ptx = compile_ptx(request, architecture);
    code[i].ptx = ptx.header + ptx.body;
    if (std::ranges::contains(assembled, architecture))
      code[i].cubin = assemble(code[i].ptx, architecture);
  });

  Manifest manifest = contents_;
  std::string images;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    Manifest::Kernel kernel{kernels[i].request.entry, kernels[i].request.variant, {}};
    for (const detail::KernelCode& made :
         std::span(code).subspan(i * architectures.size(), architectures.size())) {
      if (made.ptx.empty()) continue;
      kernel.images.push_back(
          deflate ? append(images, Kind::deflated_ptx, made.architecture, deflate(made.ptx))
                  : append(images, Kind::ptx, made.architecture, made.ptx));
      if (!made.cubin.empty())
        kernel.images.push_back(append(images, Kind::cubin, made.architecture, made.cubin));
    }
    kernels[i].list_in(manifest).push_back(std::move(kernel));
  }

  std::vector<HostRequest> host;
  for (const int vector_bytes : {16, 32}) {
    for (Planned& kernel : plan(detail::Tuning::for_cpu(vector_bytes))) {
      KernelRequest& request = kernel.request;
      const Manifest::Image image{Kind::host, vector_bytes, host.size()};
      kernel.list_in(manifest).push_back({request.entry, request.variant, {image}});
      host.push_back({std::move(request), vector_bytes});
    }
  }
  return compile_library(symbol, to_json(manifest), images, host);
}

}  // namespace vecc::codegen
