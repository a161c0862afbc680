// The .vec cases, through real code on every target.

#include <cstring>
#include <set>

#include "tests/frontend/case_file.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

Argument to_argument(const std::variant<cases::Array, cases::Number>& given) {
  const auto* array = std::get_if<cases::Array>(&given);
  if (array == nullptr) return std::get<cases::Number>(given);
  const void* data = array->bytes.data();
  return AnyArray::wrap(data, array->type, Dims(array->shape));
}

cases::Array to_case_array(const AnyArray& array) {
  const auto* bytes = static_cast<const std::byte*>(array.address());
  return {array.type(),
          {array.shape().begin(), array.shape().end()},
          {bytes, bytes + (array.size() * size_of(array.type()))}};
}

std::vector<DType> types_used(const cases::File& file) {
  std::set<DType> types{DType::i64, DType::f64};
  for (const cases::Call& call : file.calls) {
    for (const cases::Array& array : call.want) types.insert(array.type);
    for (const auto& argument : call.arguments) {
      if (const auto* array = std::get_if<cases::Array>(&argument)) types.insert(array->type);
    }
  }
  return {types.begin(), types.end()};
}

class Cases : public OnTarget {};

TEST_P(Cases, GiveTheirExpectedResults) {
  int calls = 0;
  for (const auto& path : cases::list_files()) {
    const cases::File file = cases::read_file(path);
    const Module module = compile(file.source, types_used(file), file.name);
    for (const cases::Call& wanted : file.calls) {
      SCOPED_TRACE(wanted.location);
      std::vector<Argument> arguments;
      arguments.reserve(wanted.arguments.size());
      for (const auto& argument : wanted.arguments) arguments.push_back(to_argument(argument));
      const Options options{.axis = wanted.all_axes ? Axes::all() : Axes(wanted.axes),
                            .keepdims = wanted.keepdims};
      std::vector<cases::Array> got;
      const std::string error = error_of([&] {
        for (const AnyArray& result : call(module[wanted.function], arguments, options))
          got.push_back(to_case_array(result));
      });
      EXPECT_THAT(error, ::testing::HasSubstr(wanted.error.empty() ? "no error" : wanted.error));
      EXPECT_EQ(wanted.error.empty() ? cases::compare(wanted, got) : "", "");
      ++calls;
    }
  }
  EXPECT_GT(calls, 100);
}

VECC_ON_EVERY_TARGET(Cases);

}  // namespace
}  // namespace vecc::testing
