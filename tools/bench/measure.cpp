#include "tools/bench/measure.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <tuple>

#include "runtime/interface/text.hpp"
#include "tools/bench/line.hpp"
#include "tools/vecc/timing.hpp"

namespace vecc::bench {
namespace {

constexpr cli::Pace brief_pace{.batches = 3, .batch_seconds = 0.003, .slow_seconds = 0.009};

/// The first and last items, the one with the peak, the longest ragged row, and some others: fewer
/// where each takes the reference long.
std::set<std::int64_t> sample_items(const Workload& workload, const RandomArray& input,
                                    std::int64_t items) {
  constexpr std::int64_t elements_to_read = 1 << 24;
  const std::int64_t size = input.array().size();
  const std::int64_t draws =
      std::min<std::int64_t>(workload.brief ? 12 : 200, elements_to_read * items / size);
  std::set<std::int64_t> sample{0, items - 1};
  if (items == size) sample.insert(input.peak());
  const Rows* rows = input.rows();
  if (items == (rows != nullptr ? rows->count() : size / input.length(workload.axis))) {
    sample.insert(Line::number_at(input, workload.axis, input.peak()));
    if (rows != nullptr) sample.insert(rows->longest());
  }
  // A scan that loses its carry shows it most where a tile starts.
  for (std::int64_t item = 1; item < items && !workload.brief; item *= 2) sample.insert(item);
  std::mt19937_64 generator;
  std::uniform_int_distribution<std::int64_t> any_item(0, items - 1);
  for (std::int64_t i = 0; i < draws; ++i) sample.insert(any_item(generator));
  return sample;
}

double tolerance(const Workload& workload, DType result, double expected) {
  if (!is_float(result)) return 0;
  double relative = result == DType::f64 ? 1e-12 : 1e-5;
  // Where a short row's elements nearly agree, a layer norm magnifies the rounding of their mean.
  const bool normalises = workload.operation == "layer_norm";
  if (workload.fast || normalises) relative *= 10;
  if (size_of(result) == 2) relative = 1e-3;
  // Below this, an f16 has fewer digits.
  double least_scale = result == DType::f16 ? 0x1p-14 : 0;
  // These cancel terms of about 1, so their errors do not shrink with the result.
  if (workload.group == "maps" || workload.operation == "black_scholes" || normalises)
    least_scale = 1;
  return relative * std::max(std::abs(expected), least_scale);
}

/// An empty row can rightly give NaN or an infinity.
bool agrees(double actual, double expected, double allowed) {
  if (std::isnan(expected)) return std::isnan(actual);
  return std::isinf(expected) ? actual == expected : std::abs(actual - expected) <= allowed;
}

Measurement time_copy(const AnyArray& source) {
  const Device device = source.device();
  const AnyArray target = AnyArray::empty(source.type(), source.shape(), device);
  return {cli::seconds_per_call([&] { target.assign(source); }, [&] { device.synchronize(); }),
          2 * source.size() * size_of(source.type()), "the device's own copy"};
}

/// A job calls the function of its own name. The Python tests check those, against NumPy.
Operation operation_for(const Workload& workload) {
  if (workload.group != "jobs") return operation_named(workload.operation);
  return {workload.operation, workload.operation, nullptr, as_they_are};
}

Function function_for(const Module& module, const Workload& workload) {
  return module[std::string(operation_for(workload).function) + (workload.fast ? "_fast" : "")];
}

Options options_for(const Workload& workload, Device device) {
  Options options{.device = device};
  if (workload.axis != -1) options.axis = workload.axis;
  return options;
}

Measurement planned(const Explanation& plan) {
  Measurement measurement{0, plan.bytes_moved, plan.variant};
  if (!plan.launches.empty()) {
    measurement.plan += formatted(", {} x <<<{}, {}>>>", plan.launch_count, plan.launches[0].grid,
                                  plan.launches[0].block);
  }
  return measurement;
}

/// Each call frees its results. Those of one more are left in `options.out`.
Measurement time_allocating_call(const Function& function, const std::vector<Argument>& arguments,
                                 Options& options) {
  Measurement measurement = planned(function.explain(arguments, options));
  measurement.seconds =
      cli::seconds_per_call([&] { std::ignore = function.call(arguments, options); },
                            [&] { options.device->synchronize(); });
  options.out = function.call(arguments, options);
  return measurement;
}

}  // namespace

std::string first_mistake(const Workload& workload, const Inputs& inputs,
                          const std::vector<AnyArray>& results) {
  const Operation operation = operation_for(workload);
  if (operation.reference == nullptr) return {};
  const std::vector<double> first = operation.reference(inputs, workload.axis, 0);
  const std::int64_t item_size = std::ssize(first) / std::ssize(results);
  const std::int64_t items = results.front().size() / item_size;
  for (const std::int64_t item : sample_items(workload, inputs.front(), items)) {
    const std::vector<double> expected =
        item == 0 ? first : operation.reference(inputs, workload.axis, item);
    auto wanted = expected.begin();
    for (std::size_t index = 0; index < results.size(); ++index) {
      for (const double actual : fetch(results[index], item * item_size, item_size)) {
        if (!agrees(actual, *wanted, tolerance(workload, results[index].type(), *wanted))) {
          return formatted("WRONG: result {} of item {} has {} for {}", index, item, actual,
                           *wanted);
        }
        ++wanted;
      }
    }
  }
  return {};
}

AnyArray cut_into_rows(Inputs& inputs, const std::string& law, std::int64_t total, Device device) {
  const auto rows = std::make_shared<const Rows>(law, total);
  for (RandomArray& input : inputs) input.cut(rows);
  return rows->offsets_on(device);
}

Measurement time_call(const Function& function, const std::vector<Argument>& arguments,
                      Options& options, Place::Memory results_in, bool brief) {
  const Device device = *options.device;
  if (options.out.empty()) {
    for (const Explanation::Result& result : function.explain(arguments, options).results) {
      options.out.push_back(poisoned_array(result.type, result.shape, {device, results_in}));
    }
  }
  Measurement measurement = planned(function.explain(arguments, options));
  measurement.seconds =
      cli::seconds_per_call([&] { std::ignore = function.call(arguments, options); },
                            [&] { device.synchronize(); }, brief ? brief_pace : cli::Pace{});
  return measurement;
}

Measurement measure(const Module& module, const Workload& workload, Device device) {
  const Place place{device,
                    workload.group == "host" ? Place::Memory::pageable : Place::Memory::device};
  Inputs inputs;
  for (const Input& input : workload.inputs) {
    inputs.emplace_back(input.type, input.shape, input.range, inputs.size(), place);
  }
  if (workload.operation == "copy") return time_copy(inputs.front().array());
  const Function function = function_for(module, workload);
  const std::vector<Argument> arguments = operation_for(workload).arguments(inputs);
  Options options = options_for(workload, device);
  if (!workload.rows.empty()) {
    const AnyArray& x = inputs.front().array();
    options.offsets = cut_into_rows(inputs, workload.rows, x.size(), x.device());
  }
  for (std::size_t i = 0; workload.in_place && i + 1 < inputs.size(); ++i) {
    options.out.push_back(inputs[i].array());
  }
  Measurement measurement =
      workload.allocates ? time_allocating_call(function, arguments, options)
                         : time_call(function, arguments, options, place.memory, workload.brief);
  measurement.mistake = first_mistake(workload, inputs, options.out);
  // Two views of one array are read from memory once.
  std::int64_t distinct_bytes = 0;
  const auto count = [&](const AnyArray& array) {
    distinct_bytes += array.size() * size_of(array.type());
  };
  for (const RandomArray& input : inputs) count(input.array());
  std::ranges::for_each(options.out, count);
  if (options.offsets) count(*options.offsets);
  measurement.bytes = distinct_bytes;
  return measurement;
}

void prepare(const Module& module, const Workload& workload, Device device) {
  // Planning reads no elements, so many processes can do this at once without filling the device.
  const AnyArray stand_in = AnyArray::empty(DType::f64, {1024}, device);
  std::vector<Argument> arguments;
  arguments.reserve(workload.inputs.size());
  for (const Input& input : workload.inputs) {
    arguments.emplace_back(AnyArray::wrap(stand_in.address(), input.type, input.shape, {}, device));
  }
  std::ignore = function_for(module, workload).explain(arguments, options_for(workload, device));
}

}  // namespace vecc::bench
