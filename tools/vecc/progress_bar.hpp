#pragma once

#include <chrono>
#include <string>

namespace vecc::cli {

/// A line on standard error, if that is a terminal, once a job has lasted half a second.
/// It is erased with this object, or by a signal that ends the process.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// Whether there is a terminal to draw on.
  static bool possible();
  /// Safe in a signal handler.
  static void erase();
  /// `share` is from 0 to 1.
  void show(double share);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + std::chrono::milliseconds(500);
};

}  // namespace vecc::cli
