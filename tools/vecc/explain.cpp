#include <nlohmann/json.hpp>

#include "runtime/interface/text.hpp"
#include "tools/vecc/call.hpp"
#include "tools/vecc/standard_streams.hpp"

namespace vecc::cli {
namespace {

std::string as_text(const Explanation& plan) {
  std::string text;
  const auto line = [&](std::string_view heading, const auto& value) {
    text += formatted("{:<10}{}\n", heading, value);
  };
  line("function", plan.function);
  line("device", plan.device);
  for (const Explanation::Result& result : plan.results) {
    line("result", formatted("{}{}{} {}", result.name, result.name.empty() ? "" : ": ",
                             name_of(result.type), to_string(result.shape)));
  }
  line("schedule", plan.schedule);
  if (plan.steps.empty()) line("variant", plan.variant);
  for (const std::string& reason : plan.reasons) line("why", reason);
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Explanation::Step& step = plan.steps[i];
    line(formatted("step {}", i + 1),
         i + 1 == plan.steps.size()
             ? "writes the results"
             : formatted("writes {} bytes of temporary arrays", step.temporary_bytes));
    line("", step.variant);
    for (const std::string& reason : step.reasons) line("", reason);
  }
  line("launches", plan.launch_count);
  for (const Explanation::Launch& launch : plan.launches) {
    line("", formatted("grid {}, block {}, {} bytes shared: {}", launch.grid, launch.block,
                       launch.shared_bytes, launch.work));
  }
  const std::int64_t unlisted = plan.launch_count - std::ssize(plan.launches);
  if (unlisted > 0) line("", formatted("and {} more", unlisted));
  line("moves", formatted("{} bytes", plan.bytes_moved));
  line("scratch", formatted("{} bytes", plan.scratch_bytes));
  line("faults", plan.may_fault ? "possible, so the call waits for its kernel" : "none possible");
  return text;
}

std::string as_json_text(const Explanation& plan) {
  using Json = nlohmann::ordered_json;
  Json results = Json::array();
  for (const Explanation::Result& result : plan.results) {
    results.push_back({{"name", result.name},
                       {"type", name_of(result.type)},
                       {"shape", std::vector(result.shape.begin(), result.shape.end())}});
  }
  Json launches = Json::array();
  for (const Explanation::Launch& launch : plan.launches) {
    launches.push_back({{"grid", launch.grid},
                        {"block", launch.block},
                        {"shared_bytes", launch.shared_bytes},
                        {"work", launch.work}});
  }
  Json steps = Json::array();
  for (const Explanation::Step& step : plan.steps) {
    steps.push_back({{"schedule", step.schedule},
                     {"variant", step.variant},
                     {"reasons", step.reasons},
                     {"launch_count", step.launch_count},
                     {"temporary_bytes", step.temporary_bytes}});
  }
  const Json whole{{"function", plan.function},
                   {"device", plan.device},
                   {"results", results},
                   {"schedule", plan.schedule},
                   {"variant", plan.variant},
                   {"reasons", plan.reasons},
                   {"steps", steps},
                   {"launch_count", plan.launch_count},
                   {"launches", launches},
                   {"bytes_moved", plan.bytes_moved},
                   {"scratch_bytes", plan.scratch_bytes},
                   {"temporary_bytes", plan.temporary_bytes},
                   {"may_fault", plan.may_fault}};
  return whole.dump(2) + '\n';
}

}  // namespace

void explain_call(const CallRequest& request, bool as_json) {
  const Explanation plan = Call(request).explain();
  print(as_json ? as_json_text(plan) : as_text(plan));
}

}  // namespace vecc::cli
