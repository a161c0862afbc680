#include "tools/vecc/call.hpp"

#include <fmt/core.h>

#include "tools/vecc/literal.hpp"
#include "tools/vecc/open_module.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {
namespace {

/// Catches "1,2,3" and the like, for which "no such file" would be no help.
void reject_unknown_argument(const std::string& word) {
  std::error_code unreadable;
  if (word.ends_with(".npy") || std::filesystem::exists(word, unreadable) || unreadable) return;
  throw UsageError(fmt::format(
      "the argument '{}' is not a file, a number such as -2.5 or a list such as [1,2,3]", word));
}

}  // namespace

Call::Call(const CallRequest& request) : function(open_module(request.module)[request.function]) {
  for (const std::string& word : request.arguments) {
    if (is_literal(word)) {
      arguments.push_back(parse_literal(word));
    } else {
      reject_unknown_argument(word);
      arguments.emplace_back(files.emplace_back(word).array());
    }
  }
  options.axis = request.axis;
  options.keepdims = request.keepdims;
  // Last, so that a mistake above is reported without waiting for the driver to start.
  options.device = Device::named(request.device);
  request.limits.apply_to(*options.device);
}

}  // namespace vecc::cli
