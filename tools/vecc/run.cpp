#include <tuple>

#include "runtime/interface/text.hpp"
#include "tools/vecc/call.hpp"
#include "tools/vecc/format_array.hpp"
#include "tools/vecc/progress_bar.hpp"
#include "tools/vecc/staging.hpp"
#include "tools/vecc/standard_streams.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {
namespace {

using Results = std::vector<Explanation::Result>;

void run_showing_progress(Call& call, Staging& staging) {
  for (Argument& argument : call.arguments) {
    if (argument.array() == nullptr) continue;
    const AnyArray suited = staging.suited(*argument.array());
    if (suited.address() == argument.array()->address()) continue;
    suited.assign(*argument.array());
    argument = suited;
  }
  ProgressBar bar(call.function.name());
  Options options = call.options;
  if (ProgressBar::possible()) options.progress = [&](double share) { bar.show(share); };
  std::ignore = call.function.call(call.arguments, options);
}

void print_results(Call& call, const Results& results) {
  Staging staging(call.options.axis);
  std::vector<AnyArray>& arrays = call.options.out;
  for (const Explanation::Result& result : results) {
    arrays.push_back(staging.empty(result.type, result.shape));
  }
  run_showing_progress(call, staging);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const std::string name = results[i].name.empty() ? formatted("result {}", i) : results[i].name;
    print(format_array(arrays[i], arrays.size() == 1 ? "" : name + " = "));
  }
}

void check_outputs(const CallRequest& request, const Results& results) {
  const std::vector<std::string>& paths = request.outputs;
  if (paths.size() != results.size()) {
    throw UsageError(formatted("{} has {} result{}, so it needs as many -o options, not {}",
                               request.function, results.size(), results.size() == 1 ? "" : "s",
                               paths.size()));
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (is_same_file(paths[i], request.module)) {
      throw UsageError(formatted("the output would overwrite {}", request.module));
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (is_same_file(paths[i], paths[j])) {
        throw UsageError(formatted("two results cannot both go to {}", paths[i]));
      }
    }
  }
}

void save_results(Call& call, const Results& results, const std::vector<std::string>& paths) {
  Staging staging(call.options.axis);
  std::deque<NpyOutput> files;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const NpyOutput& file = files.emplace_back(paths[i], results[i].type, results[i].shape);
    call.options.out.push_back(staging.suited(file.array()));
  }
  run_showing_progress(call, staging);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const AnyArray& result = call.options.out[i];
    if (result.address() != files[i].array().address()) files[i].array().assign(result);
  }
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
