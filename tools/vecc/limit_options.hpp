#pragma once

#include <map>
#include <string>

#include <CLI/CLI.hpp>

#include "tools/vecc/device_limits.hpp"

namespace vecc::cli {

inline void add_limit_options(CLI::App& app, DeviceLimits& limits) {
  const CLI::Validator not_negative(
      [](const std::string& text) {
        return CLI::detail::trim_copy(text).starts_with('-') ? "it cannot be negative" : "";
      },
      "");
  const std::map<std::string, double> seconds{{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  app.add_option("--memory-limit", limits.memory_bytes,
                 "The most GPU memory to take, such as 256MB or 2GiB (default: all)")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->transform(not_negative)
      ->type_name("SIZE");
  app.add_option("--launch-budget", limits.launch_seconds,
                 "The longest GPU launch, such as 50ms, or 0 for any (default: 0.1s under a "
                 "watchdog, else 0)")
      ->transform(CLI::AsNumberWithUnit(seconds).description(""))
      ->transform(not_negative)
      ->type_name("TIME");
}

}  // namespace vecc::cli
