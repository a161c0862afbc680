// Modules that released compilers wrote, and the parts of a manifest that came later.

#include <filesystem>

#include "codegen/compiler.hpp"
#include "runtime/interface/ptx_module.hpp"
#include "runtime/interface/read_file.hpp"
#include "runtime/modules/built_source.hpp"
#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

extern "C" const vecc::detail::EmbeddedLibrary vecc_library_builtin;

namespace vecc::testing {
namespace {

using ::testing::HasSubstr;

/// What vecc 0.1.0 made of `fn gap(x: i64[2]) -> i64 = x[1] - x[0];`. Never write it again.
std::filesystem::path released_module() {
  return std::filesystem::canonical("/proc/self/exe").parent_path() /
         "../share/vecc/cases/modules/format1.ptx";
}

TEST(Formats, TheFirstStillLoads) {
  const auto source = detail::open_ptx(detail::read_file(released_module(), 1 << 20), "m.ptx");
  const auto gap = source->instantiate(0, {});
  const DeviceProperties gpu{.model = "", .architecture = 90};
  EXPECT_THAT(gap->code(gap->offered(gpu)->back(), gpu).ptx, HasSubstr(".entry vecc_gap_map"));
  EXPECT_TRUE(gap->steps().empty());
}

TEST(Formats, TheRuntimesOwnPtxInflatesWhole) {
  const auto source = detail::open_library(vecc_library_builtin);
  const DeviceProperties gpu{.model = "", .architecture = 50};
  std::size_t bytes = 0;
  for (int i = 0; i < std::ssize(source->prototypes()); ++i) {
    for (const DType type : source->prototypes()[i].type_parameters[0].allowed) {
      const auto instance = source->instantiate(i, {&type, 1});
      const std::vector<detail::Variant> variants = *instance->offered(gpu);
      for (const detail::Variant& variant : variants) {
        const detail::KernelCode code = instance->code(variant, gpu);
        EXPECT_THAT(code.ptx, HasSubstr(".entry " + code.entry + "("));
        EXPECT_TRUE(code.ptx.starts_with(".version") && code.ptx.ends_with("}\n")) << code.entry;
        bytes += code.ptx.size();
      }
    }
  }
  EXPECT_GT(bytes, 3 * vecc_library_builtin.images_size);
}

TEST(Formats, AFloatIsNoInteger) {
  const auto parse = [] {
    detail::parse_manifest(R"({"prototypes":[{"inputs":[{"type":7e31}]}]})");
  };
  EXPECT_THAT(error_of(parse), HasSubstr("wrong number"));
}

TEST(GpuFormats, TheFirstStillRuns) {
  if (!Device::automatic().is_gpu()) GTEST_SKIP() << "there is no GPU";
  const Results gaps = load(released_module())["gap"](array_of(DType::i64, {2, 2}, {1, 5, 9, 2}));
  EXPECT_TRUE(near(values_of(gaps[0]), {4, -7}));
}

TEST(Formats, StepsComeBesideTheWholeFunctionAndAreChecked) {
  const detail::PtxModule module = detail::read_ptx_module(codegen::build(
      "fn f(x: i64[n, d]) -> i64 { let m = max(x); sum(m[k % d] for k in 0..n) }", "m.vec", {}));
  const auto source = detail::open_ptx(write_ptx_module(module), "m.ptx");
  const auto whole = source->instantiate(0, {});
  const auto steps = whole->steps();
  const DeviceProperties gpu{.model = "", .architecture = 90};
  // A runtime that knows nothing of steps uses these.
  EXPECT_FALSE(whole->offered(gpu)->empty());
  ASSERT_EQ(steps.size(), 2);
  for (const auto& step : steps)
    EXPECT_THAT(step->code(step->offered(gpu)->back(), gpu).ptx, HasSubstr(".entry vecc_f_"));

  const auto refusal = [&](const auto& damage) {
    detail::PtxModule damaged = module;
    damage(damaged.manifest.steps[0]);
    return error_of([&] { detail::open_ptx(write_ptx_module(damaged), "m.ptx"); });
  };
  EXPECT_THAT(refusal([](auto& all) { all[1].signature.arrays[0] = 9; }), HasSubstr("wrong step"));
  EXPECT_THAT(refusal([](auto& all) { all.pop_back(); }), HasSubstr("wrong step"));
  EXPECT_THAT(refusal([](auto& all) { std::swap(all[0], all[1]); }), HasSubstr("wrong step"));
  EXPECT_THAT(refusal([](auto& all) { all[0].kernels[0].images[0].offset = 1 << 30; }),
              HasSubstr("does not hold"));
}

}  // namespace
}  // namespace vecc::testing
