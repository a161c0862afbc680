// Times vecc on device-resident random data. compare.py and sweep.py run it beside other libraries.

#include <algorithm>
#include <iostream>
#include <limits>

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include "tools/bench/measure.hpp"
#include "tools/bench/random_array.hpp"
#include "tools/vecc/cursor.hpp"
#include "tools/vecc/literal.hpp"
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
  std::int64_t max_length = std::numeric_limits<std::int64_t>::max();
  bool serve = false;
};

void print_line(std::string_view name, const Measurement& measurement) {
  cli::print(fmt::format("{:<26}{:>11.1f} µs{:>8.1f} GB/s  {}\n", name, measurement.seconds * 1e6,
                         static_cast<double>(measurement.bytes) / measurement.seconds / 1e9,
                         measurement.plan));
}

/// "65536", or "2^16".
std::int64_t parse_length(const std::string& text) {
  if (text.starts_with("2^")) {
    const auto exponent = cli::parse_whole<unsigned>(text.substr(2));
    if (exponent && *exponent < 63) return std::int64_t{1} << *exponent;
  } else if (const auto length = cli::parse_whole<std::int64_t>(text); length >= 0) {
    return *length;
  }
  throw cli::UsageError(fmt::format("'{}' is not a length such as 1000 or 2^20", text));
}

/// A number, or random data: "f32:2^20x3", or "f32:64x32:T" for that array's transpose.
Argument make_argument(const std::string& word, unsigned seed, Device device) {
  const std::vector<std::string> parts = CLI::detail::split(word, ':');
  if (parts.size() == 1) return cli::parse_literal(word);
  const bool transposed = parts.size() == 3 && parts[2] == "T";
  if (parts.size() > 2 && !transposed) throw cli::UsageError("only :T may follow a shape: " + word);
  const DType type = cli::parse_type(parts[0]);
  Dims shape;
  for (const std::string& length : CLI::detail::split(parts[1], 'x')) {
    shape.push_back(parse_length(length));
  }
  const Range range = is_integer(type) ? Range{1, 100} : Range{};
  const AnyArray array = RandomArray(type, shape, range, seed, device).array();
  return transposed ? array.transpose() : array;
}

void time_function(const Module& module, Device device, const Settings& settings) {
  std::vector<Argument> arguments;
  arguments.reserve(settings.words.size());
  for (const std::string& word : settings.words) {
    arguments.push_back(make_argument(word, arguments.size(), device));
  }
  Options options{.device = device};
  if (!settings.axis.empty()) options.axis = cli::parse_axes(settings.axis);
  print_line(settings.function, time_call(module[settings.function], arguments, options));
}

bool matches(const std::string& pattern, const Workload& workload) {
  return pattern == workload.group || fnmatch(pattern.c_str(), workload.name.c_str(), 0) == 0;
}

bool time_workloads(const Module& module, Device device, const std::vector<Workload>& workloads,
                    const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(workloads, [&](const auto& each) { return matches(pattern, each); })) {
      throw cli::UsageError(fmt::format("no workload matches '{}'", pattern));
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
      cli::print(fmt::format("{:<26}{}\n", workload.name, error.what()));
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
  reply({{"version", fmt::format("{} on {}", VECC_VERSION, device.properties().model)}});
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
  CLI::App app("Times vecc on random data that is already on the device.", "vecc_bench");
  app.add_option(
      "WORD", settings.words,
      "Workloads: names, patterns such as 'row_*', maps, reductions or small (default: all).\n"
      "With --function, its arguments: 2.5, f32:2^20x3, or f32:64x32:T to transpose.\n"
      "With --serve, the workloads to compile first");
  app.add_option("--module", settings.module, "A .vec or .ptx file (default: workloads.vec)");
  app.add_option("--workloads", settings.workloads, "A file in place of workloads.json");
  app.add_option("--device", settings.device, "auto, cpu, cuda or cuda:N");
  auto* function = app.add_option("--function", settings.function, "Time this call, unchecked");
  app.add_option("--axis", settings.axis, "Its axes: 0, 1,2 or all")->needs(function);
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
  if (!settings.function.empty()) {
    time_function(module, device, settings);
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
