#pragma once

// All of vecc::runtime. vecc::compile is in <vecc/jit.hpp>.

#include <vecc/array.hpp>
#include <vecc/error.hpp>
#include <vecc/event.hpp>
#include <vecc/module.hpp>
