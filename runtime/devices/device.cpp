#include <charconv>

#include <vecc/device.hpp>
#include <vecc/error.hpp>

#include "runtime/cpu/cpu_backend.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/gpu_backend.hpp"
#include "runtime/interface/text.hpp"

namespace vecc {

Device Device::cpu() { return Device(detail::cpu_backend()); }

Device Device::cuda(int ordinal) {
  const detail::Gpus& gpus = detail::system_gpus();
  if (gpus.backends.empty()) throw Error(formatted("there is no GPU: {}", gpus.why_none));
  if (ordinal < 0 || ordinal >= std::ssize(gpus.backends)) {
    throw Error(formatted("there is no device cuda:{}; the last GPU is cuda:{}", ordinal,
                          gpus.backends.size() - 1));
  }
  return Device(*gpus.backends[ordinal]);
}

Device Device::automatic() { return detail::system_gpus().backends.empty() ? cpu() : cuda(); }

Device Device::named(std::string_view name) {
  if (name == "auto") return automatic();
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int ordinal = 0;
    const char* end = std::to_address(name.end());
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, ordinal);
    if (error == std::errc{} && stop == end) return cuda(ordinal);
  }
  throw Error(formatted("unknown device '{}'; use auto, cpu, cuda or cuda:N", name));
}

Device Device::holding(const void* address) {
  const std::optional<int> ordinal = detail::gpu_holding(address);
  return ordinal ? cuda(*ordinal) : cpu();
}

std::vector<Device> Device::all() {
  std::vector<Device> devices;
  for (detail::Backend* gpu : detail::system_gpus().backends) devices.emplace_back(*gpu);
  devices.push_back(cpu());
  return devices;
}

bool Device::is_gpu() const { return backend_->properties.architecture != 0; }
std::string Device::name() const { return backend_->name; }
const DeviceProperties& Device::properties() const { return backend_->properties; }
void Device::synchronize() const { backend_->synchronize_all(); }

void Device::set_memory_limit(std::int64_t bytes) const {
  if (bytes < 0) throw Error(formatted("a memory limit cannot be negative, as {} is", bytes));
  backend_->memory_limit = bytes;
}

void Device::set_launch_budget(double seconds) const {
  if (!(seconds >= 0))
    throw Error(formatted("a launch budget is 0 or more seconds, not {}", seconds));
  backend_->launch_budget = seconds;
}

Stream::Stream(Device device)
    : owned_(device.backend().create_queue()),
      handle_(owned_ ? owned_->handle() : nullptr),
      given_(true) {}

void Stream::synchronize() const {
  if (owned_) {
    owned_->backend().synchronize(*this);
    return;
  }
  for (detail::Backend* gpu : detail::gpus_behind(handle_)) gpu->synchronize(*this);
}

}  // namespace vecc
