#include <cstdint>

#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using namespace std::string_literals;

const std::string six = bytes_of<std::int32_t>({1, 2, 3, 4, 5, 6});
const std::string matrix = "[[1, 2, 3],\n [4, 5, 6]]\n";
const std::string matrix_header = "{'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }";

class NpyInput : public CommandTest {
 protected:
  std::string printed(const std::string& file) const {
    write("x.npy", file);
    return result_of("same x.npy");
  }

  void expect_rejected(const std::string& file, const std::string& cause) const {
    write("x.npy", file);
    expect_failure(on_cpu("same x.npy"), 1, "cannot read x.npy: " + cause);
  }
};

TEST_F(NpyInput, ReadsEveryVersion) {
  for (const int version : {1, 2, 3}) {
    EXPECT_EQ(printed(raw_npy(matrix_header, six, version)), matrix);
  }
  EXPECT_EQ(printed(raw_npy(matrix_header + std::string(70'000, ' '), six, 2)), matrix);
}

TEST_F(NpyInput, ReadsEveryTypeInBothByteOrders) {
  struct Sample {
    std::string code;
    std::string little_endian;
    std::string text;
  };
  const std::vector<Sample> samples{
      {"i1", "\xfe", "-2"},
      {"u1", "\xfe", "254"},
      {"i2", bytes_of<std::int16_t>({-300}), "-300"},
      {"u2", bytes_of<std::uint16_t>({65'000}), "65000"},
      {"i4", bytes_of<std::int32_t>({-70'000}), "-70000"},
      {"u4", bytes_of<std::uint32_t>({4'000'000'000}), "4000000000"},
      {"i8", bytes_of<std::int64_t>({-5'000'000'000}), "-5000000000"},
      {"u8", bytes_of<std::uint64_t>({1ULL << 63}), "9223372036854775808"},
      {"f2", bytes_of<std::uint16_t>({0x2e66}), "0.1"},
      {"V2", bytes_of<std::uint16_t>({0x4049}), "3.14"},
      {"f4", bytes_of<float>({0.1F}), "0.1"},
      {"f8", bytes_of<double>({1e300}), "1e+300"}};
  for (const auto& [code, little_endian, text] : samples) {
    const std::string big_endian(little_endian.rbegin(), little_endian.rend());
    EXPECT_EQ(printed(npy("<" + code, "()", little_endian)), text + '\n');
    EXPECT_EQ(printed(npy(">" + code, "()", big_endian)), text + '\n');
  }
}

TEST_F(NpyInput, AnyNonZeroByteIsTrue) {
  write("x.npy", npy("|b1", "(3,)", "\0\1\x80"s));
  EXPECT_EQ(result_of("flip x.npy"), "[true, false, false]\n");
}

TEST_F(NpyInput, ReadsFortranOrder) {
  EXPECT_EQ(printed(raw_npy("{'descr': '<i4', 'fortran_order': True, 'shape': (2, 3)}", six)),
            "[[1, 3, 5],\n [2, 4, 6]]\n");
  EXPECT_EQ(printed(raw_npy("{'descr': '>u2', 'fortran_order': True, 'shape': (2, 1, 2)}",
                            "\0\1\0\2\0\3\0\4"s)),
            "[[[1, 3]],\n\n [[2, 4]]]\n");
}

TEST_F(NpyInput, ReadsHeadersOfOtherWriters) {
  EXPECT_EQ(printed(raw_npy(R"({"shape":(2L,3L),"descr":"=i4","fortran_order":False})", six)),
            matrix);
  EXPECT_EQ(printed(raw_npy(matrix_header, six, 1, /*alignment=*/7)), matrix);
}

TEST_F(NpyInput, ReadsEmptyArrays) {
  EXPECT_EQ(printed(npy("<f4", "(1000000000000, 0)", "")), "[]  # f32 (1000000000000, 0)\n");
}

TEST_F(NpyInput, ReadsAPipe) {
  write("x.npy", raw_npy(matrix_header, six));
  EXPECT_EQ(output_of("cat x.npy | " + on_cpu("same /dev/stdin")), matrix);
}

TEST_F(NpyInput, NamesWhatItDoesNotSupport) {
  expect_rejected("", "it is empty");
  expect_rejected("1,2,3\n", "it is not a .npy file");
  expect_rejected("PK\3\4 and so on", "it is a .npz");
  expect_rejected(raw_npy(matrix_header, six, 4), "it has version 4.0");
  expect_rejected(npy("<c8", "(3,)", six), "it holds complex numbers ('<c8')");
  expect_rejected(npy("|O", "(3,)", six), "it holds pickled Python objects");
  expect_rejected(npy("<U2", "(3,)", six), "it holds strings");
  expect_rejected(npy("<M8[ns]", "(3,)", six), "it holds dates");
  expect_rejected(npy("", "(3,)", six), "it holds elements of an unknown type");
  expect_rejected(raw_npy("{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (6,)}", six),
                  "it holds a structured array");
}

TEST_F(NpyInput, NamesTheDamage) {
  expect_rejected(npy("<i4", "(7,)", six), "it is cut short: i32 of shape (7,) takes 28 bytes");
  expect_rejected(npy("<i4", "(5,)", six), "it is damaged or holds several arrays");
  expect_rejected(npy("<i4", "(-6,)", six), "its shape has the impossible length '-6'");
  expect_rejected(npy("<i4", "(4294967296, 4294967296)", ""), "the shape (4294967296, 4294967296)");
  expect_rejected(npy("<i4", "6", six), "its header is damaged: expected '('");
  expect_rejected(raw_npy("{'descr': '<i4', 'shape': (6,)}", six),
                  "its header has no 'fortran_order'");
  expect_rejected(raw_npy("{'shape': (2,), 'shape': (3,)}", six), "its header has 'shape' twice");
  std::string ones;
  for (int axis = 0; axis < 33; ++axis) ones += "1,";
  expect_rejected(npy("|u1", "(" + ones + ")", "x"), "it has more than 32 axes");
}

TEST_F(NpyInput, RejectsEveryTruncation) {
  const std::string file = raw_npy(matrix_header, six, 2, /*alignment=*/8);
  for (std::size_t size = 6; size < file.size(); size += size < 14 ? 1 : 9) {
    expect_rejected(file.substr(0, size), "it is cut short");
  }
}

}  // namespace
}  // namespace vecc::test
