#include "runtime/cuda/context.hpp"

#include <utility>

namespace vecc::detail {

Context::Scope::Scope(const Driver& driver, CUcontext context) : driver_(driver) {
  driver.require_usable();
  driver.check(driver.context_get(&previous_), "reading the current context");
  switched_ = previous_ != context;
  if (switched_) driver.check(driver.context_set(context), "making the context current");
  driver.capture_mode(&capture_mode_);
}

Context::Scope::~Scope() {
  driver_.capture_mode(&capture_mode_);
  if (switched_) driver_.context_set(previous_);
}

Context::Context(const Driver& table, CUdevice ordinal,
                 const std::atomic<std::int64_t>& memory_limit)
    : driver(table), device(ordinal), memory(table, mutex, memory_limit) {
  driver.require_usable();
  driver.check(driver.context_retain(&handle_, device), "creating the context");
}

// It delegates, so that the destructor undoes a start that fails.
Context::Context(const Driver& table, CUdevice ordinal, std::size_t memory_bytes,
                 const std::atomic<std::int64_t>& memory_limit)
    : Context(table, ordinal, memory_limit) {
  const Scope scope(*this);
  memory.create_pool(device, memory_bytes);
  for (CUstream* stream : {&janitor, &errands}) {
    driver.check(driver.stream_create(stream, CU_STREAM_NON_BLOCKING), "creating a stream");
  }
}

Context::~Context() {
  clean_up([&] {
    for (CUstream stream : {janitor, errands}) {
      if (stream != nullptr) driver.stream_destroy(stream);
    }
    memory.destroy_pool();
  });
}

void Context::release_later(std::shared_ptr<void> owner) {
  const std::scoped_lock lock(waiting_mutex_);
  waiting_.push_back(std::move(owner));
  any_waiting_ = true;
}

void Context::release_what_waited() {
  if (!any_waiting_.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock(waiting_mutex_);
  mutex.after_unlock([released = std::exchange(waiting_, {})]() mutable { released.clear(); });
  any_waiting_ = false;
}

CUresult Context::wait(CUstream stream) {
  return mutex.without([&] { return driver.stream_synchronize(stream); });
}

CUdevice device_of(const Driver& driver, CUstream stream) {
  const char* doing = "finding the stream's device";
  driver.require_usable();
  CUcontext context = nullptr;
  driver.check(driver.stream_context(stream, &context), doing);
  const Context::Scope scope(driver, context);
  CUdevice device = 0;
  driver.check(driver.context_device(&device), doing);
  return device;
}

}  // namespace vecc::detail
