#pragma once

// Owners of the operating system's files and mapped memory.

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

namespace vecc::cli {

/// Throws Error: "cannot `action` `path`", and what the errno value `code` means.
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path,
                                   int code);

/// A file descriptor, or -1.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  /// Takes another file. Returns false, with errno set, if closing the last one failed.
  bool reset(int number = -1);

 private:
  int number_ = -1;
};

/// The start of a file in memory, or new memory, or nothing.
class Mapping {
 public:
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { unmap(); }

  /// Writes go to the file. Returns false, with errno set, on failure.
  [[nodiscard]] bool map(const Descriptor& file, std::size_t size, bool writable);
  [[nodiscard]] bool map_anonymous(std::size_t size);
  void unmap();
  [[nodiscard]] std::span<char> bytes() const { return bytes_; }

 private:
  bool adopt(void* address, std::size_t size);

  std::span<char> bytes_;
};

}  // namespace vecc::cli
