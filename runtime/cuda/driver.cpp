#include "runtime/cuda/driver.hpp"

#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <vecc/error.hpp>

#include "runtime/cuda/health.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

std::atomic<bool> forked = false;

constexpr const char* fork_advice =
    "Start child processes with exec or spawn, or fork before the first GPU call";

constexpr const char* too_old =
    "the NVIDIA driver is too old: vecc needs release 525 (CUDA 12.0) or later. Update the "
    "driver, or choose the CPU device";

}  // namespace

void Driver::fail(CUresult result, std::string_view doing) const {
  const char* name = nullptr;
  const char* text = nullptr;
  error_name(result, &name);
  error_string(result, &text);
  const std::string code =
      name != nullptr ? name : formatted("error {}", std::to_underlying(result));
  const std::string message =
      formatted("CUDA failed while {}: {} ({})", doing, text ? text : "unknown error", code);
  if (health != nullptr) health->report_if_sticky(result, code, message);
  throw Error(message);
}

void Driver::require_usable() const {
  if (forked.load(std::memory_order_relaxed)) {
    throw Error(
        formatted("CUDA cannot be used after fork: the parent process had already started it. {}",
                  fork_advice));
  }
  if (health != nullptr) health->require_usable();
}

const Driver* open_driver(std::string& why_none) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    why_none = formatted("no NVIDIA driver was found ({})", dlerror());
    return nullptr;
  }
  const auto init = reinterpret_cast<PFN_cuInit_v2000>(dlsym(library, "cuInit"));
  const CUresult started = init == nullptr ? CUDA_ERROR_STUB_LIBRARY : init(0);
  if (started == CUDA_ERROR_NO_DEVICE || started == CUDA_ERROR_STUB_LIBRARY) {
    why_none = started == CUDA_ERROR_NO_DEVICE ? "the NVIDIA driver sees none"
                                               : "libcuda.so.1 is a stub, not the NVIDIA driver";
    return nullptr;
  }
  // The parent may have started it through another library, which vecc would not have seen.
  if (started == CUDA_ERROR_NOT_INITIALIZED) {
    throw Error(formatted(
        "CUDA failed to start (CUDA_ERROR_NOT_INITIALIZED), as it does after a fork from a process "
        "that had started it. {}",
        fork_advice));
  }
  const auto find =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
  if (find == nullptr) throw Error(too_old);

  auto driver = std::make_unique<Driver>();
  const auto resolve = [&](auto& function, const char* symbol, int version) {
    find(symbol, reinterpret_cast<void**>(&function), version, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
         nullptr);
    if (function == nullptr) throw Error(too_old);
  };
#define VECC_RESOLVE(member, symbol, version) resolve(driver->member, #symbol, version);
  VECC_DRIVER_FUNCTIONS(VECC_RESOLVE)
#undef VECC_RESOLVE

  driver->check(started, "starting the driver");
  refuse_forked_children();
  return driver.release();
}

std::optional<int> gpu_holding(const void* address) {
  static std::atomic<PFN_cuPointerGetAttributes_v7000> query = nullptr;
  if (query == nullptr) {
    // Asking the loader for a library that it has not loaded would search the disk on each call.
    const auto is_driver = [](dl_phdr_info* library, std::size_t, void*) {
      return std::string_view(library->dlpi_name).contains("libcuda.so") ? 1 : 0;
    };
    void* library = dl_iterate_phdr(is_driver, nullptr) == 0
                        ? nullptr
                        : dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (library == nullptr) return std::nullopt;
    query = reinterpret_cast<PFN_cuPointerGetAttributes_v7000>(
        dlsym(library, "cuPointerGetAttributes"));
  }
  unsigned type = 0;
  int ordinal = 0;
  std::array which{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> answers{&type, &ordinal};
  const bool known =
      query != nullptr && query.load()(which.size(), which.data(), answers.data(),
                                       reinterpret_cast<CUdeviceptr>(address)) == CUDA_SUCCESS;
  return known && type == CU_MEMORYTYPE_DEVICE ? std::optional(ordinal) : std::nullopt;
}

void refuse_forked_children() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

}  // namespace vecc::detail
