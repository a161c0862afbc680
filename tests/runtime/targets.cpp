#include "tests/runtime/targets.hpp"

#include <vecc/jit.hpp>

#include "codegen/compiler.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/gpu_backend.hpp"
#include "runtime/modules/built_source.hpp"
#include "tests/simulator/simulator.hpp"

namespace vecc::testing {
namespace {

using Place = Target::Place;

Device gpu_as_old_card() {
  static detail::Backend* const backend = [] {
    std::string why_none;
    detail::Backend& made = detail::make_gpu_backend(*detail::open_driver(why_none), 0);
    made.properties.architecture = 52;
    made.properties.max_grid_blocks = 65'535;
    made.properties.max_block_threads = 512;
    return &made;
  }();
  return Device(*backend);
}

}  // namespace

void PrintTo(const Target& target, std::ostream* stream) { *stream << target.name; }

std::vector<Target> host_targets() {
  return {{"Cpu", Place::cpu, false},
          {"CpuAheadOfTime", Place::cpu, true},
          {"SimulatedOldCard", Place::old_simulated, false},
          {"SimulatedH100", Place::h100_simulated, false},
          {"SimulatedAheadOfTime", Place::tiny_simulated, true}};
}

std::vector<Target> simulated_targets() {
  std::vector<Target> targets = host_targets();
  std::erase_if(targets, [](const Target& target) { return target.place == Place::cpu; });
  return targets;
}

void leave_free(Device device, std::int64_t bytes) {
  // Running out gives back what vecc only caches, and then the limit shows what is in use.
  device.set_memory_limit(1);
  error_of([&] { std::ignore = AnyArray::empty(DType::u8, {1 << 22}, device); });
  constexpr std::int64_t probe = 256 << 20;
  device.set_memory_limit(probe);
  device.set_memory_limit(probe - device.backend().free_bytes() + bytes);
}

std::vector<Target> gpu_targets() {
  return {{"OnDemand", Place::gpu, false},
          {"AheadOfTime", Place::gpu, true},
          {"AsOldCard", Place::gpu_as_old_card, false}};
}

void OnTarget::SetUp() {
  if (GetParam().place >= Place::gpu && !Device::automatic().is_gpu())
    GTEST_SKIP() << "there is no GPU";
}

Device OnTarget::device() {
  const Place place = GetParam().place;
  if (place == Place::cpu) return Device::cpu();
  if (place == Place::gpu) return Device::cuda();
  if (place == Place::gpu_as_old_card) return gpu_as_old_card();
  return simulator::device(static_cast<int>(place) - static_cast<int>(Place::tiny_simulated));
}

bool OnTarget::is_simulated() {
  return GetParam().place >= Place::tiny_simulated && GetParam().place < Place::gpu;
}

Module OnTarget::compile(const std::string& source, const std::vector<DType>& types,
                         const std::string& name) {
  const auto [label, place, ahead_of_time, native] = GetParam();
  if (ahead_of_time && place == Place::gpu) {
    codegen::BuildOptions options{.types = types};
    if (native) options.architecture = device().properties().architecture;
    return Module(detail::open_ptx(codegen::build(source, name, options), name));
  }
  const auto on_demand =
      is_simulated() ? simulator::compile(source, name) : detail::compile_on_demand(source, name);
  return Module(ahead_of_time ? simulator::as_if_ahead_of_time(on_demand) : on_demand);
}

std::vector<AnyArray> OnTarget::call(const Function& function,
                                     const std::vector<Argument>& arguments, Options options) {
  options.device = device();
  return function.call(arguments, options);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace vecc::testing
