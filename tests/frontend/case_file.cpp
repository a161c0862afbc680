#include "tests/frontend/case_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::cases {
namespace {

using nlohmann::json;

Number parse_number(const json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return std::stod(value.get<std::string>());
  if (value.is_number_float()) return value.get<double>();
  if (value.is_number_unsigned() && value.get<std::uint64_t>() >> 63 != 0)
    return value.get<std::uint64_t>();
  return value.get<std::int64_t>();
}

void append_elements(const json& value, Array& array) {
  if (value.is_array()) {
    for (const json& part : value) append_elements(part, array);
    return;
  }
  visit(array.type, [&]<class T>(std::type_identity<T>) {
    const T element =
        std::visit([](auto number) { return static_cast<T>(number); }, parse_number(value));
    const std::size_t end = array.bytes.size();
    array.bytes.resize(end + sizeof element);
    std::memcpy(&array.bytes[end], &element, sizeof element);
  });
}

Array parse_array(const json& object) {
  for (const DType type : all_dtypes) {
    const auto elements = object.find(std::string(name_of(type)));
    if (elements == object.end()) continue;
    Array array{type, {}, {}};
    for (const json* level = &*elements; level->is_array(); level = &level->front()) {
      array.shape.push_back(std::ssize(*level));
      if (level->empty()) break;
    }
    array.shape = object.value("shape", array.shape);
    append_elements(*elements, array);
    return array;
  }
  throw std::runtime_error("an array needs a type: " + object.dump());
}

Call parse_call(const json& object) {
  Call call;
  call.function = object.at("call");
  for (const json& argument : object.at("args")) {
    if (argument.is_object()) {
      call.arguments.emplace_back(parse_array(argument));
    } else {
      call.arguments.emplace_back(parse_number(argument));
    }
  }
  call.error = object.value("error", "");
  if (call.error.empty()) {
    for (const json& array : object.at("want")) call.want.push_back(parse_array(array));
  }
  const json axis = object.value("axis", json::array());
  call.all_axes = axis.is_string();
  if (axis.is_array()) call.axes = axis.get<std::vector<int>>();
  if (axis.is_number()) call.axes.push_back(axis.get<int>());
  call.keepdims = object.value("keepdims", false);
  call.rtol = object.value("rtol", 0.0);
  return call;
}

bool is_close(double got, double want, double rtol) {
  if (std::isnan(want)) return std::isnan(got);
  if (rtol == 0 || std::isinf(want)) return got == want && std::signbit(got) == std::signbit(want);
  return std::abs(got - want) <= rtol * std::abs(want);
}

template <class T>
std::string compare_elements(const Array& got, const Array& want, double rtol) {
  for (std::size_t i = 0; i < want.bytes.size() / sizeof(T); ++i) {
    const auto element = [&](const Array& array) {
      T value{};
      std::memcpy(&value, &array.bytes.at(i * sizeof(T)), sizeof(T));
      return +value;
    };
    const bool matches = is_float(want.type) ? is_close(static_cast<double>(element(got)),
                                                        static_cast<double>(element(want)), rtol)
                                             : element(got) == element(want);
    if (!matches) return formatted("element {} is {}, not {}", i, element(got), element(want));
  }
  return {};
}

std::string describe(const Array& array) {
  return formatted("{}[{}]", name_of(array.type), joined(array.shape, ", "));
}

}  // namespace

std::vector<std::filesystem::path> list_files(std::string_view folder) {
  const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::vector<std::filesystem::path> paths;
  for (const auto& entry :
       std::filesystem::directory_iterator(programs / "../share/vecc/cases" / folder)) {
    if (entry.path().extension() == ".vec") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

File read_file(const std::filesystem::path& path) {
  File file{path.filename().string(), {}, {}};
  std::ifstream stream(path);
  if (!stream) throw std::runtime_error("cannot read " + path.string());
  int number = 0;
  for (std::string line; std::getline(stream, line);) {
    ++number;
    file.source += line + '\n';
    if (!line.starts_with("#=")) continue;
    file.calls.push_back(parse_call(json::parse(line.substr(2))));
    file.calls.back().location = formatted("{}:{}", file.name, number);
  }
  return file;
}

std::string compare(const Call& call, std::span<const Array> got) {
  if (!call.error.empty()) return formatted("it did not fail with '{}'", call.error);
  if (got.size() != call.want.size())
    return formatted("{} results, not {}", got.size(), call.want.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Array& want = call.want[i];
    if (describe(got[i]) != describe(want))
      return formatted("result {} is {}, not {}", i, describe(got[i]), describe(want));
    const std::string difference = visit(want.type, [&]<class T>(std::type_identity<T>) {
      return compare_elements<T>(got[i], want, call.rtol);
    });
    if (!difference.empty()) return formatted("in result {}, {}", i, difference);
  }
  return {};
}

}  // namespace vecc::cases
