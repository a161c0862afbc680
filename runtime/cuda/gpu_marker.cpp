#include "runtime/cuda/gpu_marker.hpp"

namespace vecc::detail {

GpuMarker::GpuMarker(Queues& queues, std::shared_ptr<GpuQueue> queue)
    : queues_(queues),
      queue_(std::move(queue)),
      context_(queue_->context()),
      point_(context_.driver.health->now(queue_->id())) {
  const Driver& driver = context_.driver;
  driver.check(driver.event_create(&event_, CU_EVENT_DEFAULT), "creating an event");
  const CUresult recorded = driver.event_record(event_, queue_->handle());
  if (recorded != CUDA_SUCCESS) driver.event_destroy(event_);
  driver.check(recorded, "recording an event");
}

GpuMarker::~GpuMarker() {
  context_.clean_up([&] { context_.driver.event_destroy(event_); });
}

bool GpuMarker::done() const {
  const Context::Scope scope(context_);
  const CUresult result = context_.driver.event_query(event_);
  if (result != CUDA_ERROR_NOT_READY) context_.driver.check(result, "looking at an event");
  return result == CUDA_SUCCESS;
}

void GpuMarker::synchronize() const {
  const Context::Scope scope(context_);
  context_.driver.check(context_.driver.event_synchronize(event_), "waiting for an event");
  context_.driver.health->reached(point_);
  const std::scoped_lock lock(context_.mutex);
  queue_->report_fault();
  queues_.report_streamless_faults();
}

void GpuMarker::precede(const Stream& stream) const {
  // A stream may wait for another device's event, under its own context.
  const auto* owned = static_cast<const GpuQueue*>(Backend::queue_of(stream).get());
  const Context::Scope scope(owned != nullptr ? owned->context() : context_);
  context_.driver.check(context_.driver.stream_wait(stream.handle(), event_, 0),
                        "ordering two streams");
}

double GpuMarker::seconds_since(const Marker& earlier) const {
  const Context::Scope scope(context_);
  float milliseconds = 0;
  context_.driver.check(context_.driver.event_elapsed(
                            &milliseconds, static_cast<const GpuMarker&>(earlier).event_, event_),
                        "timing two events");
  return milliseconds / 1e3;
}

}  // namespace vecc::detail
