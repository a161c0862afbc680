#include <algorithm>
#include <cstdint>

#include "tests/cli/command_fixture.hpp"

namespace vecc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Offsets : public CommandTest {
 protected:
  Offsets() { write("x.npy", npy("<f4", "(5,)", bytes_of<float>({1, 2, 3, 4, 5}))); }

  template <class T>
  void expect_type_is_taken(const std::string& type) const {
    std::vector<T> positions{0, 2, 5};
    write("little.npy", npy('<' + type, "(3,)", bytes_of(positions)));
    std::ranges::reverse(positions);
    const std::string backwards = bytes_of(positions);
    write("big.npy", npy('>' + type, "(3,)", std::string(backwards.rbegin(), backwards.rend())));
    EXPECT_EQ(result_of("total x.npy --offsets little.npy"), "[3.0, 12.0]\n") << type;
    EXPECT_EQ(result_of("total x.npy --offsets big.npy"), "[3.0, 12.0]\n") << type;
  }
};

TEST_F(Offsets, GiveOneScalarResultARow) {
  EXPECT_EQ(result_of("total x.npy --offsets '[0,2,2,5]'"), "[3.0, 0.0, 12.0]\n");
  EXPECT_EQ(result_of("total '--offsets=[0,5]' x.npy"), "[15.0]\n");
  EXPECT_EQ(result_of("bounds --offsets '[0, 2, 5]' x.npy"), "lo = [1.0, 3.0]\nhi = [2.0, 5.0]\n");
  EXPECT_EQ(result_of("total x.npy --offsets '[0,2,5]' -o y.npy"), "");
  EXPECT_EQ(read("y.npy"), npy("<f4", "(2,)", bytes_of<float>({3, 12})));
}

TEST_F(Offsets, ConcatenateArrayResults) {
  write("s.vec", "fn running(x: f32[n]) -> f32[n] = cumsum(x);");
  const std::string command = "vecc run s.vec running x.npy --offsets '[0,2,2,5]'";
  EXPECT_EQ(output_of(command), "[1.0, 3.0, 3.0, 7.0, 12.0]\n");
  EXPECT_EQ(output_of(command + " -o y.npy"), "");
  EXPECT_EQ(read("y.npy"), npy("<f4", "(5,)", bytes_of<float>({1, 3, 3, 7, 12})));
}

TEST_F(Offsets, MayBeAnyIntegersInEitherByteOrder) {
  expect_type_is_taken<std::int8_t>("i1");
  expect_type_is_taken<std::int16_t>("i2");
  expect_type_is_taken<std::int32_t>("i4");
  expect_type_is_taken<std::int64_t>("i8");
  expect_type_is_taken<std::uint8_t>("u1");
  expect_type_is_taken<std::uint16_t>("u2");
  expect_type_is_taken<std::uint32_t>("u4");
  expect_type_is_taken<std::uint64_t>("u8");
}

TEST_F(Offsets, AreExplainedAndTimedWithTheirBytes) {
  const std::string call = " k.vec total x.npy --offsets '[0,2,5]'";
  EXPECT_THAT(output_of("vecc explain" + call), HasSubstr("result    f32 (2,)\n"));
  // Five values, three offsets and two sums.
  EXPECT_THAT(output_of("vecc bench" + call), HasSubstr(" 52 bytes moved"));
}

TEST_F(Offsets, MustBeAListOfIntegers) {
  const std::string command = on_cpu("total x.npy --offsets ");
  write("huge.npy", npy("<u8", "(2,)", bytes_of<std::uint64_t>({0, std::uint64_t{1} << 63})));
  expect_failure(command + "x.npy", 1, "offsets must be integers, but x.npy holds f32");
  expect_failure(command + "huge.npy", 1, "offsets[1] is 9223372036854775808");
  expect_failure(command + "'[0,2.5]'", 1, "2.5 does not fit 'offsets'");
  expect_failure(command + "gone.npy", 1, "cannot read gone.npy");
  expect_failure(command + "5", 2, "not one number");
  expect_failure(command + "0,2,5", 2, "'0,2,5' is not a file");
}

TEST_F(Offsets, BadOnesFailAndLeaveNoOutput) {
  const std::string command = "vecc run k.vec total x.npy --offsets ";
  write("old.npy", "old");
  for (const char* bad : {"'[0,4,3,5]'", "'[0,2,6]'", "'[-1,5]'", "'[]'", "'[[0,5]]'"}) {
    for (const char* output : {"", " -o new.npy", " -o old.npy"}) {
      expect_failure(command + bad + output, 1, "offsets");
    }
  }
  expect_failure(command + "'[0,2,6]'", 1, "offsets[2]");
  EXPECT_EQ(read("old.npy"), "old");
  EXPECT_THAT(listing(), ElementsAre("k.vec", "old.npy", "x.npy"));
}

}  // namespace
}  // namespace vecc::test
