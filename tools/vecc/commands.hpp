#pragma once

// What each command is told, and the functions that carry them out. Failures are exceptions.

#include <optional>
#include <string>
#include <vector>

#include <vecc/argument.hpp>

#include "codegen/compiler.hpp"
#include "tools/vecc/device_limits.hpp"

namespace vecc::cli {

struct CompileRequest {
  std::string source;
  std::string output;        ///< Empty for the default, "-" for standard output.
  std::string architecture;  ///< "sm_90", "native", or empty for every GPU.
  codegen::Emit emit = codegen::Emit::ptx;
  std::vector<DType> types;
};

struct LibraryRequest {
  std::vector<std::string> sources;
  std::string header;
  std::string object;
  std::string name_space;
  std::vector<std::string> architectures;
  std::vector<DType> types;
};

struct CallRequest {
  std::string module;
  std::string function;
  std::vector<std::string> arguments;
  std::vector<std::string> outputs;
  std::string device = "auto";
  Axes axis;
  bool keepdims = false;
  std::optional<std::string> offsets;  ///< A file's name or a list.
  DeviceLimits limits;
};

void compile_file(const CompileRequest& request);
void compile_library(const LibraryRequest& request);
/// Reports the diagnostics of every file, and returns whether there were none.
bool check_files(const std::vector<std::string>& sources);
void run_call(const CallRequest& request);
void explain_call(const CallRequest& request, bool as_json);
void bench_call(const CallRequest& request);
void list_devices();

}  // namespace vecc::cli
