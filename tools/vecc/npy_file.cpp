#include "tools/vecc/npy_file.hpp"

#include <algorithm>
#include <cstdint>

#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"
#include "tools/vecc/npy_header.hpp"
#include "tools/vecc/progress_bar.hpp"

namespace vecc::cli {
namespace {

void copy_swapping_bytes(std::string_view data, DType type, char* destination) {
  visit(type, [&]<class T>(std::type_identity<T>) {
    for (std::size_t at = 0; at < data.size(); at += sizeof(T)) {
      std::reverse_copy(&data[at], &data[at] + sizeof(T), destination + at);
    }
  });
}

void copy_to_native(std::string_view data, const NpyHeader& header, char* destination) {
  constexpr std::size_t chunk = 1 << 20;
  ProgressBar bar("converting");
  for (std::size_t at = 0; at < data.size(); at += chunk) {
    bar.show(static_cast<double>(at) / static_cast<double>(data.size()));
    if (header.byte_swapped) {
      copy_swapping_bytes(data.substr(at, chunk), header.type, destination + at);
    } else {
      data.copy(destination + at, chunk, at);
    }
  }
}

AnyArray array_at(const void* data, const NpyHeader& header) {
  if (!header.fortran_order) return AnyArray::wrap(data, header.type, header.shape);
  Dims reversed = header.shape;
  std::ranges::reverse(reversed);
  return AnyArray::wrap(data, header.type, reversed).transpose();
}

}  // namespace

NpyInput::NpyInput(const std::filesystem::path& path) {
  try {
    const std::string_view file = file_.emplace(path, npy_file_size).bytes();
    const NpyHeader header = parse_npy_header(file);
    const std::string_view data = file.substr(header.data_offset);
    const bool aligned = reinterpret_cast<std::uintptr_t>(data.data()) % size_of(header.type) == 0;
    if (aligned && !header.byte_swapped) {
      array_ = array_at(data.data(), header);
      return;
    }
    char* copy = copy_.emplace(data.size()).bytes().data();
    copy_to_native(data, header, copy);
    array_ = array_at(copy, header);
    file_.reset();
  } catch (const Error& error) {
    throw Error(formatted("cannot read {}: {}", path.string(), error.what()));
  }
}

NpyOutput::NpyOutput(const std::filesystem::path& path, DType type, const Dims& shape)
    : header_(format_npy_header(type, shape)),
      file_(path, header_.size() + data_bytes(type, shape)) {
  void* data = std::ranges::copy(header_, file_.bytes().data()).out;
  array_ = AnyArray::wrap(data, type, shape);
}

}  // namespace vecc::cli
