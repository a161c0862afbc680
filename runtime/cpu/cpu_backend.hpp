#pragma once

#include "runtime/devices/backend.hpp"

namespace vecc::detail {

Backend& cpu_backend();

}  // namespace vecc::detail
