#pragma once

// Compiles every public function, for every usual kind of call.

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "codegen/toolchain/request.hpp"
#include "frontend/program.hpp"
#include "runtime/interface/ptx_module.hpp"
#include "runtime/interface/tuning.hpp"

namespace vecc::codegen {

class AheadOfTime {
 public:
  using Variants =
      std::function<std::vector<detail::Variant>(const detail::Signature&, const detail::Tuning&)>;

  /// Adds the program's public functions, with their type parameters ranging over `types`.
  /// Without any, they range over f32, f64, i32 and i64, or over all that they allow if not those.
  void add(const frontend::Program& program, const std::vector<DType>& types);

  [[nodiscard]] detail::PtxModule ptx_module(int architecture) const;
  [[nodiscard]] std::string llvm_text(int architecture) const;
  /// An object file that exports the detail::EmbeddedLibrary `symbol`, with CPU code, PTX for each
  /// of `ptx_architectures`, and cubins for each of `cubin_architectures`.
  [[nodiscard]] std::string library(const std::string& symbol,
                                    const std::vector<int>& ptx_architectures,
                                    const std::vector<int>& cubin_architectures) const;

  [[nodiscard]] const detail::Manifest& contents() const { return contents_; }

  Variants variants = detail::standard_variants;

 private:
  struct Planned {
    KernelRequest request;
    std::size_t instance = 0;
  };

  [[nodiscard]] std::vector<Planned> plan(const detail::Tuning& tuning) const;
  /// Adds the GPU kernels to the manifest and their code to `images`. Returns each PTX header.
  std::vector<std::string> add_gpu_code(const std::vector<int>& ptx_architectures,
                                        const std::vector<int>& cubin_architectures,
                                        bool with_headers, detail::Manifest& manifest,
                                        std::string& images) const;

  std::deque<ir::Function> functions_;
  detail::Manifest contents_;  // Without kernels.
};

}  // namespace vecc::codegen
