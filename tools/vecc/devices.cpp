#include <vecc/device.hpp>
#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"
#include "tools/vecc/commands.hpp"
#include "tools/vecc/standard_streams.hpp"

namespace vecc::cli {
namespace {

std::string describe(Device device) {
  const DeviceProperties& properties = device.properties();
  const std::string processors =
      device.is_gpu()
          ? formatted("sm_{}, {} multiprocessors", properties.architecture, properties.processors)
          : formatted("{} threads", properties.processors);
  const char* watchdog = properties.has_watchdog ? ", display watchdog" : ", no watchdog";
  return formatted("{:<8}{}, {}, {:.1f} GiB{}\n", device.name(), properties.model, processors,
                   static_cast<double>(properties.memory_bytes) / (1 << 30),
                   device.is_gpu() ? watchdog : "");
}

}  // namespace

void list_devices() {
  for (const Device device : Device::all()) print(describe(device));
  try {
    Device::cuda();
  } catch (const Error& reason) {
    print(formatted("Note: {}\n", reason.what()));
  }
}

}  // namespace vecc::cli
