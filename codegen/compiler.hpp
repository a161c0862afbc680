#pragma once

// The compiler's entry points. Nothing here shows LLVM.

#include <cstdint>
#include <string>
#include <vector>

#include <vecc/dtype.hpp>

namespace vecc::codegen {

enum class Emit : std::uint8_t { ptx, cubin, llvm };

struct BuildOptions {
  /// 90 for sm_90. The default serves every GPU from sm_50 on; a cubin needs a real choice.
  int architecture = 50;
  Emit emit = Emit::ptx;
  /// What type parameters range over. If empty: f32, f64, i32 and i64.
  std::vector<DType> types;
};

/// Whether `architecture` is one that BuildOptions may name.
bool is_known_architecture(int architecture);
std::vector<int> known_architectures();

/// Compiles every public function ahead of time, and returns the bytes of the output file.
/// Throws CompileError for faults in the source and Error for anything else.
std::string build(std::string text, std::string name, const BuildOptions& options);

struct Source {
  std::string text;
  std::string name;
};

struct LibraryOptions {
  std::string name_space;  ///< What C++ does not allow in it is mended.
  /// If empty: sm_50, sm_80 and sm_90, which between them serve every GPU.
  std::vector<int> architectures;
  std::vector<DType> types;
};

struct Library {
  std::string header;
  std::string object;
};

/// A C++ header of the sources' public functions, and an object file with their GPU and CPU code.
/// Throws as `build` does.
Library build_library(const std::vector<Source>& sources, const LibraryOptions& options);

/// Throws CompileError with every diagnostic that the source has.
void check(std::string text, std::string name);

}  // namespace vecc::codegen
