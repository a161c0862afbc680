// Several libraries of kernels in one program, one of them inside a shared library.

#include <cerrno>
#include <string_view>

#include <kernels.hpp>
#include <new.hpp>
#include <typed-things.hpp>

#include "expect.hpp"
#include "plugin.hpp"

namespace {

using Floats = std::vector<float>;

void awkward_names() {
  static_assert(EINVAL != EDOM, "the header gives the macros back");
#undef EINVAL
#undef EDOM
  const auto fields = new_::delete__(1, 2);
  expect(fields.int__.item() == 1 && fields.int_.item() == 2 && fields.EINVAL.item() == 3);
  expect(new_::delete_().item() == 1);
  expect(new_::delete_result().item() == 2);
  expect(new_::entry().item() == 3);
  expect(new_::WARP_SZ().item() == 4);
  expect(new_::assert_().item() == 5);
  expect(new_::linux_().item() == 6);
  const auto [seven, yes] = new_::std();
  expect(seven.item() == 7 && yes.item());
  expect(new_::main().item() == 8);
  expect(new_::sinf(0).item() == 9);
  expect(new_::EDOM().item() == 10);
  expect(new_::Argument0(Floats{11}).T0.item() == 11);
}

void element_types() {
  using outer::inner::twice;
  const vecc::Array<std::int16_t> narrow = twice(std::vector<std::int16_t>{200});
  expect(narrow.item() == 400);
  expect(outer::inner::total(std::vector<std::uint8_t>{200, 100}).item() == 300);
  const vecc::Array<vecc::f16> half = twice(std::array{vecc::f16(1.5)});
  expect(half.item() == 3);
  const Floats values{1, 2, 3};
  expect(outer::inner::total(std::span(values).last(2)).item() == 5);
}

void faults_name_the_source() {
  try {
    outer::inner::pick(Floats{1, 2}, 2);
    expect(false);
  } catch (const vecc::Error& error) {
    expect(std::string_view(error.what()).find("typed.vec:7:") != std::string_view::npos);
  }
}

void two_functions_of_one_name() {
  const vecc::Array<float> x = vecc::to_device(Floats{1, 2});
  auto* volatile add = &kernels::add<const vecc::Array<float>&, const vecc::Array<float>&>;
  expect(add(x, add_in_plugin(x, x), {}).to_vector() == Floats{103, 106});
}

}  // namespace

int main() {
  awkward_names();
  element_types();
  faults_name_the_source();
  two_functions_of_one_name();
}
