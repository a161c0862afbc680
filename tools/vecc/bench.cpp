#include <algorithm>
#include <cstring>
#include <tuple>

#include "runtime/interface/text.hpp"
#include "tools/vecc/call.hpp"
#include "tools/vecc/standard_streams.hpp"
#include "tools/vecc/timing.hpp"

namespace vecc::cli {
namespace {

/// A copy in the same order, C's or Fortran's, since the order decides the plan.
AnyArray resident_copy(const AnyArray& array, Device device) {
  return array.contiguous() ? array.copy_to(device) : array.transpose().copy_to(device).transpose();
}

/// Bytes read plus bytes written a second, in a copy too large for the caches.
double copy_rate(Device device) {
  constexpr std::int64_t ample_bytes = std::int64_t{256} << 20;
  const std::int64_t bytes = std::min(ample_bytes, device.properties().memory_bytes / 16);
  AnyArray source = AnyArray::empty(DType::u8, {bytes});
  std::memset(source.address(), 0x5a, bytes);  // Untouched pages would all be one page of zeros.
  if (device.is_gpu()) source = source.copy_to(device);
  const AnyArray destination = AnyArray::empty(DType::u8, {bytes}, device);
  return 2.0 * static_cast<double>(bytes) /
         seconds_per_call([&] { destination.assign(source); }, [&] { device.synchronize(); });
}

}  // namespace

void bench_call(const CallRequest& request) {
  Call call(request);
  const Device device = *call.options.device;
  // A memory limit is there to time arrays that do not fit.
  const bool streams = device.is_gpu() && request.limits.memory_bytes > 0;
  for (const Explanation::Result& result : call.explain().results) {
    call.options.out.push_back(
        AnyArray::empty(result.type, result.shape, streams ? Device::cpu() : device));
  }
  for (Argument& argument : call.arguments) {
    if (argument.array() != nullptr && !streams)
      argument = resident_copy(*argument.array(), device);
  }
  std::optional<AnyArray>& offsets = call.options.offsets;
  if (offsets && !streams) offsets = offsets->copy_to(device);
  const Explanation plan = call.explain();
  const double seconds =
      seconds_per_call([&] { std::ignore = call.run(); }, [&] { device.synchronize(); });
  const double rate = static_cast<double>(plan.bytes_moved) / seconds;
  DeviceLimits().apply_to(device);
  const double limit = copy_rate(device);
  print(formatted("{} on {} ({})\n", plan.function, device.name(), device.properties().model));
  print(formatted("{:.1f} µs a call, {} bytes moved{}\n", seconds * 1e6, plan.bytes_moved,
                  streams ? " from and to host memory" : ""));
  print(formatted("{:.1f} GB/s, {:.0f}% of the device's copy rate of {:.1f} GB/s\n", rate / 1e9,
                  100 * rate / limit, limit / 1e9));
}

}  // namespace vecc::cli
