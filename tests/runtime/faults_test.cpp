#include <cmath>

#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Faults : public OnTarget {};

constexpr const char* source = R"(fn take(i: i64, table: f32[n]) -> f32 = table[i];
fn ratio(a: i32, b: i32) -> i32 = a // b;
fn total(at: i64[m], table: f32[n]) -> f32 = sum(table[at[j]] for j in 0..m);
fn safe(a: i32) -> i32 = a // 3;)";

TEST_P(Faults, NameTheFunctionLineAndValueAndLeaveTheDeviceUsable) {
  const Module module = compile(source);
  const AnyArray table = array_of(DType::f32, {10, 20, 30}).copy_to(device());
  Exacts positions(5000, 2);
  for (const Exact bad : {3.0L, -1.0L, 1e15L}) {
    positions[4321] = bad;
    const std::string value = std::to_string(static_cast<std::int64_t>(bad));
    EXPECT_THAT(error_of([&] { call(module["take"], {array_of(DType::i64, positions), table}); }),
                AllOf(HasSubstr("'take'"), HasSubstr("test.vec:1"), HasSubstr(value)));
    EXPECT_THAT(error_of([&] { call(module["total"], {array_of(DType::i64, positions), table}); }),
                AllOf(HasSubstr("'total'"), HasSubstr("test.vec:3"), HasSubstr(value)));
  }
  positions[4321] = 0;
  EXPECT_TRUE(near(values_of(call(module["total"], {array_of(DType::i64, positions), table})[0]),
                   {(4999 * 30) + 10}));
}

TEST_P(Faults, EndAReductionWhoseBoundIsWrong) {
  const Module module = compile(R"(
    fn outer(x: f32[n], k: i64) -> f32 = sum(x[i] for i in 0..k);
    fn inner(x: f32[n], k: i64) -> f32 = sum(sum(x[i + j] for j in 0..k) for i in 0..n);)");
  for (const char* name : {"outer", "inner"}) {
    EXPECT_THAT(error_of([&] {
                  call(module[name], {array_of(DType::f32, {1, 2}), std::int64_t{1} << 60});
                }),
                HasSubstr("out of range"));
  }
}

TEST_P(Faults, AreNotRaisedByLanesPastTheEnd) {
  const Function ratio = compile(source)["ratio"];
  const AnyArray divisors = array_of(DType::i32, {0, 1, 2, 3, 4, 6, 0, 0, 0}).copy_to(device());
  EXPECT_TRUE(near(values_of(call(ratio, {12, divisors.slice(0, 1, 6)})[0]), {12, 6, 4, 3, 2}));
}

TEST_P(Faults, OnAStreamComeOnceFromTheNextSynchronisation) {
  const Module module = compile(source);
  const Stream stream(device());
  const AnyArray zeros = array_of(DType::i32, {0, 0}).copy_to(device());
  const auto divide = [&] { return call(module["ratio"], {1, zeros}, {.stream = stream})[0]; };
  if (!device().is_gpu()) {
    EXPECT_THAT(error_of(divide), HasSubstr("zero"));
    return;
  }
  divide();
  EXPECT_THAT(error_of([&] { stream.synchronize(); }),
              AllOf(HasSubstr("'ratio'"), HasSubstr("zero")));
  stream.synchronize();
  const AnyArray result = divide();
  EXPECT_THAT(error_of([&] { values_of(result); }), HasSubstr("zero"));
  EXPECT_THAT(error_of([&] { values_of(divide().reverse()); }), HasSubstr("zero"));
  divide();
  EXPECT_THAT(error_of([&] { device().synchronize(); }), HasSubstr("zero"));
  const AnyArray view = AnyArray::wrap(result.address(), DType::i32, {2}, {}, device());
  call(module["ratio"], {1, 0}, {.out = view.restride({}, {}), .stream = Stream(device())});
  EXPECT_THAT(error_of([&] { device().synchronize(); }), HasSubstr("zero")) << "its stream is gone";
  device().synchronize();
}

TEST_P(Faults, CostNothingWhereTheCompilerRulesThemOut) {
  const Module module = compile(source);
  const std::vector<Argument> arguments{1, 2};
  EXPECT_TRUE(module["ratio"].explain(arguments, {.device = device()}).may_fault);
  EXPECT_FALSE(module["safe"].explain({arguments.data(), 1}, {.device = device()}).may_fault);
}

TEST_P(Faults, OfAClampedIndexAreRuledOutByTheLength) {
  const Function f = compile(R"(
    fn f(x: f32, table: f32[n]) -> f32 = table[min(i64(max(x, 0)), n - 2) + 1];)")["f"];
  const AnyArray x = array_of(DType::f32, {-5, NAN, 1.5, 1e30L});
  const std::vector<Argument> enough{x, array_of(DType::f32, {10, 20, 30, 40})};
  EXPECT_FALSE(f.explain(enough, {.device = device()}).may_fault);
  EXPECT_TRUE(near(values_of(call(f, enough)[0]), {20, 20, 30, 40}));
  const std::vector<Argument> none{x, AnyArray::empty(DType::f32, {0})};
  EXPECT_TRUE(f.explain(none, {.device = device()}).may_fault);
  EXPECT_THAT(error_of([&] { call(f, none); }), HasSubstr("index -1 is out of range"));
}

VECC_ON_EVERY_TARGET(Faults);

}  // namespace
}  // namespace vecc::testing
