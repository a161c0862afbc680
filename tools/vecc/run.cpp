#include <tuple>

#include <fmt/core.h>

#include "tools/vecc/call.hpp"
#include "tools/vecc/format_array.hpp"
#include "tools/vecc/standard_streams.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {
namespace {

using Results = std::vector<Explanation::Result>;

void print_results(const Call& call, const Results& results) {
  const std::vector<AnyArray> arrays = call.run();
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const std::string name =
        results[i].name.empty() ? fmt::format("result {}", i) : results[i].name;
    print(format_array(arrays[i], arrays.size() == 1 ? "" : name + " = "));
  }
}

void check_outputs(const CallRequest& request, const Results& results) {
  const std::vector<std::string>& paths = request.outputs;
  if (paths.size() != results.size()) {
    throw UsageError(fmt::format("{} has {} result{}, so it needs as many -o options, not {}",
                                 request.function, results.size(), results.size() == 1 ? "" : "s",
                                 paths.size()));
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (is_same_file(paths[i], request.module)) {
      throw UsageError(fmt::format("the output would overwrite {}", request.module));
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (is_same_file(paths[i], paths[j])) {
        throw UsageError(fmt::format("two results cannot both go to {}", paths[i]));
      }
    }
  }
}

void save_results(Call& call, const Results& results, const std::vector<std::string>& paths) {
  std::deque<NpyOutput> files;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const NpyOutput& file = files.emplace_back(paths[i], results[i].type, results[i].shape);
    call.options.out.push_back(file.array());
  }
  std::ignore = call.run();
  for (NpyOutput& file : files) file.commit();
}

}  // namespace

void run_call(const CallRequest& request) {
  Call call(request);
  const Results results = call.explain().results;
  if (request.outputs.empty()) {
    print_results(call, results);
  } else {
    check_outputs(request, results);
    save_results(call, results, request.outputs);
  }
}

}  // namespace vecc::cli
