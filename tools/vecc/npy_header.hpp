#pragma once

// The start of a NumPy .npy file, versions 1.0 to 3.0.

#include <cstddef>
#include <string>
#include <string_view>

#include <vecc/dims.hpp>
#include <vecc/dtype.hpp>

namespace vecc::cli {

struct NpyHeader {
  DType type = DType::f32;
  Dims shape;
  bool fortran_order = false;
  bool byte_swapped = false;  ///< The byte order is not this machine's.
  std::size_t data_offset = 0;
};

/// Reads the header of a whole file, and checks that its data are all there. Throws Error with a
/// reason that does not name the file.
NpyHeader parse_npy_header(std::string_view file);

/// The size that a file should have, from a start that holds its header. Throws as above.
std::size_t npy_file_size(std::string_view start);

/// The bytes that come before data in C order. Their count is a multiple of 64.
std::string format_npy_header(DType type, const Dims& shape);

/// The size of an array's data. Throws Error if no file could hold it.
std::size_t data_bytes(DType type, const Dims& shape);

}  // namespace vecc::cli
