#include "tools/vecc/npy_file.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/core.h>
#include <vecc/error.hpp>

#include "tools/vecc/npy_header.hpp"

namespace vecc::cli {
namespace {

void copy_swapping_bytes(std::string_view data, DType type, char* destination) {
  visit(type, [&]<class T>(std::type_identity<T>) {
    for (std::size_t at = 0; at < data.size(); at += sizeof(T)) {
      std::reverse_copy(&data[at], &data[at] + sizeof(T), destination + at);
    }
  });
}

/// The data where they lie if kernels can read them there, and otherwise a copy.
AnyArray c_order_array(std::string_view data, const NpyHeader& header, const Dims& shape) {
  const void* address = data.data();
  const bool aligned = reinterpret_cast<std::uintptr_t>(address) % size_of(header.type) == 0;
  if (aligned && !header.byte_swapped) return AnyArray::wrap(address, header.type, shape);
  AnyArray copy = AnyArray::empty(header.type, shape);
  char* destination = static_cast<char*>(copy.address());
  if (header.byte_swapped) {
    copy_swapping_bytes(data, header.type, destination);
  } else {
    std::ranges::copy(data, destination);
  }
  return copy;
}

AnyArray array_in(std::string_view file) {
  const NpyHeader header = parse_npy_header(file);
  const std::string_view data = file.substr(header.data_offset);
  if (!header.fortran_order) return c_order_array(data, header, header.shape);
  Dims reversed = header.shape;
  std::ranges::reverse(reversed);
  return c_order_array(data, header, reversed).transpose();
}

}  // namespace

NpyInput::NpyInput(const std::filesystem::path& path) : file_(path) {
  try {
    array_ = array_in(file_.bytes());
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

NpyOutput::NpyOutput(const std::filesystem::path& path, DType type, const Dims& shape)
    : header_(format_npy_header(type, shape)),
      file_(path, header_.size() + data_bytes(type, shape)) {
  void* data = std::ranges::copy(header_, file_.bytes().data()).out;
  array_ = AnyArray::wrap(data, type, shape);
}

}  // namespace vecc::cli
