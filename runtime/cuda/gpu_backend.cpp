#include "runtime/cuda/gpu_backend.hpp"

#include <array>
#include <atomic>

#include <fmt/format.h>

#include "runtime/cuda/device_buffer.hpp"
#include "runtime/cuda/gpu_kernel.hpp"
#include "runtime/cuda/gpu_marker.hpp"
#include "runtime/cuda/launches.hpp"
#include "runtime/cuda/pinned_buffer.hpp"
#include "runtime/devices/faults.hpp"

namespace vecc::detail {
namespace {

/// Watchdogs allow 2 to 5 seconds, and the display stands still for as long as a launch takes.
constexpr double watchdog_budget_seconds = 0.1;

struct StartedList {
  std::mutex mutex;
  std::vector<Backend*> backends;
};

StartedList& started_list() {
  static auto* const list = new StartedList;
  return *list;
}

DeviceProperties read_properties(const Driver& driver, CUdevice device) {
  const char* doing = "reading the device's properties";
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.check(driver.device_attribute(&value, which, device), doing);
    return value;
  };
  std::array<char, 256> model{};
  driver.check(driver.device_name(model.data(), model.size() - 1, device), doing);
  std::size_t memory = 0;
  driver.check(driver.device_memory(&memory, device), doing);
  return {.model = model.data(),
          .architecture = (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10) +
                          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .max_block_threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .max_processor_threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          .max_grid_blocks = attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
          .max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .memory_bytes = static_cast<std::int64_t>(memory),
          .has_watchdog = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0};
}

/// Orders the queue's next work against other uses of an array. A graph takes the array as it is.
void before_use(const std::shared_ptr<Buffer>& owner, const std::shared_ptr<GpuQueue>& queue,
                bool writes) {
  if (owner == nullptr) return;
  if (queue->is_captured()) return queue->keep(owner);
  auto& buffer = static_cast<DeviceBuffer&>(*owner);
  writes ? buffer.before_write(queue) : buffer.before_read(queue);
}

void refuse_capture(const GpuQueue& queue) {
  if (!queue.is_captured()) return;
  throw Error(
      "a graph cannot capture a copy to or from the host; put the arrays on the device first");
}

class GpuBackend : public Backend {
 public:
  GpuBackend(const Driver& driver, int ordinal) : driver_(driver) {
    driver.check(driver.device_get(&device_, ordinal), "finding the device");
    name = fmt::format("cuda:{}", ordinal);
    properties = read_properties(driver, device_);
    if (properties.has_watchdog) launch_budget = watchdog_budget_seconds;
  }

  std::shared_ptr<Buffer> allocate(std::size_t bytes, const Stream& stream) override {
    const Enqueueing on(*this, stream);
    // A graph keeps its arrays, so they must not keep its queue.
    const auto& home = on.queue->is_captured() ? started().queues.legacy() : on.queue;
    return std::make_shared<DeviceBuffer>(home, on.queue->allocate(bytes), bytes);
  }

  std::shared_ptr<Kernel> load(const KernelCode& code) override {
    const Context::Scope scope(context());
    return std::make_shared<GpuKernel>(context(), code,
                                       static_cast<int>(properties.max_shared_bytes));
  }

  void run(const Executable& executable, std::span<const Binding> bindings, const Stream& stream,
           const Portion& portion) override {
    Enqueueing on(*this, stream);
    for (int i = 0; i < std::ssize(bindings); ++i) {
      if (bindings[i].owner != nullptr)
        before_use(*bindings[i].owner, on.queue, i >= executable.signature.input_count);
    }
    // A call that waits has a slot of its own, so that it hears of no other thread's fault.
    const bool waits = executable.fault_tag != 0 && !is_given(stream);
    FaultSlot slot;
    if (executable.fault_tag != 0) {
      slot = waits ? context().take_fault_slot() : on.queue->fault_slot();
    }
    CUresult result =
        Launches{executable, bindings, portion, *on.queue, slot, [&] { return on.wait(); }}.enqueue();
    on.queue->enqueued();
    std::optional<FaultRecord> fault;
    if (waits) {
      const CUresult finished = on.wait();
      if (result == CUDA_SUCCESS) result = finished;
      fault = context().take_fault(slot);
      context().return_fault_slot(slot);
    }
    if (result != CUDA_SUCCESS) {
      driver_.fail(result, fmt::format("running '{}'", executable.signature.name));
    }
    if (fault) throw fault_error(*fault);
  }

  void copy(const AnyArray& to, const AnyArray& from, const Stream& stream) override {
    Enqueueing on(*this, stream);
    const bool downloads = !to.device().is_gpu();
    const bool uploads = !from.device().is_gpu();
    const bool crosses = downloads || uploads;
    if (crosses) refuse_capture(*on.queue);
    if (!uploads) before_use(from.buffer(), on.queue, false);
    if (!downloads) before_use(to.buffer(), on.queue, true);

    // The driver blocks on pageable memory.
    if (crosses) on.lock.unlock();
    const CUresult result = driver_.copy(reinterpret_cast<CUdeviceptr>(to.address()),
                                         reinterpret_cast<CUdeviceptr>(from.address()),
                                         from.size() * size_of(from.type()), on.queue->handle());
    if (crosses) on.lock.lock();
    driver_.check(result, "copying an array");
    on.queue->enqueued();
    // An upload waits too: from pinned memory, the driver reads later than the call.
    if (crosses) driver_.check(on.wait(), "copying an array");
    if (downloads) {
      on.queue->report_fault();
      started().queues.report_streamless_faults();
    }
  }

  std::int64_t free_bytes() override {
    const Enqueueing on(*this, {});
    std::size_t free = 0;
    std::size_t total = 0;
    driver_.check(driver_.memory_info(&free, &total), "measuring free memory");
    return static_cast<std::int64_t>(free);
  }

  std::shared_ptr<Buffer> allocate_pinned(std::size_t bytes) override {
    const Context::Scope scope(context());
    return std::make_shared<PinnedBuffer>(context(), bytes);
  }

  bool is_pinned(const AnyArray& array) override {
    const Context::Scope scope(context());
    return detail::is_pinned(driver_, array.address(), array.size() * size_of(array.type()));
  }

  void start_copy(const AnyArray& to, const AnyArray& from, const Stream& stream) override {
    const Enqueueing on(*this, stream);
    const bool uploads = to.device().is_gpu();
    before_use((uploads ? to : from).buffer(), on.queue, uploads);
    driver_.check(driver_.copy(reinterpret_cast<CUdeviceptr>(to.address()),
                               reinterpret_cast<CUdeviceptr>(from.address()),
                               from.size() * size_of(from.type()), on.queue->handle()),
                  "copying an array");
    on.queue->enqueued();
  }

  void claim(const std::shared_ptr<Buffer>& owner, bool writes, const Stream& stream) override {
    const Enqueueing on(*this, stream);
    before_use(owner, on.queue, writes);
  }

  void synchronize_own(const Stream& stream) override {
    Enqueueing on(*this, stream);
    driver_.check(on.wait(), "waiting for a stream");
    on.queue->report_fault();
  }

  void await_for_host_work(const Stream& stream) override {
    Enqueueing on(*this, stream);
    refuse_capture(*on.queue);
    driver_.check(on.wait(), "waiting for a stream");
  }

  std::shared_ptr<Marker> mark(const Stream& stream) override {
    const Enqueueing on(*this, stream);
    return std::make_shared<GpuMarker>(started().queues, on.queue);
  }

  std::shared_ptr<Queue> create_queue() override {
    const Enqueueing on(*this, {});
    return started().queues.create();
  }

  void synchronize(const Stream& stream) override {
    Enqueueing on(*this, stream);
    driver_.check(on.wait(), "waiting for a stream");
    on.queue->report_fault();
    started().queues.report_streamless_faults();
  }

  void synchronize_all() override {
    Enqueueing on(*this, {});
    on.lock.unlock();
    driver_.check(driver_.context_synchronize(), "waiting for the device");
    on.lock.lock();
    started().queues.report_all_faults();
  }

 private:
  /// Holds the context current and locked, for work on one stream.
  struct Enqueueing {
    Enqueueing(GpuBackend& backend, const Stream& stream)
        : scope(backend.context()),
          lock(backend.context().mutex),
          queue(backend.started().queues.find(stream)) {
      if (!queue->is_captured()) backend.context().release_what_waited();
    }

    /// Waits for the stream, and lets other threads enqueue meanwhile.
    CUresult wait() {
      lock.unlock();
      const CUresult result = queue->context().driver.stream_synchronize(queue->handle());
      lock.lock();
      return result;
    }

    Context::Scope scope;
    std::unique_lock<std::recursive_mutex> lock;
    std::shared_ptr<GpuQueue> queue;
  };

  /// What only exists once the device has been used.
  struct Started {
    explicit Started(GpuBackend& backend)
        : context(backend.driver_, backend.device_, backend.properties.memory_bytes),
          queues(backend, context) {}

    Context context;
    Queues queues;
  };

  Started& started() {
    if (Started* ready = started_.load(std::memory_order_acquire)) return *ready;
    StartedList& list = started_list();
    const std::scoped_lock lock(list.mutex);
    if (started_ == nullptr) {
      started_ = new Started(*this);
      list.backends.push_back(this);
    }
    return *started_;
  }
  Context& context() { return started().context; }

  const Driver& driver_;
  CUdevice device_ = 0;
  std::atomic<Started*> started_ = nullptr;
};

}  // namespace

Backend& make_gpu_backend(const Driver& driver, int ordinal) {
  return *new GpuBackend(driver, ordinal);
}

const Gpus& system_gpus() {
  static const Gpus* const gpus = [] {
    auto found = std::make_unique<Gpus>();
    if (const Driver* driver = open_driver(found->why_none)) {
      int count = 0;
      driver->check(driver->device_count(&count), "counting the devices");
      for (int i = 0; i < count; ++i) found->backends.push_back(&make_gpu_backend(*driver, i));
      found->why_none = "the NVIDIA driver sees none";
    }
    return found.release();
  }();
  return *gpus;
}

std::vector<Backend*> started_gpus() {
  StartedList& started = started_list();
  const std::scoped_lock lock(started.mutex);
  return started.backends;
}

}  // namespace vecc::detail
