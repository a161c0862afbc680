#include "runtime/cuda/gpu_backend.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <iterator>

#include "runtime/cuda/device_buffer.hpp"
#include "runtime/cuda/gpu_kernel.hpp"
#include "runtime/cuda/gpu_marker.hpp"
#include "runtime/cuda/launches.hpp"
#include "runtime/cuda/pinned_buffer.hpp"
#include "runtime/devices/faults.hpp"
#include "runtime/interface/text.hpp"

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
          .has_watchdog = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
          .f64_slowdown = attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)};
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
  GpuBackend(const Driver& driver, int ordinal) : health_(name), driver_(driver) {
    name = formatted("cuda:{}", ordinal);
    driver_.health = &health_;
    driver.check(driver.device_get(&device_, ordinal), "finding the device");
    properties = read_properties(driver, device_);
    if (properties.has_watchdog) launch_budget = watchdog_budget_seconds;
  }

  std::shared_ptr<Buffer> allocate(std::size_t bytes, const Stream& stream) override {
    if (stream.handle() == nullptr) {
      driver_.require_usable();
      const std::scoped_lock lock(context().mutex);
      const auto& queue = started().queues.legacy();
      if (const auto spare = queue->take_spare(bytes))
        return std::make_shared<DeviceBuffer>(queue, *spare);
    }
    const Enqueueing on(*this, stream);
    // A graph keeps its arrays, so they must not keep its queue.
    const auto& home = on.queue->is_captured() ? started().queues.legacy() : on.queue;
    return std::make_shared<DeviceBuffer>(home,
                                          with_memory([&] { return on.queue->allocate(bytes); }));
  }

  std::shared_ptr<Kernel> load(const KernelCode& code) override {
    const Context::Scope scope(context());
    return std::make_shared<GpuKernel>(context(), code,
                                       static_cast<int>(properties.max_shared_bytes));
  }

  void run(const Executable& executable, std::span<const Binding> bindings, const Stream& stream,
           const Portion& portion) override {
    const Enqueueing on(*this, stream);
    // A call that waits has a slot of its own, so that it hears of no other thread's fault.
    const bool waits = executable.fault_tag != 0 && !is_given(stream) && !on.queue->is_captured();
    FaultSlots& slots = context().fault_slots;
    FaultSlot slot;
    if (executable.fault_tag != 0) {
      slot = with_memory([&] { return waits ? slots.take() : on.queue->fault_slot(); });
    }
    // All allocation precedes the first launch, so a second attempt repeats no work.
    const auto launch = [&] { enqueue(on, executable, bindings, portion, slot); };
    if (!waits) return with_memory(launch);

    const auto release_slot = [&] {
      const std::optional<FaultRecord> fault = slots.take_fault(slot);
      slots.give_back(slot);
      return fault;
    };
    try {
      with_memory(launch);
      check_run(on.wait(), executable);
    } catch (...) {
      // Launches that were made may still write to the slot.
      if (on.wait() == CUDA_SUCCESS) silently(release_slot);
      throw;
    }
    if (const auto fault = release_slot()) throw fault_error(*fault);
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
    if (downloads) report_faults(*on.queue);
  }

  std::int64_t free_bytes() override {
    const Enqueueing on(*this, {});
    return static_cast<std::int64_t>(started().queues.free_bytes());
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
    const bool uploads = to.device().is_gpu();
    if (const auto& owner = (uploads ? to : from).buffer()) claim(owner, uploads, stream);
    const Context::Scope scope(context());
    driver_.check(driver_.copy(reinterpret_cast<CUdeviceptr>(to.address()),
                               reinterpret_cast<CUdeviceptr>(from.address()),
                               from.size() * size_of(from.type()), stream.handle()),
                  "copying an array");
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

  void await_for_host_work(const Stream& stream, bool downloads) override {
    const Enqueueing on(*this, stream);
    refuse_capture(*on.queue);
    driver_.check(on.wait(), "waiting for a stream");
    if (downloads) report_faults(*on.queue);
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
    const Enqueueing on(*this, stream);
    driver_.check(on.wait(), "waiting for a stream");
    report_faults(*on.queue);
  }

  void synchronize_all() override {
    const Enqueueing on(*this, {});
    const Health::Point point = health_.now(Health::every_queue);
    driver_.check(context().mutex.without(driver_.context_synchronize), "waiting for the device");
    health_.reached(point);
    started().queues.report_all_faults();
  }

  void await_all() override {
    context().clean_up([&] { driver_.context_synchronize(); });
  }

  /// Whether a stream other than the default ones is this device's. It creates no context.
  [[nodiscard]] bool owns(CUstream stream) const {
    CUdevice device = -1;
    silently([&] { device = device_of(driver_, stream); });
    return device == device_;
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
    [[nodiscard]] CUresult wait() const {
      Health& health = *queue->context().driver.health;
      const Health::Point point = health.now(queue->id());
      const CUresult result = queue->context().wait(queue->handle());
      if (result == CUDA_SUCCESS) health.reached(point);
      return result;
    }

    Context::Scope scope;
    std::unique_lock<ContextMutex> lock;
    std::shared_ptr<GpuQueue> queue;
  };

  /// What only exists once the device has been used.
  struct Started {
    explicit Started(GpuBackend& backend)
        : context(backend.driver_, backend.device_, backend.properties.memory_bytes,
                  backend.memory_limit),
          queues(backend, context) {}

    Context context;
    Queues queues;
  };

  /// Runs `allocate`, and if memory is short runs it again without what vecc merely caches.
  template <class Allocate>
  std::invoke_result_t<Allocate> with_memory(const Allocate& allocate) {
    for (bool last = false;; last = true) {
      try {
        return allocate();
      } catch (const DeviceMemory::Shortage& shortage) {
        if (last) throw context().memory.explain(shortage);
      }
      started().queues.drop_caches();
    }
  }

  void report_faults(GpuQueue& queue) {
    queue.report_fault();
    started().queues.report_streamless_faults();
  }

  void check_run(CUresult result, const Executable& executable) const {
    if (result == CUDA_SUCCESS) return;
    driver_.fail(result, formatted("running '{}'", executable.signature.name));
  }

  void enqueue(const Enqueueing& on, const Executable& executable,
               std::span<const Binding> bindings, const Portion& portion, FaultSlot slot) {
    GpuQueue& queue = *on.queue;
    if (executable.plan.scratch_bytes > 0) queue.scratch_carries_over = portion.end != 0;
    for (int i = 0; i < std::ssize(bindings); ++i) {
      const bool writes =
          i >= executable.signature.input_count && i < std::ssize(executable.signature.operands);
      if (bindings[i].owner != nullptr) before_use(*bindings[i].owner, on.queue, writes);
    }
    const auto record = [&] { health_.launching(queue.id(), executable.signature.name); };
    const auto wait = [&] {
      const CUresult result = on.wait();
      record();  // More launches follow.
      return result;
    };
    record();
    ++queue.workspace_users;
    try {
      check_run(Launches{executable, bindings, portion, queue, slot, std::ref(wait)}.enqueue(),
                executable);
    } catch (...) {
      --queue.workspace_users;
      silently([&] { queue.enqueued(); });
      throw;
    }
    --queue.workspace_users;
    queue.enqueued();
  }

  Started& started() {
    if (Started* ready = started_.load(std::memory_order_acquire)) return *ready;
    driver_.require_usable();  // A forked child may have inherited the lock below.
    StartedList& list = started_list();
    const std::scoped_lock lock(list.mutex);
    if (started_ == nullptr) {
      started_ = new Started(*this);
      list.backends.push_back(this);
    }
    return *started_;
  }
  Context& context() { return started().context; }

  Health health_;
  Driver driver_;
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

std::vector<Backend*> gpus_behind(CUstream stream) {
  std::vector<Backend*> gpus = [] {
    StartedList& started = started_list();
    const std::scoped_lock lock(started.mutex);
    return started.backends;
  }();
  if (stream == nullptr) return gpus;
  // A borrowed stream may hold only its owner's work, on a GPU that vecc has not used.
  if (stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD) {
    const auto owns = [&](Backend* gpu) { return static_cast<GpuBackend*>(gpu)->owns(stream); };
    std::vector<Backend*> owners;
    std::ranges::copy_if(gpus, std::back_inserter(owners), owns);
    if (!owners.empty()) return owners;
    const std::vector<Backend*>& all = system_gpus().backends;
    if (const auto found = std::ranges::find_if(all, owns); found != all.end()) return {*found};
  }
  if (gpus.empty()) gpus.push_back(&Device::automatic().backend());
  return gpus;
}

}  // namespace vecc::detail
