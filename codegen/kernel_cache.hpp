#pragma once

// Compiled kernels on disk, so that the next process need not compile them again.

#include <functional>
#include <string>

namespace vecc::codegen {

/// What `make` gave for this `key` and this build of vecc, now or before. A cache that is damaged,
/// cannot be written or is not private only makes this slower.
std::string cached(const std::string& key, const std::function<std::string()>& make);

}  // namespace vecc::codegen
