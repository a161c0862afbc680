// How arguments bind, and what is said when they do not.

#include <vecc/jit.hpp>

#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"
#include "tests/simulator/simulator.hpp"

namespace vecc::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

const Module& module() {
  static const Module compiled = compile(R"(
    fn add<T: number>(a: T, b: T) -> T = T(a + b);
    fn half(x: f32) -> (f32, f32) = (x / 2, x / 4);
    fn dot(x: f32[n], y: f32[n]) -> f32 = sum(x * y);
    fn scaled(x: f32[n], by: f32) -> f32[n] = x * by;
    fn steps(x: f32[n]) -> f32[n - 1] = [x[i + 1] - x[i] for i in 0..n - 1];
    fn ends(x: f32[n]) -> f32[2] = [min(x), max(x)];
    fn ramp(n: i64) -> i64[n] = [i for i in 0..n];)");
  return compiled;
}

AnyArray zeros(const Dims& shape, DType type = DType::f32) {
  Random random;
  return random_array(random, type, shape, 0, 0);
}

Explanation::Result result(const char* function, const std::vector<Argument>& arguments,
                           Options options = {}) {
  options.device = Device::cpu();
  return module()[function].explain(arguments, options).results[0];
}

std::string refusal(const char* function, const std::vector<Argument>& arguments,
                    Options options = {}) {
  options.device = Device::cpu();
  return error_of([&] { (void)module()[function].call(arguments, options); });
}

TEST(Calls, ChooseTheNarrowestTypeThatHoldsEveryArray) {
  const auto type = [](DType a, DType b) {
    return result("add", {zeros({1}, a), zeros({1}, b)}).type;
  };
  EXPECT_EQ(type(DType::u8, DType::u8), DType::u8);
  EXPECT_EQ(type(DType::u8, DType::i8), DType::i16);
  EXPECT_EQ(type(DType::f16, DType::bf16), DType::f32);
  EXPECT_EQ(type(DType::i32, DType::f32), DType::f64);
  EXPECT_EQ(result("add", {zeros({1}, DType::f16), 1.5}).type, DType::f16);
  EXPECT_EQ(result("add", {1, 2}).type, DType::i64);
  EXPECT_EQ(result("add", {1, 2.5}).type, DType::f64);
}

TEST(Calls, RefuseWhatWouldLoseAValue) {
  EXPECT_THAT(refusal("add", {zeros({1}, DType::i64), zeros({1}, DType::f64)}),
              HasSubstr("without loss"));
  EXPECT_THAT(refusal("half", {zeros({1}, DType::f64)}),
              AllOf(HasSubstr("'half'"), HasSubstr("'x' is f32"), HasSubstr("f64")));
  EXPECT_THAT(refusal("add", {zeros({1}, DType::i32), 2.5}), HasSubstr("2.5 does not fit 'b'"));
  EXPECT_THAT(refusal("half", {1e300}), HasSubstr("does not fit"));
  // A remembered call checks its numbers again.
  EXPECT_EQ(refusal("add", {zeros({1}, DType::u8), 255}), "no error");
  EXPECT_THAT(refusal("add", {zeros({1}, DType::u8), 256}), HasSubstr("256 does not fit"));
}

TEST(Calls, ShapeTheirResults) {
  const AnyArray x = zeros({2, 3, 4});
  EXPECT_EQ(result("dot", {x, zeros({4})}).shape, Dims({2, 3}));
  EXPECT_EQ(result("dot", {x, zeros({2})}, {.axis = 0}).shape, Dims({3, 4}));
  EXPECT_EQ(result("dot", {x, zeros({3, 1})}, {.axis = 1, .keepdims = true}).shape,
            Dims({2, 1, 4}));
  EXPECT_EQ(result("dot", {x, x}, {.axis = Axes::all()}).shape, Dims());
  EXPECT_EQ(result("dot", {x, x}, {.axis = {0, -1}, .keepdims = true}).shape, Dims({1, 3, 1}));
  EXPECT_EQ(result("steps", {x}, {.axis = 1}).shape, Dims({2, 2, 4}));
  EXPECT_EQ(result("steps", {x}, {.axis = {0, 1}}).shape, Dims({5, 4}));
  EXPECT_EQ(result("scaled", {x, zeros({2, 3, 1})}).shape, x.shape());
  EXPECT_EQ(result("scaled", {x, zeros({2, 4})}, {.axis = 1}).shape, x.shape());
  EXPECT_EQ(result("scaled", {zeros({4}), zeros({7})}).shape, Dims({7, 4}));
  EXPECT_EQ(result("ends", {zeros({1, 2})}, {.axis = Axes::all()}).shape, Dims({2}));
  EXPECT_EQ(result("ramp", {3}).shape, Dims({3}));
  EXPECT_EQ(result("ramp", {5}).shape, Dims({5}));
}

TEST(Calls, NameWhatIsWrongWithShapes) {
  const AnyArray x = zeros({2, 3});
  EXPECT_THAT(refusal("add", {x}), HasSubstr("takes 2 arguments, not 1"));
  EXPECT_THAT(refusal("add", {x, zeros({4})}),
              AllOf(HasSubstr("(2, 3) of 'a'"), HasSubstr("(4,) of 'b'")));
  EXPECT_THAT(refusal("dot", {x, zeros({4})}), AllOf(HasSubstr("'y'"), HasSubstr("n = 3")));
  EXPECT_THAT(refusal("dot", {zeros({2, 2, 3}), x}, {.axis = 0}),
              HasSubstr("no counterpart in 'y'"));
  EXPECT_THAT(refusal("dot", {x, 1}), HasSubstr("at least 1 axis"));
  EXPECT_THAT(refusal("dot", {x, x}, {.axis = 2}), HasSubstr("no axis 2"));
  EXPECT_THAT(refusal("dot", {x, x}, {.axis = {1, -1}}), HasSubstr("twice"));
  EXPECT_THAT(refusal("add", {x, x}, {.axis = 0}), HasSubstr("core dimension"));
  EXPECT_THAT(refusal("scaled", {x, x}), HasSubstr("length 1"));
  EXPECT_THAT(refusal("steps", {zeros({0})}), HasSubstr("negative"));
  EXPECT_THAT(refusal("ramp", {-1}), HasSubstr("cannot be -1"));
  EXPECT_THAT(refusal("ramp", {zeros({}, DType::i64)}), HasSubstr("plain number"));
  EXPECT_THAT(refusal("ramp", {std::int64_t{1} << 62}), HasSubstr("too many elements"));
  EXPECT_THAT(refusal("ramp", {std::int64_t{1} << 50}), HasSubstr("out of host memory"));
  EXPECT_THAT(error_of([] { module()["ad"]; }), HasSubstr("the module has add, half"));
}

TEST(Calls, NameWhatIsWrongWithOutputs) {
  const AnyArray x = zeros({3});
  const void* constant = x.address();
  EXPECT_THAT(refusal("half", {x}, {.out = {x}}), HasSubstr("has 2 results"));
  EXPECT_THAT(refusal("half", {x}, {.out = {x, x}}), HasSubstr("the same array"));
  EXPECT_THAT(refusal("add", {x, x}, {.out = {zeros({4})}}), HasSubstr("shape (4,)"));
  EXPECT_THAT(refusal("add", {x, x}, {.out = {zeros({3}, DType::f64)}}),
              HasSubstr("output array is f64"));
  EXPECT_THAT(refusal("add", {x, x}, {.out = {AnyArray::wrap(constant, DType::f32, {3})}}),
              HasSubstr("read-only"));
  EXPECT_THAT(refusal("add", {x, x}, {.out = {x.restride({3}, {0})}}),
              HasSubstr("repeats an element"));
  const AnyArray empty = x.restride({0, 3}, {0, 0});
  EXPECT_EQ(refusal("add", {empty, x}, {.out = {empty}}), "no error");
}

TEST(Calls, RefuseToMixGpusButCopyBetweenThem) {
  const AnyArray first = array_of(DType::f32, {1, 2, 3}).copy_to(simulator::device(0));
  const AnyArray second = first.reverse().copy_to(simulator::device(1));
  EXPECT_EQ(values_of(second), Exacts({3, 2, 1}));
  EXPECT_THAT(refusal("add", {first, second}), HasSubstr("mixes cuda:0 and cuda:1"));
}

TEST(Calls, SayHowMuchDeviceMemoryWasMissing) {
  EXPECT_THAT(error_of([] { AnyArray::empty(DType::u8, {3'000'000'000}, simulator::device(0)); }),
              AllOf(HasSubstr("3000000000 bytes were needed"), HasSubstr("are free")));
}

TEST(Arrays, RearrangeWithoutCopying) {
  const AnyArray x = array_of(DType::i32, {2, 6}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  EXPECT_EQ(values_of(x.slice(1, 1, -1, 2)), Exacts({1, 3, 7, 9}));
  EXPECT_EQ(values_of(x.slice(-1, 4, 99).reverse(0).transpose()), Exacts({10, 4, 11, 5}));
  EXPECT_EQ(values_of(x.slice(1, 0, 6, 2).reshape({3, -1})), Exacts({0, 2, 4, 6, 8, 10}));
  EXPECT_EQ(values_of(x.slice(1, 0, 4).reshape({2, 1, 2, 2})), Exacts({0, 1, 2, 3, 6, 7, 8, 9}));
  EXPECT_EQ(values_of(x.reshape({12}).slice(0, 0, 4).reverse().copy_to(Device::cpu())),
            Exacts({3, 2, 1, 0}));
  EXPECT_THAT(error_of([&] { (void)x.transpose().reshape({12}); }), HasSubstr("copy it first"));
  EXPECT_THAT(error_of([&] { (void)x.reshape({5, -1}); }), HasSubstr("cannot take the shape"));
  EXPECT_THAT(error_of([&] { (void)x.transpose({0, 0}); }), HasSubstr("not an order"));
  EXPECT_THAT(error_of([&] {
                AnyArray::wrap(x.address(), DType::i32, {4}, Dims{(std::int64_t{1} << 62) - 1});
              }),
              HasSubstr("beyond any memory"));
}

}  // namespace
}  // namespace vecc::testing
