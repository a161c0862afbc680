#pragma once

// The CUDA driver API as a table of functions, so that vecc links no CUDA library and tests can
// put a simulated driver in its place.

#include <optional>
#include <string>
#include <string_view>

#include <cuda.h>
#include <cudaTypedefs.h>

// Each entry: our name, the driver's name, and the version whose signature we call.
#define VECC_DRIVER_FUNCTIONS(X)                                  \
  X(init, cuInit, 2000)                                           \
  X(error_name, cuGetErrorName, 6000)                             \
  X(error_string, cuGetErrorString, 6000)                         \
  X(device_count, cuDeviceGetCount, 2000)                         \
  X(device_get, cuDeviceGet, 2000)                                \
  X(device_name, cuDeviceGetName, 2000)                           \
  X(device_attribute, cuDeviceGetAttribute, 2000)                 \
  X(device_memory, cuDeviceTotalMem, 3020)                        \
  X(context_retain, cuDevicePrimaryCtxRetain, 7000)               \
  X(context_get, cuCtxGetCurrent, 4000)                           \
  X(context_set, cuCtxSetCurrent, 4000)                           \
  X(context_device, cuCtxGetDevice, 2000)                         \
  X(context_synchronize, cuCtxSynchronize, 2000)                  \
  X(module_load, cuModuleLoadDataEx, 2010)                        \
  X(module_unload, cuModuleUnload, 2000)                          \
  X(module_function, cuModuleGetFunction, 2000)                   \
  X(function_attribute, cuFuncGetAttribute, 2020)                 \
  X(function_set, cuFuncSetAttribute, 9000)                       \
  X(launch, cuLaunchKernelEx, 11060)                              \
  X(memory_info, cuMemGetInfo, 3020)                              \
  X(allocate, cuMemAlloc, 3020)                                   \
  X(free, cuMemFree, 3020)                                        \
  X(host_allocate, cuMemHostAlloc, 2020)                          \
  X(host_free, cuMemFreeHost, 2000)                               \
  X(pointer_attributes, cuPointerGetAttributes, 7000)             \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
  X(pool_create, cuMemPoolCreate, 11020)                          \
  X(pool_destroy, cuMemPoolDestroy, 11020)                        \
  X(pool_trim, cuMemPoolTrimTo, 11020)                            \
  X(pool_get, cuMemPoolGetAttribute, 11020)                       \
  X(pool_set, cuMemPoolSetAttribute, 11020)                       \
  X(pool_allocate, cuMemAllocFromPoolAsync, 11020)                \
  X(pool_free, cuMemFreeAsync, 11020)                             \
  X(copy, cuMemcpyAsync, 4000)                                    \
  X(fill, cuMemsetD8Async, 3020)                                  \
  X(stream_create, cuStreamCreate, 2000)                          \
  X(stream_destroy, cuStreamDestroy, 4000)                        \
  X(stream_context, cuStreamGetCtx, 9020)                         \
  X(stream_id, cuStreamGetId, 12000)                              \
  X(stream_synchronize, cuStreamSynchronize, 2000)                \
  X(stream_wait, cuStreamWaitEvent, 3020)                         \
  X(capture_info, cuStreamGetCaptureInfo, 11030)                  \
  X(capture_status, cuStreamIsCapturing, 10000)                   \
  X(capture_mode, cuThreadExchangeStreamCaptureMode, 10010)       \
  X(user_object_create, cuUserObjectCreate, 11030)                \
  X(graph_retain, cuGraphRetainUserObject, 11030)                 \
  X(event_query, cuEventQuery, 2000)                              \
  X(event_synchronize, cuEventSynchronize, 2000)                  \
  X(event_elapsed, cuEventElapsedTime, 2000)                      \
  X(event_create, cuEventCreate, 2000)                            \
  X(event_destroy, cuEventDestroy, 4000)                          \
  X(event_record, cuEventRecord, 2000)

namespace vecc::detail {

class Health;

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is being declared.
#define VECC_DECLARE(member, symbol, version) PFN_##symbol##_v##version member = nullptr;
  VECC_DRIVER_FUNCTIONS(VECC_DECLARE)
#undef VECC_DECLARE

  /// Throws Error unless `result` is success. `doing` completes "failed while ...".
  void check(CUresult result, std::string_view doing) const {
    if (result != CUDA_SUCCESS) fail(result, doing);
  }
  [[noreturn]] void fail(CUresult result, std::string_view doing) const;
  /// Throws Error after a fork, or once a sticky error has been reported.
  void require_usable() const;

  /// In a device's own copy of the table, what hears of its sticky errors.
  Health* health = nullptr;
};

/// Loads and starts the system's driver. Where there is no driver or no GPU, it returns null and
/// says which in `why_none`. Throws Error for a driver that is there but does not work.
const Driver* open_driver(std::string& why_none);

/// The ordinal of the GPU whose memory holds `address`. Nothing for host memory, which is all that
/// there is until someone in the process has started the driver.
std::optional<int> gpu_holding(const void* address);

/// From now on, a forked child may not use the driver.
void refuse_forked_children();

}  // namespace vecc::detail
