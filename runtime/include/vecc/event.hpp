#pragma once

#include <memory>

#include <vecc/device.hpp>

namespace vecc {

/// A point in a stream's work. Any thread may use it, even after the one that made it has ended.
class Event {
 public:
  /// Marks the work that is on the stream now.
  explicit Event(Device device, const Stream& stream = {});

  /// Whether that work is done. It does not wait.
  [[nodiscard]] bool done() const;
  /// Waits for that work. Throws any run-time fault of the stream that is not yet reported.
  void synchronize() const;
  /// Makes later work on `stream` wait for the event. The caller does not wait.
  void precede(const Stream& stream) const;
  /// The time on the device from an earlier event to this one. It waits for both.
  [[nodiscard]] double seconds_since(const Event& earlier) const;

 private:
  Device device_;
  std::shared_ptr<detail::Marker> marker_;
};

}  // namespace vecc
