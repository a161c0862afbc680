#include "frontend/check/recursion.hpp"

#include "runtime/interface/text.hpp"

namespace vecc::frontend {

void reject_recursion(Tree& tree, Diagnostics& diagnostics) {
  struct Visit {
    Item* item;
    std::size_t next_use = 0;
  };
  std::unordered_map<const Item*, bool> is_on_path;
  for (Item& root : tree.items) {
    if (!is_on_path.emplace(&root, true).second) continue;
    std::vector<Visit> path{{&root}};
    while (!path.empty()) {
      Item& item = *path.back().item;
      if (path.back().next_use == item.uses.size()) {
        is_on_path[&item] = false;
        path.pop_back();
        continue;
      }
      Item* used = tree.by_name.at(item.uses[path.back().next_use]->name);
      const auto [state, is_new] = is_on_path.emplace(used, true);
      if (is_new) {
        path.push_back({used});
        continue;
      }
      if (state->second) {
        const std::string route = used == &item ? "" : " through " + quote(item.name);
        diagnostics.report(used->name,
                           Problem(formatted("{} uses itself{}", quote(used->name), route),
                                   "there is no recursion: write a loop"));
      }
      item.is_broken |= state->second || used->is_broken;
      ++path.back().next_use;
    }
  }
}

}  // namespace vecc::frontend
