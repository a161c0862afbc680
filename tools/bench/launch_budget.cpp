// Runs jobs of several seconds with and without a launch budget, and times each launch.

#include <algorithm>
#include <chrono>
#include <vector>

#include <vecc/jit.hpp>

#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/gpu_backend.hpp"
#include "runtime/interface/text.hpp"
#include "tools/vecc/standard_streams.hpp"

namespace vecc::bench {
namespace {

constexpr double budget_seconds = 0.05;

constexpr const char* source = R"(
  fn escape_time(x: f32, y: f32) -> i32 {
      let mut (zr, zi): (f32, f32) = (0, 0);
      let mut steps: i32 = 0;
      while steps < 100_000 and zr * zr + zi * zi <= 4 {
          (zr, zi) = (zr * zr - zi * zi + x, 2 * zr * zi + y);
          steps += 1;
      }
      steps
  }
  fn line(n: i64, low: f32, high: f32) -> f32[n] = [low + (high - low) * i / n for i in 0..n];
  fn logistic(start: f32) -> f32 {
      let mut x: f32 = start;
      for i in 0..50_000 { x = 3.9 * x * (1 - x); }
      x
  }
  fn _uniform(i: i64) -> f32 = f32((u64(i) * 0x9E3779B97F4A7C15) >> 40) / 16777216;
  fn hits(n: i64) -> i64 = sum(_uniform(i * i) ** 2 + _uniform(i) ** 2 < 1 for i in 0..n);
  fn density(p: f32[d], others: f32[k, d]) -> f32 = sum(exp(-sum((p - others[j]) ** 2)) for j in 0..k);)";

/// The system's driver, with an event on either side of each launch while `watching`.
struct Stopwatch {
  static Stopwatch& instance() {
    static Stopwatch watch;
    return watch;
  }

  Stopwatch() {
    std::string why_none;
    system = detail::open_driver(why_none);
    if (system == nullptr) throw Error("there is no GPU: " + why_none);
    driver = *system;
    driver.launch = [](const CUlaunchConfig* launch, CUfunction function, void** arguments,
                       void** extra) {
      Stopwatch& watch = instance();
      watch.mark(launch->hStream);
      const CUresult result = watch.system->launch(launch, function, arguments, extra);
      watch.mark(launch->hStream);
      return result;
    };
  }

  void mark(CUstream stream) {
    if (!watching) return;
    system->event_create(&events.emplace_back(), CU_EVENT_DEFAULT);
    system->event_record(events.back(), stream);
  }

  [[nodiscard]] float longest_milliseconds() const {
    float longest = 0;
    for (std::size_t i = 0; i < events.size(); i += 2) {
      float milliseconds = 0;
      system->check(system->event_elapsed(&milliseconds, events[i], events[i + 1]),
                    "timing a launch");
      longest = std::max(longest, milliseconds);
    }
    return longest;
  }

  const detail::Driver* system = nullptr;
  detail::Driver driver;
  bool watching = false;
  std::vector<CUevent> events;
};

void compare(const Function& function, const std::vector<Argument>& arguments, Device device) {
  Stopwatch& watch = Stopwatch::instance();
  const Explanation::Result result = function.explain(arguments, {.device = device}).results[0];
  const Options options{.out = {AnyArray::empty(result.type, result.shape, device)}};
  const auto seconds = [&](double budget) {
    device.set_launch_budget(budget);
    device.synchronize();
    watch.events.clear();
    watch.watching = true;
    const auto start = std::chrono::steady_clock::now();
    std::ignore = function.call(arguments, options);
    device.synchronize();
    watch.watching = false;
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const double whole = seconds(0);
  const double sliced = seconds(budget_seconds);
  cli::print(formatted("{:<12}{:6.2f} s, and {:+5.1f}% in {} launches of at most {:.1f} ms\n",
                       function.name(), whole, 100 * ((sliced / whole) - 1),
                       watch.events.size() / 2, watch.longest_milliseconds()));
}

bool run() {
  const Device device(detail::make_gpu_backend(Stopwatch::instance().driver, 0));
  const Module module = compile(source);
  const auto line = [&](std::int64_t n, float low, float high) {
    return module["line"](n, low, high, {.out = {AnyArray::empty(DType::f32, {n}, device)}})[0];
  };
  const AnyArray points = line(6'000'000, 0, 1).reshape({-1, 3});
  compare(module["escape_time"], {line(16'384, -2, 1), line(16'384, -1.2F, 1.2F).reshape({-1, 1})},
          device);
  compare(module["logistic"], {line(1 << 28, 0, 1)}, device);
  compare(module["hits"], {std::int64_t{2'000'000'000'000}}, device);
  compare(module["density"], {points, points}, device);
  return true;
}

}  // namespace
}  // namespace vecc::bench

int main() { return vecc::cli::exit_status_of(vecc::bench::run); }
