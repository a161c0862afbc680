#pragma once

#include <string>

namespace vecc::cli {

/// Turns the signals that files can cause into errors, and makes interruptions clean up.
void handle_signals();

/// Deletes the file, if it is still there, when a signal ends the process.
void remove_on_signal(const std::string& path);

}  // namespace vecc::cli
