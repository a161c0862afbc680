#pragma once

#include <vecc/array.hpp>

vecc::Array<float> add_in_plugin(const vecc::Array<float>& a, const vecc::Array<float>& b);
