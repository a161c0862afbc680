#include "runtime/devices/faults.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include <boost/algorithm/string/replace.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

/// The message of each site, and whether its value is unsigned.
using Messages = std::vector<std::pair<std::string, bool>>;

struct Registry {
  std::mutex mutex;
  std::map<Messages, std::uint64_t> tags;  // So that reloading a module adds nothing.
  std::vector<const Messages*> tagged;
};

Registry& registry() {
  static auto* const instance = new Registry;  // Never destroyed: globals may use it at exit.
  return *instance;
}

}  // namespace

std::uint64_t register_faults(const Signature& signature, bool ragged) {
  Messages messages;
  for (const Signature::FaultSite& site : signature.fault_sites) {
    messages.emplace_back(formatted("{}: in '{}': {}", site.location, signature.name, site.message),
                          site.value_is_unsigned);
  }
  if (ragged) {
    // In the order of OffsetFault.
    for (const char* problem :
         {"is negative or past the end of the arrays, which are cut along the function's first "
          "dimension",
          "is less than the one before it",
          "ends a row that is so short that a result's dimension would be negative",
          "ends the rows at another length than the output array has"}) {
      messages.emplace_back(formatted("in '{}': offsets[{{}}] {}", signature.name, problem), false);
    }
  }
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto [entry, added] = all.tags.emplace(std::move(messages), all.tagged.size() + 1);
  if (added) all.tagged.push_back(&entry->first);
  return entry->second;
}

Error fault_error(const FaultRecord& record) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto& [message, is_unsigned] = all.tagged.at(record.tag - 1)->at(record.site - 1);
  const std::string value = is_unsigned ? std::to_string(record.value)
                                        : std::to_string(static_cast<std::int64_t>(record.value));
  return Error(boost::replace_last_copy(message, "{}", value));
}

}  // namespace vecc::detail
