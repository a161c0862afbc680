#include "runtime/cuda/gpu_backend.hpp"

#include <array>
#include <atomic>
#include <map>

#include <fmt/format.h>

#include "runtime/cuda/device_buffer.hpp"
#include "runtime/cuda/gpu_kernel.hpp"
#include "runtime/devices/faults.hpp"

namespace vecc::detail {
namespace {

/// vecc is not told when a borrowed stream is destroyed, so it forgets the oldest beyond these.
constexpr std::size_t most_borrowed_streams = 256;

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
          .max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
          .memory_bytes = static_cast<std::int64_t>(memory),
          .has_watchdog = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0};
}

DeviceBuffer* device_buffer(const AnyArray& array) {
  return array.device().is_gpu() ? static_cast<DeviceBuffer*>(array.buffer().get()) : nullptr;
}

class GpuBackend : public Backend {
 public:
  GpuBackend(const Driver& driver, int ordinal) : driver_(driver) {
    driver.check(driver.device_get(&device_, ordinal), "finding the device");
    name = fmt::format("cuda:{}", ordinal);
    properties = read_properties(driver, device_);
  }

  std::shared_ptr<Buffer> allocate(std::size_t bytes, const Stream& stream) override {
    const Enqueueing on(*this, stream);
    return std::make_shared<DeviceBuffer>(on.queue, bytes);
  }

  std::shared_ptr<Kernel> load(const KernelCode& code) override {
    const Context::Scope scope(context());
    return std::make_shared<GpuKernel>(context(), code);
  }

  void run(const Executable& executable, std::span<const Binding> bindings,
           const Stream& stream) override {
    Enqueueing on(*this, stream);
    for (int i = 0; i < std::ssize(bindings); ++i) {
      if (bindings[i].owner == nullptr || *bindings[i].owner == nullptr) continue;
      auto& buffer = static_cast<DeviceBuffer&>(**bindings[i].owner);
      i < executable.signature.input_count ? buffer.before_read(on.queue)
                                           : buffer.before_write(on.queue);
    }
    // A call that waits has a slot of its own, so that it hears of no other thread's fault.
    const bool waits = executable.fault_tag != 0 && !is_given(stream);
    Workspace workspace = on.queue->workspace(executable.plan);
    FaultSlot slot;
    if (executable.fault_tag != 0)
      slot = waits ? context().take_fault_slot() : on.queue->fault_slot();
    workspace.fault_lock = slot.lock;
    workspace.fault_record = reinterpret_cast<std::uint64_t>(slot.record);

    CUresult result = CUDA_SUCCESS;
    ParameterWords words;
    for (std::size_t i = 0; i < executable.kernels.size() && result == CUDA_SUCCESS; ++i) {
      const Launch& launch = executable.plan.launches[i];
      fill_parameters(executable, launch, bindings, workspace, words);
      result = static_cast<const GpuKernel&>(*executable.kernels[i])
                   .launch(launch, words, on.queue->handle());
    }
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
    std::shared_ptr<GpuQueue> producer = on.queue;
    if (DeviceBuffer* source = device_buffer(from)) {
      producer = source->writer();
      source->before_read(on.queue);
    }
    if (DeviceBuffer* target = device_buffer(to)) target->before_write(on.queue);

    const bool downloads = !to.device().is_gpu();
    const bool crosses = downloads || !from.device().is_gpu();
    // The driver blocks on pageable memory.
    if (crosses) on.lock.unlock();
    const CUresult result = driver_.copy(reinterpret_cast<CUdeviceptr>(to.address()),
                                         reinterpret_cast<CUdeviceptr>(from.address()),
                                         from.size() * size_of(from.type()), on.queue->handle());
    if (crosses) on.lock.lock();
    driver_.check(result, "copying an array");
    on.queue->enqueued();
    if (downloads || (crosses && !is_given(stream))) driver_.check(on.wait(), "copying an array");
    if (downloads) {
      report_fault(*producer);
      report_fault(*on.queue);
    }
  }

  std::shared_ptr<Queue> create_queue() override {
    const Enqueueing on(*this, {});
    auto queue = std::make_shared<GpuQueue>(*this, context(), GpuQueue::Kind::owned, nullptr);
    std::erase_if(owned_, [](const auto& entry) { return entry.second.expired(); });
    owned_[queue->handle()] = queue;
    return queue;
  }

  void synchronize(const Stream& stream) override {
    Enqueueing on(*this, stream);
    driver_.check(on.wait(), "waiting for a stream");
    report_fault(*on.queue);
  }

  void synchronize_all() override {
    Enqueueing on(*this, {});
    on.lock.unlock();
    driver_.check(driver_.context_synchronize(), "waiting for the device");
    on.lock.lock();
    report_fault(*legacy_);
    for (const auto& [id, queue] : borrowed_) report_fault(*queue);
    for (const auto& [handle, entry] : owned_) {
      if (const auto queue = entry.lock()) report_fault(*queue);
    }
  }

 private:
  /// Holds the context current and locked, for work on one stream.
  struct Enqueueing {
    Enqueueing(GpuBackend& backend, const Stream& stream)
        : scope(backend.context()),
          lock(backend.context().mutex),
          queue(backend.queue_for(stream)) {}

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

  Context& context() {
    if (Context* ready = context_.load(std::memory_order_acquire)) return *ready;
    StartedList& started = started_list();
    const std::scoped_lock lock(started.mutex);
    if (context_ == nullptr) {
      context_ = new Context(driver_, device_, properties.memory_bytes);
      started.backends.push_back(this);
    }
    return *context_;
  }

  std::shared_ptr<GpuQueue> queue_for(const Stream& stream) {
    if (const auto& owned = queue_of(stream)) {
      if (&owned->backend() != this) {
        throw Error(fmt::format("the stream belongs to {}, but the work is for {}",
                                owned->backend().name, name));
      }
      return std::static_pointer_cast<GpuQueue>(owned);
    }
    CUstream handle = stream.handle();
    if (handle == nullptr || handle == CU_STREAM_LEGACY) {
      if (!legacy_) {
        legacy_ =
            std::make_shared<GpuQueue>(*this, context(), GpuQueue::Kind::legacy, CU_STREAM_LEGACY);
      }
      return legacy_;
    }
    if (const auto found = owned_.find(handle); found != owned_.end()) {
      if (auto queue = found->second.lock()) return queue;
    }
    // Handles are reused and one of them differs by thread, but ids are unique.
    unsigned long long id = 0;
    driver_.check(driver_.stream_id(handle, &id), "identifying the stream");
    if (const auto found = borrowed_.find(id); found != borrowed_.end()) return found->second;
    if (borrowed_.size() == most_borrowed_streams) borrowed_.erase(borrowed_.begin());
    auto queue = std::make_shared<GpuQueue>(*this, context(), GpuQueue::Kind::borrowed, handle);
    return borrowed_[id] = std::move(queue);
  }

  static void report_fault(GpuQueue& queue) {
    if (const auto fault = queue.take_fault()) throw fault_error(*fault);
  }

  const Driver& driver_;
  CUdevice device_ = 0;
  std::atomic<Context*> context_ = nullptr;
  std::shared_ptr<GpuQueue> legacy_;
  std::map<CUstream, std::weak_ptr<GpuQueue>> owned_;
  std::map<unsigned long long, std::shared_ptr<GpuQueue>> borrowed_;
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
