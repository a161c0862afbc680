#include "runtime/cuda/device_memory.hpp"

#include <algorithm>
#include <bit>

#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

/// Under a limit, only blocks this many times smaller are rounded up.
constexpr std::size_t negligible_share = 1024;

std::size_t excess(std::size_t bytes, std::size_t over) { return bytes - std::min(bytes, over); }

}  // namespace

void DeviceMemory::create_pool(CUdevice device, std::size_t memory_bytes) {
  total_ = memory_bytes;
  int has_pools = 0;
  driver_.check(
      driver_.device_attribute(&has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device),
      "reading the device's properties");
  if (has_pools == 0) return;
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  driver_.check(driver_.pool_create(&pool_, &properties), "creating a memory pool");
  // By default a pool gives everything back at each synchronisation, and allocates it again.
  cuuint64_t kept = memory_bytes / 4;
  driver_.check(driver_.pool_set(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept),
                "creating a memory pool");
}

void DeviceMemory::destroy_pool() {
  if (has_pool()) driver_.pool_destroy(pool_);
}

Block DeviceMemory::allocate(std::size_t bytes, CUstream stream) {
  if (exceeds_limit(held_ + freed_ + bytes)) throw Shortage(bytes);
  CUdeviceptr address = 0;
  const CUresult result = has_pool() ? driver_.pool_allocate(&address, bytes, pool_, stream)
                                     : driver_.allocate(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw Shortage(bytes);
  driver_.check(result, "allocating device memory");
  held_ += bytes;
  return {address, bytes};
}

void DeviceMemory::free(Block block, CUstream stream) {
  if (block.address == 0) return;
  held_ -= block.bytes;
  freed_ += block.bytes;
  if (has_pool()) {
    driver_.pool_free(block.address, stream);
    return;
  }
  mutex_.after_unlock([&driver = driver_, block, stream] {
    driver.stream_synchronize(stream);
    driver.free(block.address);
  });
}

void DeviceMemory::trim() {
  if (has_pool()) driver_.check(driver_.pool_trim(pool_, 0), "giving back idle memory");
  freed_ = 0;
}

std::size_t DeviceMemory::rounded(std::size_t bytes) const {
  return exceeds_limit(bytes * negligible_share) ? bytes : std::bit_ceil(bytes);
}

std::size_t DeviceMemory::available(std::size_t cached) const {
  const char* doing = "measuring free memory";
  std::size_t free = 0;
  std::size_t total = 0;
  driver_.check(driver_.memory_info(&free, &total), doing);
  cuuint64_t reserved = held_;
  if (has_pool()) {
    driver_.check(driver_.pool_get(pool_, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved), doing);
  }
  const std::size_t in_use = held_ - cached;
  const std::size_t on_device = free + excess(reserved, in_use);
  const std::size_t most = limit();
  return most == 0 ? on_device : std::min(on_device, excess(most, in_use));
}

Error DeviceMemory::explain(const Shortage& shortage) const {
  const bool limited = exceeds_limit(held_ + shortage.bytes) && limit() < total_;
  return Error(formatted("out of device memory: {} bytes were needed, and {} of {} are free{}",
                         shortage.bytes, available(0), limited ? limit() : total_,
                         limited ? " under the limit set by Device::set_memory_limit" : ""));
}

}  // namespace vecc::detail
