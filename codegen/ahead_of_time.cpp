#include "codegen/ahead_of_time.hpp"

#include <algorithm>
#include <exception>

#include <fmt/format.h>
#include <llvm/Support/ThreadPool.h>
#include <vecc/error.hpp>

#include "codegen/toolchain/cuda_tools.hpp"
#include "codegen/toolchain/gpu_code.hpp"
#include "codegen/toolchain/host_code.hpp"

namespace vecc::codegen {
namespace {

using detail::Manifest;

constexpr std::size_t most_instances = 1024;

std::vector<DType> range_of(const detail::Prototype::TypeParameter& parameter,
                            const std::vector<DType>& asked) {
  static const std::vector<DType> usual{DType::f32, DType::f64, DType::i32, DType::i64};
  for (const std::vector<DType>* wanted : {&asked, &usual}) {
    std::vector<DType> types = parameter.allowed;
    std::erase_if(types, [&](DType type) { return std::ranges::count(*wanted, type) == 0; });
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
          fmt::format("'{}' would be compiled for over {} combinations of types; name fewer types",
                      prototype.name, most_instances));
    }
    choices = std::move(longer);
  }
  return choices;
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
      contents_.instances.push_back(
          {functions_.emplace_back(program.instantiate(i, choice)).signature, {}});
    }
  }
}

std::vector<AheadOfTime::Planned> AheadOfTime::plan(const detail::Tuning& tuning) const {
  std::vector<Planned> kernels;
  for (std::size_t instance = 0; instance < functions_.size(); ++instance) {
    const ir::Function& function = functions_[instance];
    for (detail::Variant& variant : variants(function.signature, tuning)) {
      std::string entry =
          fmt::format("{}_{}", entry_name(function.signature, variant), kernels.size());
      if (!tuning.gpu) entry += fmt::format("_v{}", tuning.vector_bytes);
      kernels.push_back({{&function, std::move(variant), std::move(entry)}, instance});
    }
  }
  return kernels;
}

std::vector<std::string> AheadOfTime::add_gpu_code(const std::vector<int>& ptx_architectures,
                                                   const std::vector<int>& cubin_architectures,
                                                   bool with_headers, Manifest& manifest,
                                                   std::string& images) const {
  std::vector<Manifest::Image> targets;
  for (const int architecture : ptx_architectures)
    targets.push_back({Manifest::Image::Kind::ptx, architecture});
  for (const int architecture : cubin_architectures)
    targets.push_back({Manifest::Image::Kind::cubin, architecture});

  const std::vector<Planned> kernels = plan({});
  std::vector<Ptx> code(kernels.size() * targets.size());
  in_parallel(code.size(), [&](std::size_t i) {
    const Manifest::Image& target = targets[i % targets.size()];
    Ptx& made = code[i] = compile_ptx(kernels[i / targets.size()].request, target.architecture);
    if (with_headers) made.body.insert(0, made.header);
    if (target.kind == Manifest::Image::Kind::cubin)
      made.body = assemble(made.body, target.architecture);
  });

  std::vector<std::string> headers;
  auto next = code.begin();
  for (const auto& [request, instance] : kernels) {
    manifest.instances[instance].kernels.push_back({request.entry, request.variant, targets});
    for (Manifest::Image& image : manifest.instances[instance].kernels.back().images) {
      image.offset = images.size();
      image.size = next->body.size();
      images += next->body;
      headers.push_back(std::move(next++->header));
    }
  }
  return headers;
}

detail::PtxModule AheadOfTime::ptx_module(int architecture) const {
  detail::PtxModule module{{}, contents_, {}};
  module.header = add_gpu_code({architecture}, {}, false, module.manifest, module.fragments).at(0);
  return module;
}

std::string AheadOfTime::llvm_text(int architecture) const {
  std::vector<KernelRequest> requests;
  for (Planned& kernel : plan({})) requests.push_back(std::move(kernel.request));
  return compile_llvm_text(requests, architecture);
}

std::string AheadOfTime::library(const std::string& symbol,
                                 const std::vector<int>& ptx_architectures,
                                 const std::vector<int>& cubin_architectures) const {
  Manifest manifest = contents_;
  std::string images;
  add_gpu_code(ptx_architectures, cubin_architectures, true, manifest, images);

  std::vector<HostRequest> host;
  for (const int vector_bytes : {16, 32}) {
    for (auto& [request, instance] : plan(detail::Tuning::for_cpu(vector_bytes))) {
      const Manifest::Image image{Manifest::Image::Kind::host, vector_bytes, host.size()};
      manifest.instances[instance].kernels.push_back({request.entry, request.variant, {image}});
      host.push_back({std::move(request), vector_bytes});
    }
  }
  return compile_library(symbol, to_json(manifest), images, host);
}

}  // namespace vecc::codegen
