#include "tools/bench/workload.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "runtime/interface/read_file.hpp"
#include "tools/vecc/literal.hpp"

namespace vecc::bench {

std::vector<Workload> load_workloads(const std::filesystem::path& path, std::int64_t max_length) {
  std::vector<Workload> workloads;
  for (const nlohmann::json& row : nlohmann::json::parse(detail::read_file(path, 1 << 24))) {
    Workload workload;
    row.at("name").get_to(workload.name);
    row.at("group").get_to(workload.group);
    row.at("operation").get_to(workload.operation);
    workload.fast = row.value("fast", false);
    workload.brief = row.value("brief", false);
    workload.allocates = row.value("allocates", false);
    workload.in_place = row.value("in_place", false);
    workload.axis = row.value("axis", -1);
    workload.rows = row.value("rows", "");
    for (const nlohmann::json& lengths : row.at("shapes")) {
      const nlohmann::json& values =
          row.contains("inputs") ? row["inputs"].at(workload.inputs.size()) : row;
      const auto [low, high] = values.value("range", std::array{0.0, 1.0});
      Input input{cli::parse_type(values.value("type", "f32")), {low, high}, {}};
      for (const std::int64_t length : lengths) input.shape.push_back(std::min(length, max_length));
      workload.inputs.push_back(input);
    }
    workloads.push_back(workload);
    if (workload.fast) {
      workload.name += "_default";
      workload.fast = false;
      workloads.push_back(workload);
    }
  }
  return workloads;
}

}  // namespace vecc::bench
