// Times vecc on random data. compare.py and sweep.py run it beside other libraries.

#include <algorithm>
#include <iostream>
#include <limits>

#include <CLI/CLI.hpp>
#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include "runtime/interface/text.hpp"
#include "tools/bench/measure.hpp"
#include "tools/bench/one_call.hpp"
#include "tools/vecc/limit_options.hpp"
#include "tools/vecc/open_module.hpp"
#include "tools/vecc/standard_streams.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::bench {
namespace {

namespace fs = std::filesystem;

struct Settings {
  fs::path data = fs::read_symlink("/proc/self/exe").parent_path() / "../share/vecc/bench";
  std::string module = data / "workloads.vec";
  std::string workloads = data / "workloads.json";
  std::string device = "auto";
  std::vector<std::string> words;
  std::string function;
  std::string axis;
  std::string rows;
  std::int64_t max_length = std::numeric_limits<std::int64_t>::max();
  cli::DeviceLimits limits;
  bool brief = false;
  bool serve = false;
};

void print_line(std::string_view name, const Measurement& measurement) {
  cli::print(formatted("{:<26}{:>11.1f} µs{:>8.1f} GB/s  {}\n", name, measurement.seconds * 1e6,
                       static_cast<double>(measurement.bytes) / measurement.seconds / 1e9,
                       measurement.plan));
}

bool matches(const std::string& pattern, const Workload& workload) {
  return pattern == workload.group || fnmatch(pattern.c_str(), workload.name.c_str(), 0) == 0;
}

bool time_workloads(const Module& module, Device device, const std::vector<Workload>& workloads,
                    const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(workloads, [&](const auto& each) { return matches(pattern, each); })) {
      throw cli::UsageError(formatted("no workload matches '{}'", pattern));
    }
  }
  bool all_right = true;
  for (const Workload& workload : workloads) {
    const auto selects = [&](const std::string& pattern) { return matches(pattern, workload); };
    if (!patterns.empty() && std::ranges::none_of(patterns, selects)) continue;
    try {
      const Measurement result = measure(module, workload, device);
      if (!result.mistake.empty()) throw Error(result.mistake);
      print_line(workload.name, result);
    } catch (const Error& error) {
      cli::print(formatted("{:<26}{}\n", workload.name, error.what()));
      all_right = false;
    }
  }
  return all_right;
}

const Workload& workload_named(const std::vector<Workload>& workloads, const std::string& name) {
  const auto found = std::ranges::find(workloads, name, &Workload::name);
  if (found == workloads.end()) throw Error("unknown workload " + name);
  return *found;
}

/// The protocol of worker.py: a greeting, then a line of JSON for each name on standard input.
void serve(const Module& module, Device device, const std::vector<Workload>& workloads,
           const std::vector<std::string>& to_prepare) {
  const auto reply = [](const nlohmann::json& message) { cli::print(message.dump() + '\n'); };
  std::ignore =
      AnyArray::empty(DType::u8, {1}, device);  // Creates the context ahead of any timing.
  for (const std::string& name : to_prepare) {
    try {
      prepare(module, workload_named(workloads, name), device);
    } catch (const Error& error) {
      std::cerr << error.what() << '\n';  // If it matters, it fails again when it is timed.
    }
  }
  reply({{"version", formatted("{} on {}", VECC_VERSION, device.properties().model)}});
  for (std::string name; std::getline(std::cin, name);) {
    try {
      const Measurement result = measure(module, workload_named(workloads, name), device);
      const nlohmann::json timing{
          {"seconds", result.seconds}, {"bytes", result.bytes}, {"plan", result.plan}};
      reply(result.mistake.empty() ? timing
                                   : nlohmann::json{{"error", result.mistake}, {"timing", timing}});
    } catch (const Error& error) {
      reply({{"error", error.what()}});
    }
  }
}

bool run(int argc, char** argv) {
  Settings settings;
  CLI::App app("Times vecc on random data.", "vecc_bench");
  app.add_option("WORD", settings.words,
                 "Workloads: names, patterns such as 'row_*', maps, reductions, scans, small or "
                 "host (default: all).\n"
                 "With --function, its arguments: 2.5, f32:2^20x3, or f32:64x32:T to transpose.\n"
                 "End one with :host or :pinned to keep it, and the results, off the device.\n"
                 "With --serve, the workloads to compile first");
  const auto* own_module =
      app.add_option("--module", settings.module, "A .vec or .ptx file (default: workloads.vec)");
  app.add_option("--workloads", settings.workloads, "A file in place of workloads.json");
  app.add_option("--device", settings.device, "auto, cpu, cuda or cuda:N");
  auto* function = app.add_option("--function", settings.function, "Time this call");
  app.add_option("--axis", settings.axis, "Its axes: 0, 1,2 or all")->needs(function);
  app.add_option("--rows", settings.rows,
                 "Cut its first dimension into ragged rows, of lengths such as 0-31 or power")
      ->needs(function);
  app.add_flag("--brief", settings.brief, "Make it twice if it is slow, not seven times")
      ->needs(function);
  cli::add_limit_options(app, settings.limits);
  app.add_option("--max-length", settings.max_length, "Shorten the workloads' axes to this")
      ->check(CLI::Range(2, 1 << 30));
  app.add_flag("--serve", settings.serve, "Answer compare.py or sweep.py")->excludes(function);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    cli::print(app.help());
    return true;
  } catch (const CLI::ParseError& error) {
    throw cli::UsageError(error.what());
  }

  const Module module = cli::open_module(settings.module);
  const Device device = Device::named(settings.device);
  settings.limits.apply_to(device);
  if (!settings.function.empty()) {
    const Measurement result = measure_one_call(module, device,
                                                {.function = settings.function,
                                                 .words = settings.words,
                                                 .axis = settings.axis,
                                                 .rows = settings.rows,
                                                 .brief = settings.brief,
                                                 .has_references = own_module->empty()});
    print_line(settings.function, result);
    if (!result.mistake.empty()) throw Error(result.mistake);
    return true;
  }
  const auto workloads = load_workloads(settings.workloads, settings.max_length);
  if (!settings.serve) return time_workloads(module, device, workloads, settings.words);
  serve(module, device, workloads, settings.words);
  return true;
}

}  // namespace
}  // namespace vecc::bench

int main(int argc, char** argv) {
  return vecc::cli::exit_status_of([&] { return vecc::bench::run(argc, argv); });
}
