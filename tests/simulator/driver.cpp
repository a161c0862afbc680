// The driver's functions. Work is done by the time that its call returns.

#include "runtime/cuda/driver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include "runtime/cuda/gpu_backend.hpp"
#include "tests/simulator/block.hpp"
#include "tests/simulator/simulator.hpp"

namespace vecc::simulator {
namespace {

struct Card {
  int architecture;
  int processors;
  int block_threads;
  int kernel_threads;  // What a kernel's registers would allow.
  int grid_blocks;
  bool has_pools;
  int shared_bytes = 48 * 1024;
};

constexpr std::size_t memory_bytes = std::size_t{1} << 30;
constexpr std::array cards{Card{50, 4, 128, 96, 3, true}, Card{52, 2, 512, 384, 65'535, false},
                           Card{90, 132, 1024, 1024, 0x7fffffff, true, 227 * 1024}};

thread_local const Card* current = nullptr;

struct LoadedModule {
  std::string image;
  detail::KernelCode code;
};

struct Memory {
  std::mutex mutex;
  std::map<CUdeviceptr, GuardedMemory*> blocks;
};

Memory& memory() {
  static auto* const instance = new Memory;
  return *instance;
}

CUresult allocate(CUdeviceptr* address, std::size_t bytes) {
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (bytes > memory_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  auto* block = new GuardedMemory(bytes);
  *address = reinterpret_cast<CUdeviceptr>(block->data());
  const std::scoped_lock lock(memory().mutex);
  memory().blocks[*address] = block;
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr address) {
  const std::scoped_lock lock(memory().mutex);
  delete memory().blocks.at(address);
  memory().blocks.erase(address);
  return CUDA_SUCCESS;
}

CUresult attribute(int* value, CUdevice_attribute which, CUdevice device) {
  const Card& card = cards.at(device);
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card.architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card.architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card.processors},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, card.block_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2 * card.block_threads},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, card.grid_blocks},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, card.shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, card.has_pools ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 0}};
  *value = values.at(which);
  return CUDA_SUCCESS;
}

CUresult load_module(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  const auto* text = static_cast<const char*>(image);
  const std::size_t size =
      text[0] == '.' ? 1 : (std::strchr(text, '\n') + 1 - text) + std::strtoul(text, nullptr, 10);
  *module = reinterpret_cast<CUmodule>(new LoadedModule{{text, size}, {}});
  return CUDA_SUCCESS;
}

CUresult find_function(CUfunction* function, CUmodule module, const char* entry) {
  auto& loaded = *reinterpret_cast<LoadedModule*>(module);
  loaded.code = load_kernel(loaded.image.c_str(), entry);
  *function = reinterpret_cast<CUfunction>(loaded.code.host);
  return CUDA_SUCCESS;
}

CUresult launch(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  const std::int64_t grid = config->gridDimX;
  const auto threads = static_cast<int>(config->blockDimX);
  int cluster = 1;
  for (const CUlaunchAttribute& given : std::span(config->attrs, config->numAttrs)) {
    if (given.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      cluster = static_cast<int>(given.value.clusterDim.x);
  }
  if (grid < 1 || grid > current->grid_blocks || threads < 1 ||
      std::cmp_greater(config->sharedMemBytes, current->shared_bytes) || grid % cluster != 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (threads > current->kernel_threads) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;

  thread_local std::mt19937 random;
  std::vector<std::int64_t> order(grid / cluster);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  const auto kernel = reinterpret_cast<detail::HostKernel>(function);
  for (const std::int64_t number : order) {
    const auto run = [&](int block) {
      kernel(static_cast<const std::uint64_t*>(arguments[0]), (number * cluster) + block, grid);
    };
    if (!run_cluster(cluster, threads, config->sharedMemBytes, random, run))
      return CUDA_ERROR_LAUNCH_FAILED;
  }
  return CUDA_SUCCESS;
}

template <class Handle>
CUresult new_handle(Handle* handle) {
  static std::atomic<std::uintptr_t> next = 16;
  *handle = reinterpret_cast<Handle>(next++);
  return CUDA_SUCCESS;
}

template <class Target, class Source>
CUresult give(Target* target, Source value) {
  *target = value;
  return CUDA_SUCCESS;
}

detail::Driver make_driver() {
  detail::Driver d;
  const auto succeed = [](auto...) { return CUDA_SUCCESS; };
  d.error_name = [](CUresult, const char** text) { return give(text, nullptr); };
  d.error_string = [](CUresult, const char** text) { return give(text, "the simulator refused"); };
  d.device_get = [](CUdevice* device, int ordinal) { return give(device, ordinal); };
  d.device_name = [](char* name, int size, CUdevice) {
    std::strncpy(name, "Simulated GPU", size);
    return CUDA_SUCCESS;
  };
  d.device_attribute = attribute;
  d.device_memory = [](std::size_t* bytes, CUdevice) { return give(bytes, memory_bytes); };
  d.context_retain = [](CUcontext* context, CUdevice device) {
    return give(context, reinterpret_cast<CUcontext>(const_cast<Card*>(&cards.at(device))));
  };
  d.context_get = [](CUcontext* context) {
    return give(context, reinterpret_cast<CUcontext>(const_cast<Card*>(current)));
  };
  d.context_set = [](CUcontext context) {
    return give(&current, reinterpret_cast<const Card*>(context));
  };
  d.context_synchronize = succeed;
  d.module_load = load_module;
  d.module_unload = [](CUmodule module) {
    delete reinterpret_cast<LoadedModule*>(module);
    return CUDA_SUCCESS;
  };
  d.module_function = find_function;
  d.function_attribute = [](int* value, CUfunction_attribute, CUfunction) {
    return give(value, current->kernel_threads);
  };
  d.function_set = succeed;
  d.launch = launch;
  d.memory_info = [](std::size_t* free, std::size_t* total) {
    return give(free, *total = memory_bytes);
  };
  d.allocate = allocate;
  d.free = release;
  d.host_allocate = [](void** address, std::size_t bytes, unsigned) {
    return allocate(reinterpret_cast<CUdeviceptr*>(address), bytes);
  };
  d.host_free = [](void* address) { return release(reinterpret_cast<CUdeviceptr>(address)); };
  d.pointer_attributes = succeed;
  d.occupancy = [](int* blocks, CUfunction, int, std::size_t) { return give(blocks, 2); };
  d.pool_create = [](CUmemoryPool* pool, const CUmemPoolProps*) { return new_handle(pool); };
  d.pool_set = succeed;
  d.pool_allocate = [](CUdeviceptr* address, std::size_t bytes, CUmemoryPool, CUstream) {
    return allocate(address, bytes);
  };
  d.pool_free = [](CUdeviceptr address, CUstream) { return release(address); };
  d.copy = [](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) {
    std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes);
    return CUDA_SUCCESS;
  };
  d.fill = [](CUdeviceptr to, unsigned char byte, std::size_t bytes, CUstream) {
    std::memset(reinterpret_cast<void*>(to), byte, bytes);
    return CUDA_SUCCESS;
  };
  d.stream_create = [](CUstream* stream, unsigned) { return new_handle(stream); };
  d.stream_destroy = succeed;
  d.stream_id = [](CUstream stream, unsigned long long* id) {
    return give(id, reinterpret_cast<std::uintptr_t>(stream));
  };
  d.stream_synchronize = succeed;
  d.stream_wait = succeed;
  d.event_create = [](CUevent* event, unsigned) { return new_handle(event); };
  d.event_destroy = succeed;
  d.event_record = succeed;
  d.event_query = succeed;
  d.event_synchronize = succeed;
  d.event_elapsed = [](float* milliseconds, CUevent, CUevent) { return give(milliseconds, 0.0F); };
  d.capture_mode = succeed;
  d.capture_status = succeed;
  d.capture_info = succeed;
  return d;
}

}  // namespace

Device device(int ordinal) {
  static const detail::Driver driver = make_driver();
  static const std::array backends{&detail::make_gpu_backend(driver, 0),
                                   &detail::make_gpu_backend(driver, 1),
                                   &detail::make_gpu_backend(driver, 2)};
  return Device(*backends.at(ordinal));
}

}  // namespace vecc::simulator
