#include <map>
#include <mutex>

#include <vecc/generated.hpp>

#include "runtime/call/function_state.hpp"
#include "runtime/interface/read_file.hpp"
#include "runtime/interface/text.hpp"
#include "runtime/modules/built_source.hpp"

namespace vecc {

struct detail::ModuleState {
  std::vector<Function> functions;
};

Module::Module(const std::shared_ptr<detail::KernelSource>& source)
    : state_(std::make_shared<detail::ModuleState>()) {
  for (int i = 0; i < std::ssize(source->prototypes()); ++i) {
    state_->functions.emplace_back(std::make_shared<detail::FunctionState>(source, i));
  }
}

Function Module::operator[](std::string_view name) const {
  for (const Function& function : state_->functions) {
    if (function.name() == name) return function;
  }
  std::vector<std::string_view> names;
  for (const Function& function : state_->functions) names.push_back(function.name());
  if (names.empty()) names.emplace_back("none");
  throw Error(
      formatted("there is no public function '{}'; the module has {}", name, joined(names, ", ")));
}

std::vector<Function> Module::functions() const { return state_->functions; }

const Function& detail::library_function(const EmbeddedLibrary& library, const char* name) {
  struct Opened {
    std::mutex mutex;
    std::map<const EmbeddedLibrary*, Module> modules;
    std::map<std::pair<const EmbeddedLibrary*, std::string>, Function> functions;
  };
  static auto* const opened = new Opened;  // Never destroyed: globals may make calls at exit.
  const std::scoped_lock lock(opened->mutex);
  if (!opened->modules.contains(&library)) opened->modules.emplace(&library, open_library(library));
  return opened->functions.try_emplace({&library, name}, opened->modules.at(&library)[name])
      .first->second;
}

Module load(const std::filesystem::path& path) {
  return Module(detail::open_ptx(detail::read_file(path, detail::largest_module), path.string()));
}

}  // namespace vecc
