#pragma once

#include <filesystem>
#include <string>

#include <vecc/module.hpp>

namespace vecc::cli {

/// The text of a .vec file.
std::string read_source(const std::filesystem::path& path);

/// The functions of a .ptx file, or of source to be compiled on demand.
Module open_module(const std::filesystem::path& path);

/// Whether its name says that it holds compiled code.
bool is_compiled(const std::filesystem::path& path);

}  // namespace vecc::cli
