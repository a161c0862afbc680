#pragma once

#include <exception>
#include <functional>
#include <string_view>

namespace vecc::cli {

/// Writes to standard output at once. Throws Error if that fails.
void print(std::string_view text);

/// Writes a failure to standard error.
void report(const std::exception& failure);

/// Runs a program's body and returns its exit status: 0 if it returns true, 2 after a UsageError
/// and otherwise 1. Exceptions are reported.
int exit_status_of(const std::function<bool()>& body);

}  // namespace vecc::cli
