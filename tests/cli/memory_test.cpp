// Files that are larger than the memory the command is allowed.

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "runtime/interface/text.hpp"
#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Files of 96 MiB under a cap of 80 MiB.
class LittleMemory : public CommandTest {
 protected:
  static constexpr std::int32_t count = 24 << 20;
  static constexpr const char* last = "25165823]";

  LittleMemory() {
    write("k.vec", R"(fn same(x: i32) -> i32 = x;
                      fn peak(x: i32[n]) -> i64 = argmax(x);
                      fn lower(x: i32[n]) -> i32[n] = x - min(x);)");
  }

  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer's shadow memory is over any cap";
#endif
  }

  /// 0, 1, 2, ...
  static std::string data() {
    std::vector<std::int32_t> values(count);
    std::ranges::iota(values, 0);
    return bytes_of(values);
  }

  static std::string plain_file() { return npy("<i4", "(25165824,)", data()); }

  /// The stacks of threads count too, so it runs on one processor.
  static std::string capped(const std::string& call, const std::string& scratch = ".") {
    return formatted(
        "(ulimit -d 81920; TMPDIR={} taskset -c \"$(taskset -cp $$ | grep -o '[0-9]*$')\" {})",
        scratch, on_cpu(call));
  }
};

TEST_F(LittleMemory, PlainFilesNeedNoScratch) {
  write("x.npy", plain_file());
  output_of(capped("same x.npy -o y.npy", "gone") + " && cmp x.npy y.npy");
}

TEST_F(LittleMemory, SwappedAndMisalignedFiles) {
  std::string swapped = data();
  for (auto at = swapped.begin(); at != swapped.end(); at += 4) std::reverse(at, at + 4);
  const std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': (25165824,)}";
  const std::string expected = plain_file();
  for (const std::string& file :
       {npy(">i4", "(25165824,)", swapped), raw_npy(header, data(), 1, /*alignment=*/7)}) {
    write("x.npy", file);
    output_of(capped("same x.npy -o y.npy"));
    EXPECT_TRUE(read("y.npy") == expected);
    expect_failure(capped("peak x.npy", "gone"), 1, "temporary file of 100663296 bytes in gone");
  }
  EXPECT_THAT(listing(), ElementsAre("k.vec", "x.npy", "y.npy"));
}

TEST_F(LittleMemory, PrintedResults) {
  write("x.npy", plain_file());
  EXPECT_THAT(output_of(capped("same x.npy")), HasSubstr(last));
  expect_failure("ulimit -f 10000; " + capped("same x.npy"), 1, "File too large; set TMPDIR");
}

TEST_F(LittleMemory, Pipes) {
  write("x.npy", plain_file());
  output_of("cat x.npy | " + capped("same /dev/stdin -o -") + " | cmp - x.npy");
  expect_failure(capped("same x.npy -o -", "gone"), 1, "temporary file");
  expect_failure("head -c 30000000 x.npy | " + capped("peak /dev/stdin"), 1, "cut short");
  expect_failure("cat x.npy /dev/zero | " + capped("peak /dev/stdin"), 1, "longer than its header");
  expect_failure(capped("peak /dev/zero"), 1, "not a .npy file");
}

TEST_F(LittleMemory, AxesThatCannotActAsOneInPlace) {
  write("x.npy", raw_npy("{'descr': '<i4', 'fortran_order': True, 'shape': (3, 8388608)}", data()));
  EXPECT_EQ(output_of(capped("peak x.npy --axis all")), "25165823\n");

  write("x.npy", npy("<i4", "(4, 2, 3145728)", data()));
  output_of(capped("lower x.npy --axis 0,2 -o y.npy"));
  constexpr std::int32_t row = count / 8;
  std::vector<std::int32_t> lowered(count);
  for (std::int32_t i = 0; i < count; ++i) lowered[i] = i - i / row % 2 * row;
  EXPECT_TRUE(read("y.npy") == npy("<i4", "(4, 2, 3145728)", bytes_of(lowered)));
  EXPECT_THAT(output_of(capped("lower x.npy --axis 0,2")), HasSubstr("22020095]]]"));
}

}  // namespace
}  // namespace vecc::test
