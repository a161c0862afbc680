#include "tools/bench/measure.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "tools/bench/operations.hpp"
#include "tools/vecc/timing.hpp"

namespace vecc::bench {
namespace {

/// The first and last items and some between: fewer where each takes the reference long.
std::set<std::int64_t> sample_items(std::int64_t items, std::int64_t input_size) {
  constexpr std::int64_t elements_to_read = 1 << 24;
  const std::int64_t draws = std::min<std::int64_t>(200, elements_to_read * items / input_size);
  std::set<std::int64_t> sample{0, items - 1};
  std::mt19937_64 generator;
  std::uniform_int_distribution<std::int64_t> any_item(0, items - 1);
  for (std::int64_t i = 0; i < draws; ++i) sample.insert(any_item(generator));
  return sample;
}

double tolerance(const Workload& workload, DType result, double expected) {
  if (!is_float(result)) return 0;
  double relative = result == DType::f64 ? 1e-12 : 1e-5;
  if (workload.fast) relative *= 10;
  if (size_of(result) == 2) relative = 1e-3;
  // Maps cancel terms of about 1, so their errors do not shrink with the result.
  return relative * std::max(std::abs(expected), workload.group == "maps" ? 1.0 : 0.0);
}

void check_sample(const Workload& workload, const Operation& operation, const Inputs& inputs,
                  const std::vector<AnyArray>& results) {
  const std::vector<double> first = operation.reference(inputs, workload.axis, 0);
  const std::int64_t item_size = std::ssize(first) / std::ssize(results);
  const std::int64_t items = results.front().size() / item_size;
  for (const std::int64_t item : sample_items(items, inputs.front().array().size())) {
    const std::vector<double> expected =
        item == 0 ? first : operation.reference(inputs, workload.axis, item);
    auto wanted = expected.begin();
    for (std::size_t index = 0; index < results.size(); ++index) {
      for (const double actual : fetch(results[index], item * item_size, item_size)) {
        const bool close =
            std::abs(actual - *wanted) <= tolerance(workload, results[index].type(), *wanted);
        if (!close) {
          throw Error(fmt::format("WRONG: result {} of item {} has {} for {}", index, item, actual,
                                  *wanted));
        }
        ++wanted;
      }
    }
  }
}

}  // namespace

Measurement time_call(const Function& function, const std::vector<Argument>& arguments,
                      Options& options) {
  const Device device = *options.device;
  for (const Explanation::Result& result : function.explain(arguments, options).results) {
    options.out.push_back(poisoned_array(result.type, result.shape, device));
  }
  const Explanation plan = function.explain(arguments, options);
  Measurement measurement{0, plan.bytes_moved, plan.variant};
  if (!plan.launches.empty()) {
    measurement.plan += fmt::format(", {} x <<<{}, {}>>>", plan.launch_count, plan.launches[0].grid,
                                    plan.launches[0].block);
  }
  measurement.seconds = cli::seconds_per_call(
      [&] { std::ignore = function.call(arguments, options); }, [&] { device.synchronize(); });
  return measurement;
}

Measurement measure(const Module& module, const Workload& workload, Device device) {
  const Operation& operation = operation_named(workload.operation);
  const Function function =
      module[std::string(operation.function) + (workload.fast ? "_fast" : "")];
  Inputs inputs;
  for (const Dims& shape : workload.shapes) {
    inputs.emplace_back(workload.type, shape, workload.range, inputs.size(), device);
  }
  Options options{.device = device};
  if (workload.axis != -1) options.axis = workload.axis;
  Measurement measurement = time_call(function, operation.arguments(inputs), options);
  check_sample(workload, operation, inputs, options.out);
  // Two views of one array are read from memory once.
  std::int64_t distinct_bytes = 0;
  const auto count = [&](const AnyArray& array) {
    distinct_bytes += array.size() * size_of(array.type());
  };
  for (const RandomArray& input : inputs) count(input.array());
  std::ranges::for_each(options.out, count);
  measurement.bytes = distinct_bytes;
  return measurement;
}

}  // namespace vecc::bench
