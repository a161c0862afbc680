// The driver's modules and launches.

#include <chrono>
#include <cstring>
#include <span>
#include <utility>

#include "runtime/interface/parameters.hpp"
#include "tests/simulator/block.hpp"
#include "tests/simulator/state.hpp"

namespace vecc::simulator {
namespace {

/// It has one function, whose handle is the module's.
struct LoadedModule {
  Card* card;
  std::string image;
  detail::KernelCode code{};
};

using Modules = Handles<CUmodule, LoadedModule, &Resources::modules>;

LoadedModule& module_of(CUfunction function) {
  return Modules::at(reinterpret_cast<CUmodule>(function));
}

CUresult load_module(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  const auto* text = static_cast<const char*>(image);
  if (text[0] == '\177') return CUDA_ERROR_NO_BINARY_FOR_GPU;  // A cubin.
  const std::size_t size =
      text[0] == '.' ? 1 : (std::strchr(text, '\n') + 1 - text) + std::strtoul(text, nullptr, 10);
  return give(module, Modules::add({&current_card(), {text, size}}));
}

CUresult find_function(CUfunction* function, CUmodule module, const char* entry) {
  LoadedModule& loaded = Modules::at(module);
  loaded.code = load_kernel(loaded.image.c_str(), entry);
  return give(function, reinterpret_cast<CUfunction>(module));
}

void run(Card& card, const Grid& grid, const std::uint64_t* words) {
  if (card.sticky == CUDA_SUCCESS) card.sticky = card.next_kernel;
  if (card.sticky != CUDA_SUCCESS) return;
  const auto start = std::chrono::steady_clock::now();
  if (!run_grid(grid, words)) card.sticky = CUDA_ERROR_LAUNCH_FAILED;
  card.clock += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

CUresult launch(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  Card& card = current_card();
  const detail::KernelCode& code = module_of(function).code;
  Grid grid{code.host, config->gridDimX, 1, static_cast<int>(config->blockDimX),
            config->sharedMemBytes};
  for (const CUlaunchAttribute& given : std::span(config->attrs, config->numAttrs)) {
    if (given.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      grid.cluster = static_cast<int>(given.value.clusterDim.x);
  }
  require(grid.blocks >= 1 && grid.blocks <= card.model.grid_blocks && grid.threads >= 1 &&
              std::cmp_less_equal(grid.shared_bytes, card.model.shared_bytes) &&
              grid.blocks % grid.cluster == 0,
          "the card does not allow this shape");
  require(grid.threads <= card.model.kernel_threads, "the block is too large for the kernel",
          CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);

  const auto* first = static_cast<const std::uint64_t*>(arguments[0]);
  std::vector words(first, first + detail::max_parameter_words);
  enqueue(config->hStream, {[&card, grid, words = std::move(words), owner = code.host_owner] {
            run(card, grid, words.data());
          }});
  card.activity.launches.push_back({code.entry, grid.blocks, grid.threads, config->hStream});
  return CUDA_SUCCESS;
}

}  // namespace

void add_kernel_functions(detail::Driver& d) {
  d.module_load = load_module;
  d.module_unload = Modules::remove;
  d.module_function = find_function;
  d.function_attribute = [](int* value, CUfunction_attribute, CUfunction function) {
    return give(value, module_of(function).card->model.kernel_threads);
  };
  d.function_set = [](auto...) { return CUDA_SUCCESS; };
  d.occupancy = [](int* blocks, CUfunction, int, std::size_t) { return give(blocks, 2); };
  d.launch = launch;
}

}  // namespace vecc::simulator
