#pragma once

// These tests see only what a user does: the built command, its files and its output.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

namespace vecc::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs shell commands in a new directory that holds k.vec, with the built vecc first on the PATH.
class CommandTest : public testing::Test {
 protected:
  CommandTest();
  ~CommandTest() override;

  /// What a script must begin with to run in that directory with that vecc.
  std::string prelude() const;
  Outcome shell(const std::string& command) const;
  /// The standard output of a command that must succeed and be silent on standard error.
  std::string output_of(const std::string& command) const;
  /// What a call to a function of k.vec prints.
  std::string result_of(const std::string& call) const { return output_of(on_cpu(call)); }
  void expect_failure(const std::string& command, int status, const std::string& cause) const;
  static std::string on_cpu(const std::string& call) {
    return "vecc run --device cpu k.vec " + call;
  }

  void write(const std::string& name, std::string_view bytes) const;
  std::string read(const std::string& name) const;
  /// The directory's contents, hidden files included, in order.
  std::vector<std::string> listing() const;

 private:
  std::filesystem::path root_;
  std::filesystem::path directory_;
};

/// A .npy file with this header text, padded to a multiple of `alignment` bytes.
std::string raw_npy(std::string_view dictionary, std::string_view data, int version = 1,
                    std::size_t alignment = 64);
/// A .npy file as numpy.save writes it: `npy("<f4", "(2, 3)", data)`.
std::string npy(std::string_view type, std::string_view shape, std::string_view data);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace vecc::test
