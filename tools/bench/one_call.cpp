#include "tools/bench/one_call.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <regex>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "runtime/interface/text.hpp"
#include "tools/vecc/cursor.hpp"
#include "tools/vecc/literal.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::bench {
namespace {

std::vector<std::string> split(const std::string& text, const char* separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, boost::is_any_of(separator));
}

/// "65536", or "2^16".
std::int64_t parse_length(const std::string& text) {
  if (text.starts_with("2^")) {
    const auto exponent = cli::parse_whole<unsigned>(text.substr(2));
    if (exponent && *exponent < 63) return std::int64_t{1} << *exponent;
  } else if (const auto length = cli::parse_whole<std::int64_t>(text); length >= 0) {
    return *length;
  }
  throw cli::UsageError(formatted("'{}' is not a length such as 1000 or 2^20", text));
}

struct ArrayWord {
  explicit ArrayWord(const std::string& word) {
    const std::vector<std::string> parts = split(word, ":");
    type = cli::parse_type(parts[0]);
    for (const std::string& length : split(parts[1], "x")) shape.push_back(parse_length(length));
    for (const std::string& part : std::span(parts).subspan(2)) {
      if (part == "T") {
        transposed = true;
      } else if (part == "host" || part == "pinned") {
        memory = part == "host" ? Place::Memory::pageable : Place::Memory::pinned;
      } else {
        throw cli::UsageError("only :T, :host or :pinned may follow a shape: " + word);
      }
    }
  }

  DType type;
  Dims shape;
  bool transposed = false;
  Place::Memory memory = Place::Memory::device;
};

/// The argument that binds the function's first dimension, and that dimension's length.
std::pair<AnyArray, std::int64_t> first_dimension(const Function& function,
                                                  const std::vector<Argument>& arguments,
                                                  const Axes& axes) {
  // The parameters up to the first name in brackets, and the rest of those brackets.
  static const std::regex pattern(R"(\(([^)]*?)\[[\d, ]*[^\d, \]]([^\]]*)\])");
  std::smatch match;
  std::regex_search(function.declaration(), match, pattern);
  const std::ptrdiff_t parameter = std::ranges::count(match.str(1), ':') - 1;
  if (parameter < 0 || parameter >= std::ssize(arguments) ||
      arguments[parameter].array() == nullptr) {
    throw cli::UsageError(
        "--rows needs an array such as f32:2^20 for the first named dimension of " +
        function.declaration());
  }
  const AnyArray& array = *arguments[parameter].array();
  if (axes.is_all() || array.rank() == 1) return {array, array.size()};
  const int own_axis = -1 - static_cast<int>(std::ranges::count(match.str(2), ','));
  std::int64_t length = 1;
  for (const int axis : axes.is_default() ? std::vector{own_axis} : axes.listed()) {
    // The call itself reports an axis that is not there.
    if (axis >= -array.rank() && axis < array.rank()) {
      length *= array.shape()[axis < 0 ? axis + array.rank() : axis];
    }
  }
  return {array, length};
}

/// The references take f32 or f64 arrays of one shape, in C order, along one axis. Only
/// vectors can be ragged.
std::optional<Workload> checkable(const OneCall& call, const Inputs& inputs, const Axes& axes) {
  static const std::map<std::string, std::string> operations{{"add", "add"},
                                                             {"multiply", "multiply"},
                                                             {"total", "sum"},
                                                             {"running_total", "cumsum"},
                                                             {"dot", "dot"},
                                                             {"peak", "argmax"},
                                                             {"stats", "stats"},
                                                             {"layer_norm", "layer_norm"},
                                                             {"softmax", "softmax_share"}};
  const auto suits = [&](const RandomArray& input) {
    const AnyArray& array = input.array();
    return (array.type() == DType::f32 || array.type() == DType::f64) && array.size() > 1 &&
           array.shape() == inputs[0].array().shape() && (call.rows.empty() || array.rank() == 1);
  };
  if (!call.has_references || !operations.contains(call.function) ||
      inputs.size() != call.words.size() || !std::ranges::all_of(inputs, suits) || axes.is_all() ||
      axes.listed().size() > 1) {
    return std::nullopt;
  }
  Workload workload;
  workload.operation = operations.at(call.function);
  if (!axes.is_default()) workload.axis = axes.listed()[0];
  return workload;
}

}  // namespace

Measurement measure_one_call(const Module& module, Device device, const OneCall& call) {
  const Function function = module[call.function];
  std::vector<Argument> arguments;
  Inputs untransposed;
  Place::Memory results_in = Place::Memory::device;
  for (const std::string& word : call.words) {
    if (!word.contains(':')) {
      arguments.push_back(cli::parse_literal(word));
      continue;
    }
    const ArrayWord array(word);
    const RandomArray input(array.type, array.shape,
                            is_integer(array.type) ? Range{1, 100} : Range{}, arguments.size(),
                            {device, array.memory});
    arguments.emplace_back(array.transposed ? input.array().transpose() : input.array());
    if (!array.transposed) untransposed.push_back(input);
    results_in = std::max(results_in, array.memory);
  }
  Options options{.device = device};
  if (!call.axis.empty()) options.axis = cli::parse_axes(call.axis);
  if (!call.rows.empty()) {
    const auto [array, length] = first_dimension(function, arguments, options.axis);
    options.offsets = cut_into_rows(untransposed, call.rows, length, array.device());
  }
  Measurement measurement = time_call(function, arguments, options, results_in, call.brief);
  const std::optional<Workload> workload = checkable(call, untransposed, options.axis);
  if (workload) measurement.mistake = first_mistake(*workload, untransposed, options.out);
  if (options.offsets) measurement.plan += formatted(", {} rows", options.offsets->size() - 1);
  measurement.plan += workload ? ", checked" : ", unchecked";
  return measurement;
}

}  // namespace vecc::bench
