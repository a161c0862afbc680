// The command on a pseudo-terminal: its progress bar, and Ctrl-C.

#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <stdexcept>
#include <utility>

#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

const std::string erasure = "\r\033[K";

/// A shell script with a terminal of its own.
class Session {
 public:
  explicit Session(const std::string& script)
      : child_(forkpty(&terminal_, nullptr, nullptr, nullptr)) {
    if (child_ < 0) throw std::runtime_error("there is no pseudo-terminal");
    if (child_ > 0) return;
    std::signal(SIGINT, SIG_DFL);  // A test runner in the background ignores it.
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    if (child_ > 0) {
      kill(-child_, SIGKILL);
      waitpid(child_, nullptr, 0);
    }
    close(terminal_);
  }

  /// Collects output until `done`. Returns false if time or the output runs out first.
  bool watch(const std::function<bool()>& done, std::chrono::seconds patience = 30s) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!done()) {
      if (ended_ || std::chrono::steady_clock::now() > deadline) return false;
      pollfd readable{terminal_, POLLIN, 0};
      if (poll(&readable, 1, 10) <= 0) continue;
      std::array<char, 4096> chunk{};
      const ssize_t count = ::read(terminal_, chunk.data(), chunk.size());
      ended_ = count <= 0;
      if (!ended_) screen_.append(chunk.data(), count);
    }
    return true;
  }

  bool await(const std::string& text) {
    return watch([&] { return screen_.contains(text); });
  }

  void press_control_c() const { EXPECT_EQ(::write(terminal_, "\3", 1), 1); }

  /// As a shell reports it, or -1 if the script is still running.
  int status(std::chrono::seconds patience = 30s) {
    if (!watch([&] { return ended_; }, patience)) return -1;
    int status = 0;
    waitpid(std::exchange(child_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

  [[nodiscard]] const std::string& screen() const { return screen_; }

 private:
  int terminal_ = -1;
  pid_t child_;
  bool ended_ = false;
  std::string screen_;
};

class Terminal : public CommandTest {
 protected:
  Terminal() {
    write("slow.vec", R"(fn spin(x: u8, rounds: i64) -> u64 {
        let mut h = u64(x);
        for i in 0..rounds { h = (h ^ (h >> 7)) * 6364136223846793005 + 1; }
        h
    })");
    write("x.npy", npy("|u1", "(20000000,)", std::string(20'000'000, 'x')));
    write("y.npy", "old");
  }

  /// It would take many minutes.
  static constexpr const char* long_run =
      "vecc run --device cpu slow.vec spin x.npy 100000 -o y.npy";
  /// A pipe that stalls long enough for a bar, after the bytes that are read without one.
  static constexpr const char* slow_start = "(head -c 18000000 x.npy; sleep 1.5; ";
};

TEST_F(Terminal, AShortRunShowsNoBar) {
  Session session(prelude() + on_cpu("add 1 2"));
  EXPECT_EQ(session.status(), 0);
  EXPECT_EQ(session.screen(), "3\r\n");
}

TEST_F(Terminal, ControlCEndsALongRunAndLeavesTheOldOutput) {
  Session session(prelude() + "exec " + long_run);
  ASSERT_TRUE(session.watch([&] { return listing()[0].starts_with(".vecc-"); }))
      << session.screen();
  session.watch([] { return false; }, 1s);
  session.press_control_c();
  EXPECT_EQ(session.status(/*patience=*/3s), 128 + SIGINT);
  EXPECT_EQ(read("y.npy"), "old");
  EXPECT_THAT(listing(), ElementsAre("k.vec", "slow.vec", "x.npy", "y.npy"));
}

TEST_F(Terminal, ALongCallShowsABarThatControlCErases) {
  write("k.vec", "fn pairs(x: f32, all: f32[n]) -> f32 = sum(sqrt(x + all));");
  write("x.npy", npy("<f4", "(2000000,)", std::string(8'000'000, 'A')));
  Session session(prelude() + "exec " + on_cpu("pairs x.npy x.npy"));
  ASSERT_TRUE(session.await("% pairs")) << session.screen();
  session.press_control_c();
  EXPECT_EQ(session.status(/*patience=*/3s), 128 + SIGINT);
  EXPECT_THAT(session.screen(), ContainsRegex("\r\033\\[K(\\^C)?$"));
}

TEST_F(Terminal, TheBarIsErasedAtTheEndAndBeforeAnError) {
  const std::string reader = ") | " + on_cpu("same /dev/stdin -o y.npy");
  Session whole(prelude() + slow_start + "tail -c +18000001 x.npy" + reader);
  Session cut(prelude() + slow_start + "echo" + reader);
  Session redirected(prelude() + slow_start + "tail -c +18000001 x.npy" + reader + " 2>log");
  EXPECT_EQ(whole.status(), 0);
  EXPECT_THAT(whole.screen(), ContainsRegex("^\r\\[#+ *\\] +[0-9]+% reading"));
  EXPECT_THAT(whole.screen(), EndsWith(erasure));
  EXPECT_EQ(cut.status(), 1);
  EXPECT_THAT(cut.screen(), HasSubstr(erasure + "vecc: error: cannot read"));
  EXPECT_EQ(redirected.status(), 0);
  EXPECT_EQ(redirected.screen() + read("log"), "");
}

}  // namespace
}  // namespace vecc::test
