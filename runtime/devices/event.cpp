#include <vecc/error.hpp>
#include <vecc/event.hpp>

#include "runtime/devices/backend.hpp"
#include "runtime/interface/text.hpp"

namespace vecc {

Event::Event(Device device, const Stream& stream)
    : device_(device), marker_(device.backend().mark(stream)) {}

bool Event::done() const { return marker_->done(); }
void Event::synchronize() const { marker_->synchronize(); }
void Event::precede(const Stream& stream) const { marker_->precede(stream); }

double Event::seconds_since(const Event& earlier) const {
  if (earlier.device_ != device_) {
    throw Error(formatted("events on {} and {} have no clock in common", earlier.device_.name(),
                          device_.name()));
  }
  earlier.synchronize();
  synchronize();
  return marker_->seconds_since(*earlier.marker_);
}

}  // namespace vecc
