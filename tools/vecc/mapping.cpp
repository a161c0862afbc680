#include "tools/vecc/mapping.hpp"

#include <cstring>
#include <utility>

#include <sys/mman.h>
#include <unistd.h>
#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::cli {

void throw_file_error(std::string_view action, const std::filesystem::path& path, int code) {
  throw Error(formatted("cannot {} {}: {}", action, path.string(), std::strerror(code)));
}

bool Descriptor::reset(int number) {
  const int last = std::exchange(number_, number);
  return last < 0 || close(last) == 0;
}

bool Mapping::map(const Descriptor& file, std::size_t size, bool writable) {
  unmap();
  if (size == 0) return true;
  return adopt(mmap(nullptr, size, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                    writable ? MAP_SHARED : MAP_PRIVATE, file.get(), 0),
               size);
}

bool Mapping::map_anonymous(std::size_t size) {
  unmap();
  return adopt(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
               size);
}

bool Mapping::adopt(void* address, std::size_t size) {
  if (address == MAP_FAILED) return false;
  bytes_ = {static_cast<char*>(address), size};
  return true;
}

void Mapping::unmap() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  bytes_ = {};
}

}  // namespace vecc::cli
