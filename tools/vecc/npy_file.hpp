#pragma once

#include <filesystem>
#include <optional>

#include <vecc/any_array.hpp>

#include "tools/vecc/input_file.hpp"
#include "tools/vecc/output_file.hpp"

namespace vecc::cli {

/// The array in a .npy file. It is valid while this object lives.
class NpyInput {
 public:
  explicit NpyInput(const std::filesystem::path& path);

  [[nodiscard]] const AnyArray& array() const { return array_; }

 private:
  std::optional<InputFile> file_;
  std::optional<Scratch> copy_;  ///< If kernels cannot read the data where they lie.
  AnyArray array_;
};

/// A .npy file in the making. Fill its array, then commit it.
class NpyOutput {
 public:
  NpyOutput(const std::filesystem::path& path, DType type, const Dims& shape);

  [[nodiscard]] const AnyArray& array() const { return array_; }
  void commit() { file_.commit(); }

 private:
  std::string header_;
  OutputFile file_;
  AnyArray array_;
};

}  // namespace vecc::cli
