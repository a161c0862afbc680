// With this library in LD_PRELOAD, a program that compiles on demand finds one simulated GPU.
//
//   VECC_SIMULATED_CARD=n        which of simulator.hpp's devices it is like
//   VECC_SIMULATED_MODULES=1     only the kernels of an ahead-of-time build are used

#include <cstdlib>
#include <map>
#include <string_view>

#include <vecc/jit.hpp>

#include "tests/simulator/state.hpp"

namespace simulator = vecc::simulator;

namespace {

int setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : std::stoi(text);
}

const vecc::detail::Driver& one_card_driver() {
  static const vecc::detail::Driver table = [] {
    std::deque<simulator::Card>& cards = simulator::state().cards;
    cards[0].model = cards.at(setting("VECC_SIMULATED_CARD")).model;
    vecc::detail::Driver driver = simulator::driver();
    driver.device_count = [](int* count) { return simulator::give(count, 1); };
    return driver;
  }();
  return table;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has its own style.
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }

CUresult cuGetProcAddress(const char* name, void** function, int, cuuint64_t,
                          CUdriverProcAddressQueryResult*) {
#define VECC_ENTRY(member, symbol, version) \
  {#symbol, reinterpret_cast<void*>(one_card_driver().member)},
  static const std::map<std::string_view, void*> functions{VECC_DRIVER_FUNCTIONS(VECC_ENTRY)};
#undef VECC_ENTRY
  return simulator::give(function, functions.at(name));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** answers,
                                CUdeviceptr address) {
  return one_card_driver().pointer_attributes(count, which, answers, address);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

std::shared_ptr<vecc::detail::KernelSource> vecc::detail::compile_on_demand(std::string source,
                                                                            std::string name) {
  auto compiled = simulator::compile(std::move(source), std::move(name));
  return setting("VECC_SIMULATED_MODULES") == 0 ? compiled
                                                : simulator::as_if_ahead_of_time(compiled);
}
