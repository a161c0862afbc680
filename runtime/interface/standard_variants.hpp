#pragma once

#include <vector>

#include "runtime/interface/tuning.hpp"

namespace vecc::detail {

/// What is compiled ahead of time. The first is right for any grid, and every call without offsets.
std::vector<Variant> standard_variants(const Signature& signature, const Tuning& tuning);

}  // namespace vecc::detail
