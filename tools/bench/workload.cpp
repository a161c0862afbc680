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
    workload.type = cli::parse_type(row.value("type", "f32"));
    workload.axis = row.value("axis", -1);
    workload.rows = row.value("rows", "");
    const auto [low, high] = row.value("range", std::array{0.0, 1.0});
    workload.range = {low, high};
    for (const nlohmann::json& lengths : row.at("shapes")) {
      Dims& shape = workload.shapes.emplace_back();
      for (const std::int64_t length : lengths) shape.push_back(std::min(length, max_length));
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
