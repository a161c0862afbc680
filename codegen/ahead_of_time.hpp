#pragma once

// Compiles every public function, for every usual kind of call.

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "codegen/toolchain/request.hpp"
#include "frontend/program.hpp"
#include "runtime/interface/ptx_module.hpp"
#include "runtime/interface/standard_variants.hpp"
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
  /// An object file that exports the detail::EmbeddedLibrary `symbol`, with CPU code and PTX for
  /// each architecture. Those in `assembled` get cubins too.
  [[nodiscard]] std::string library(const std::string& symbol,
                                    const std::vector<int>& architectures,
                                    const std::vector<int>& assembled) const;

  [[nodiscard]] const detail::Manifest& contents() const { return contents_; }

  Variants variants = detail::standard_variants;
  /// If set, a library holds its PTX as this function deflates it.
  std::function<std::string(const std::string&)> deflate;

 private:
  struct Planned {
    KernelRequest request;
    std::size_t instance = 0;
    std::optional<std::size_t> step;

    [[nodiscard]] std::vector<detail::Manifest::Kernel>& list_in(detail::Manifest& manifest) const {
      return (step ? manifest.steps[instance][*step] : manifest.instances[instance]).kernels;
    }
  };

  [[nodiscard]] std::vector<Planned> plan(const detail::Tuning& tuning) const;

  std::deque<ir::Function> functions_;
  detail::Manifest contents_;  // Without kernels.
};

}  // namespace vecc::codegen
