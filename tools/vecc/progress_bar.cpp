#include "tools/vecc/progress_bar.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string_view>
#include <utility>

#include <sys/ioctl.h>
#include <unistd.h>

#include "runtime/interface/text.hpp"

namespace vecc::cli {
namespace {

std::atomic<bool> visible = false;

void put(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

/// One less than the terminal has: a line that wraps cannot be erased.
int usable_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

bool in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

std::string time_left(double elapsed, double share) {
  if (share < 1e-4) return "";
  const auto seconds = std::lround(std::ceil(elapsed * (1 - share) / share));
  return formatted(", {}:{:02} left", seconds / 60, seconds % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::string label) : label_(std::move(label)) {}

bool ProgressBar::possible() { return isatty(STDERR_FILENO) != 0; }

void ProgressBar::erase() {
  if (visible.exchange(false)) put("\r\033[K");
}

void ProgressBar::show(double share) {
  const Clock::time_point now = Clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(100);
  if (!possible() || in_background()) return;

  share = std::clamp(share, 0.0, 1.0);
  const int columns = usable_columns();
  const int cells = std::min(columns / 2, 30);
  const std::string line =
      formatted("[{:<{}}] {:3}% {}{}", std::string(static_cast<std::size_t>(share * cells), '#'),
                cells, static_cast<int>(100 * share), label_,
                time_left(std::chrono::duration<double>(now - start_).count(), share));
  visible = true;
  put(formatted("\r{:.{}}\033[K", line, columns));
}

}  // namespace vecc::cli
