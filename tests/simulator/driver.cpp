// The driver's cards and contexts, and the gate that each call passes through.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/cuda/gpu_backend.hpp"
#include "tests/simulator/state.hpp"

namespace vecc::simulator {
namespace {

constexpr std::array standard_models{Model{},
                                     Model{.architecture = 52,
                                           .processors = 2,
                                           .block_threads = 512,
                                           .kernel_threads = 384,
                                           .grid_blocks = 65'535,
                                           .has_pools = false},
                                     Model{90, 132, 1024, 1024, 0x7fffffff, 227 * 1024},
                                     Model{.architecture = 52,
                                           .processors = 2,
                                           .block_threads = 512,
                                           .kernel_threads = 384,
                                           .grid_blocks = 65'535,
                                           .has_watchdog = true}};

thread_local Card* current = nullptr;

std::shared_ptr<Interception::Hook>& hook() {
  static auto* const instance = new std::shared_ptr<Interception::Hook>;
  return *instance;
}

Card& card_of(Device device) {
  return state().cards.at(std::stoi(device.name().substr(std::strlen("cuda:"))));
}

CUresult attribute(int* value, CUdevice_attribute which, CUdevice device) {
  const Model& model = state().cards.at(device).model;
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, model.architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, model.architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, model.processors},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, model.block_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2 * model.block_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, model.grid_blocks},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, model.shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, model.has_pools ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, model.has_watchdog ? 1 : 0}};
  return give(value, values.at(which));
}

void add_device_functions(detail::Driver& d) {
  d.error_name = [](CUresult, const char** text) { return give(text, nullptr); };
  d.error_string = [](CUresult, const char** text) { return give(text, "the simulator refused"); };
  d.device_get = [](CUdevice* device, int ordinal) { return give(device, ordinal); };
  d.device_name = [](char* name, int size, CUdevice) {
    std::strncpy(name, "Simulated GPU", size);
    return CUDA_SUCCESS;
  };
  d.device_attribute = attribute;
  d.device_memory = [](std::size_t* bytes, CUdevice device) {
    return give(bytes, state().cards.at(device).model.memory_bytes);
  };
  d.context_retain = [](CUcontext* context, CUdevice device) {
    return give(context, reinterpret_cast<CUcontext>(&state().cards.at(device)));
  };
  d.context_get = [](CUcontext* context) {
    return give(context, reinterpret_cast<CUcontext>(current));
  };
  d.context_set = [](CUcontext context) {
    return give(&current, reinterpret_cast<Card*>(context));
  };
  d.context_device = [](CUdevice* device) { return give(device, current_card().ordinal); };
}

bool has_any(std::string_view call, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return call.contains(part); });
}

CUresult pass_gate(std::string_view call, const std::function<CUresult()>& body) {
  std::unique_lock lock(state().mutex);
  CUresult injected = CUDA_SUCCESS;
  if (const auto intercept = hook()) {
    lock.unlock();
    injected = (*intercept)(call);
    lock.lock();
  }
  // Leaving a context is a release too.
  const bool leaves = call == "cuCtxSetCurrent" && current != nullptr;
  if (injected != CUDA_SUCCESS && !leaves &&
      !has_any(call, {"Synchronize", "Free", "Destroy", "Unload"})) {
    return injected;
  }
  if (current != nullptr && current->sticky != CUDA_SUCCESS &&
      !has_any(call, {"Current", "cuGetError", "cuDevice"})) {
    return current->sticky;
  }
  try {
    const CUresult result = body();
    return injected == CUDA_SUCCESS ? result : injected;
  } catch (const Misuse& misuse) {
    if (current != nullptr)
      current->activity.misuses.push_back(std::string(call) + ": " + misuse.why);
    return misuse.result;
  }
}

detail::Driver make_driver() {
  static detail::Driver bare;
  add_device_functions(bare);
  add_stream_functions(bare);
  add_memory_functions(bare);
  add_kernel_functions(bare);
  detail::Driver gated;
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name.
#define VECC_GATE(member, symbol, version)                                \
  gated.member = [](auto... arguments) -> CUresult {                      \
    return pass_gate(#symbol, [&] { return bare.member(arguments...); }); \
  };
  // NOLINTEND(bugprone-macro-parentheses)
  VECC_DRIVER_FUNCTIONS(VECC_GATE)
#undef VECC_GATE
  detail::refuse_forked_children();
  return gated;
}

CUdevice add_card(std::deque<Card>& cards, const Model& model) {
  cards.push_back({model, static_cast<CUdevice>(cards.size())});
  return cards.back().ordinal;
}

}  // namespace

State& state() {
  static State* const instance = [] {
    auto* made = new State;
    for (const Model& model : standard_models) add_card(made->cards, model);
    return made;
  }();
  return *instance;
}

Card& current_card() {
  require(current != nullptr, "no context is current", CUDA_ERROR_INVALID_CONTEXT);
  return *current;
}

const detail::Driver& driver() {
  static const detail::Driver table = make_driver();
  return table;
}

Device device(int ordinal) {
  static const std::array backends{
      &detail::make_gpu_backend(driver(), 0), &detail::make_gpu_backend(driver(), 1),
      &detail::make_gpu_backend(driver(), 2), &detail::make_gpu_backend(driver(), 3)};
  return Device(*backends.at(ordinal));
}

Device new_device(const Model& model) {
  std::unique_lock lock(state().mutex);
  const CUdevice ordinal = add_card(state().cards, model);
  lock.unlock();
  detail::Backend& backend = detail::make_gpu_backend(driver(), ordinal);
  lock.lock();
  state().cards[ordinal].backend = &backend;
  return Device(backend);
}

Resources live(Device device) {
  const std::scoped_lock lock(state().mutex);
  return card_of(device).live;
}

Activity take_activity(Device device) {
  const std::scoped_lock lock(state().mutex);
  Card& card = card_of(device);
  Activity taken = std::exchange(card.activity, {});
  card.activity.peak_device_bytes = card.live.device_bytes;
  return taken;
}

void fail_next_kernel(Device device, CUresult error) {
  const std::scoped_lock lock(state().mutex);
  card_of(device).next_kernel = error;
}

CUcontext context_of(Device device) {
  const std::scoped_lock lock(state().mutex);
  return reinterpret_cast<CUcontext>(&card_of(device));
}

Interception::Interception(Hook hook) {
  const std::scoped_lock lock(state().mutex);
  simulator::hook() = std::make_shared<Hook>(std::move(hook));
}

Interception::~Interception() {
  const std::scoped_lock lock(state().mutex);
  hook() = nullptr;
}

}  // namespace vecc::simulator
