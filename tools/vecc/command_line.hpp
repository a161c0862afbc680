#pragma once

#include <string>
#include <vector>

namespace vecc::cli {

/// Does what the words after the program's name ask. Returns false after a failure that it has
/// reported itself, and throws the others.
bool execute(const std::vector<std::string>& words);

}  // namespace vecc::cli
