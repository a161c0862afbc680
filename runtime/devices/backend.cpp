#include "runtime/devices/backend.hpp"

#include <algorithm>

namespace vecc::detail {

double seconds_for(const Plan& plan) {
  double seconds = 0;
  for (const Launch& launch : plan.launches)
    seconds += launch.seconds * static_cast<double>(launch.ranges());
  return seconds;
}

double share_of(const Plan& plan, const Launch& launch, std::int64_t tiles) {
  if (launch.seconds == 0) return 0;
  return launch.seconds / seconds_for(plan) * static_cast<double>(tiles) /
         static_cast<double>(launch.tiles);
}

void fill_parameters(const Executable& executable, const Launch& launch,
                     std::span<const Binding> bindings, const Workspace& workspace,
                     ParameterWords& words) {
  std::ranges::copy(launch.words, words.begin());
  for (int i = 0; i < std::ssize(bindings); ++i) {
    words[executable.layout.base(i)] += bindings[i].base;
  }
  const auto at = [&](Word word) -> std::uint64_t& { return words[static_cast<int>(word)]; };
  at(Word::scratch) += workspace.scratch;
  at(Word::tickets) = workspace.tickets;
  at(Word::fault_lock) = workspace.fault_lock;
  at(Word::fault_record) = workspace.fault_record;
  at(Word::fault_tag) = executable.fault_tag;
}

}  // namespace vecc::detail
