#include "tests/cli/command_fixture.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include <sys/wait.h>

#include "runtime/interface/text.hpp"

namespace vecc::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kernels = R"(
fn add<T: number>(a: T, b: T) -> T = a + b;
fn same<T: number>(x: T) -> T = x;
fn flip(x: bool) -> bool = not x;
fn total(x: f32[n]) -> f32 = sum(x);
fn bounds(x: f32[n]) -> (lo: f32, hi: f32) = (min(x), max(x));
fn quotient(a: i32, b: i32) -> i32 = a // b;
fn check(x: f64) -> (f64, f64) = (x, -x);
)";

std::string contents(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace

CommandTest::CommandTest() {
  std::string pattern = fs::temp_directory_path() / "vecc-cli-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  root_ = pattern;
  directory_ = root_ / "work";
  fs::create_directory(directory_);
  write("k.vec", kernels);
}

CommandTest::~CommandTest() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string CommandTest::prelude() const {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  return formatted("export PATH='{}':\"$PATH\" VECC_CACHE_DIR='{}/cache'; cd '{}' && ",
                   programs.string(), root_.string(), directory_.string());
}

Outcome CommandTest::shell(const std::string& command) const {
  const std::string script =
      formatted("{0}({1}\n) </dev/null >'{2}/out' 2>'{2}/err'", prelude(), command, root_.string());
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(root_ / "out"),
          contents(root_ / "err")};
}

std::string CommandTest::output_of(const std::string& command) const {
  const Outcome outcome = shell(command);
  EXPECT_EQ(outcome.status, 0) << command;
  EXPECT_EQ(outcome.err, "") << command;
  return outcome.out;
}

void CommandTest::expect_failure(const std::string& command, int status,
                                 const std::string& cause) const {
  const Outcome outcome = shell(command);
  EXPECT_EQ(outcome.status, status) << command;
  EXPECT_THAT(outcome.err, testing::HasSubstr(cause)) << command;
  EXPECT_EQ(outcome.out, "") << command;
}

void CommandTest::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(directory_ / name, std::ios::binary) << bytes;
}

std::string CommandTest::read(const std::string& name) const { return contents(directory_ / name); }

std::vector<std::string> CommandTest::listing() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(directory_)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string raw_npy(std::string_view dictionary, std::string_view data, int version,
                    std::size_t alignment) {
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::string text(dictionary);
  while ((8 + length_bytes + text.size() + 1) % alignment != 0) text += ' ';
  text += '\n';
  std::string file = std::string("\x93NUMPY") + static_cast<char>(version) + '\0';
  for (std::size_t i = 0; i < length_bytes; ++i) file += static_cast<char>(text.size() >> (8 * i));
  return file.append(text).append(data);
}

std::string npy(std::string_view type, std::string_view shape, std::string_view data) {
  return raw_npy(formatted("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, shape),
                 data);
}

}  // namespace vecc::test
