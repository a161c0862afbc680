#include "tools/vecc/signals.hpp"

#include <atomic>
#include <csignal>
#include <string_view>

#include <unistd.h>

#include "tools/vecc/progress_bar.hpp"

namespace vecc::cli {
namespace {

/// Entries are never freed, because a handler may be reading them on any thread.
struct DoomedFile {
  std::string path;
  const DoomedFile* next;
};
std::atomic<const DoomedFile*> doomed_files{nullptr};

void on_signal(int number) {
  for (const DoomedFile* file = doomed_files; file != nullptr; file = file->next) {
    unlink(file->path.c_str());
  }
  ProgressBar::erase();
  if (number == SIGBUS) {
    constexpr std::string_view message =
        "vecc: error: a file failed while in use: it was cut short, or its disk is full or gone\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
    _exit(1);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void handle_signals() {
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails with an error code.
  for (const int number : {SIGBUS, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) {
    // What nohup or a shell chose to ignore stays ignored.
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

void remove_on_signal(const std::string& path) {
  doomed_files = new DoomedFile{path, doomed_files};
}

}  // namespace vecc::cli
