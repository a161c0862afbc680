#include "runtime/cuda/queues.hpp"

#include <utility>

#include <vecc/error.hpp>

#include "runtime/devices/faults.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

/// vecc is not told when a borrowed stream is destroyed, so it forgets the oldest beyond these.
constexpr std::size_t most_borrowed_streams = 256;

template <class Map>
void forget_expired(Map& queues) {
  std::erase_if(queues, [](const auto& entry) { return entry.second.expired(); });
}

[[noreturn]] void refuse_foreign_stream(std::string_view owner, std::string_view user) {
  throw Error(formatted("the stream belongs to {}, but the work is for {}", owner, user));
}

/// The driver calls this once a graph and its launches are gone. It may not call the driver.
void CUDA_CB release_graph_queue(void* owner) {
  const std::unique_ptr<std::shared_ptr<GpuQueue>> queue(
      static_cast<std::shared_ptr<GpuQueue>*>(owner));
  Context& context = (*queue)->context();
  context.release_later(std::move(*queue));
}

}  // namespace

Queues::Queues(Backend& backend, Context& context) : backend_(backend), context_(context) {
  const Context::Scope scope(context);
  legacy_ = std::make_shared<GpuQueue>(backend, context, GpuQueue::Kind::legacy, CU_STREAM_LEGACY);
}

std::shared_ptr<GpuQueue> Queues::find(const Stream& stream) {
  const auto& owned = Backend::queue_of(stream);
  if (owned && &owned->backend() != &backend_)
    refuse_foreign_stream(owned->backend().name, backend_.name);
  CUstream handle = stream.handle();
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return legacy_;

  const Driver& driver = context_.driver;
  CUstreamCaptureStatus status{};
  cuuint64_t capture = 0;
  CUgraph graph = nullptr;
  driver.check(driver.capture_info(handle, &status, &capture, &graph, nullptr, nullptr),
               "looking at the stream");
  if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    throw Error("the stream's graph capture has already failed");
  if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE) return of_capture(handle, capture, graph);

  if (owned) return std::static_pointer_cast<GpuQueue>(owned);
  if (const auto found = owned_.find(handle); found != owned_.end()) {
    if (auto queue = found->second.lock()) return queue;
  }
  // Handles are reused and one of them differs by thread, but ids are unique.
  unsigned long long id = 0;
  driver.check(driver.stream_id(handle, &id), "identifying the stream");
  if (const auto found = borrowed_.find(id); found != borrowed_.end()) return found->second;
  if (const CUdevice device = device_of(driver, handle); device != context_.device)
    refuse_foreign_stream(formatted("cuda:{}", device), backend_.name);
  if (borrowed_.size() == most_borrowed_streams) {
    borrowed_.extract(borrowed_.begin()).mapped()->report_fault();
  }
  auto queue = std::make_shared<GpuQueue>(backend_, context_, GpuQueue::Kind::borrowed, handle);
  return borrowed_[id] = std::move(queue);
}

std::shared_ptr<GpuQueue> Queues::of_capture(CUstream handle, cuuint64_t capture, CUgraph graph) {
  if (auto known = captured_[{capture, handle}].lock()) return known;
  forget_expired(captured_);
  auto queue = std::make_shared<GpuQueue>(backend_, context_, GpuQueue::Kind::captured, handle);
  auto owner = std::make_unique<std::shared_ptr<GpuQueue>>(queue);
  const Driver& driver = context_.driver;
  const char* doing = "giving memory to a graph";
  CUuserObject object = nullptr;
  driver.check(driver.user_object_create(&object, owner.get(), release_graph_queue, 1,
                                         CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
               doing);
  std::ignore = owner.release();
  driver.check(driver.graph_retain(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE), doing);
  captured_[{capture, handle}] = queue;
  return queue;
}

std::shared_ptr<GpuQueue> Queues::create() {
  auto queue = std::make_shared<GpuQueue>(backend_, context_, GpuQueue::Kind::owned, nullptr);
  forget_expired(owned_);
  owned_[queue->handle()] = queue;
  return queue;
}

std::vector<std::shared_ptr<GpuQueue>> Queues::of_streams() const {
  std::vector queues{legacy_};
  for (const auto& [id, queue] : borrowed_) queues.push_back(queue);
  for (const auto& [handle, entry] : owned_) {
    if (auto queue = entry.lock()) queues.push_back(std::move(queue));
  }
  return queues;
}

void Queues::report_streamless_faults() const {
  for (const auto& [key, entry] : captured_) {
    if (const auto queue = entry.lock()) queue->report_fault();
  }
  if (const auto fault = std::exchange(context_.fault_slots.orphaned, {}))
    throw fault_error(*fault);
}

void Queues::report_all_faults() const {
  for (const auto& queue : of_streams()) queue->report_fault();
  report_streamless_faults();
}

std::size_t Queues::free_bytes() const {
  std::size_t cached = 0;
  for (const auto& queue : of_streams()) cached += queue->is_busy() ? 0 : queue->cached_bytes();
  return context_.memory.available(cached);
}

void Queues::drop_caches() {
  for (const auto& queue : of_streams()) {
    if (!queue->is_busy()) queue->drop_caches();
  }
  context_.driver.check(context_.wait(context_.janitor), "giving back idle memory");
  context_.memory.trim();
}

}  // namespace vecc::detail
