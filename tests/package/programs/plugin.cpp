#include "plugin.hpp"

#include <plugin_kernels.hpp>

vecc::Array<float> add_in_plugin(const vecc::Array<float>& a, const vecc::Array<float>& b) {
  // Through a pointer, so that the call is not inlined and the loader chooses the function.
  auto* volatile add = &kernels::add<const vecc::Array<float>&, const vecc::Array<float>&>;
  return add(a, b, {});
}
