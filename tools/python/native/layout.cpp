// What Dask must know of a call before any chunk has been computed.

#include <nanobind/stl/string_view.h>

#include "runtime/call/shapes.hpp"
#include "runtime/call/types.hpp"
#include "tools/python/native/arguments.hpp"
#include "tools/python/native/function.hpp"

namespace vecc::python {
namespace {

struct Typed {
  Typed(const PyFunction& self, nb::handle objects) {
    for (const nb::handle object : objects) arguments.push_back(to_argument(object));
    instance =
        self.source->instantiate(self.number, detail::choose_types(self.prototype(), arguments));
  }

  std::vector<Argument> arguments;
  std::unique_ptr<detail::Instance> instance;
};

/// The dimension that is all of the extent, or None.
nb::object dimension_of(const detail::Extent& extent) {
  const bool is_named =
      extent.terms.size() == 1 && extent.terms[0].kind == detail::Extent::Kind::dimension;
  return is_named ? nb::cast(extent.terms[0].value) : nb::none();
}

}  // namespace

nb::list layout(const PyFunction& self, nb::handle arguments, nb::handle axis, bool keepdims) {
  const Typed call(self, arguments);
  const detail::Signature& signature = call.instance->signature();
  const detail::Shapes shapes = detail::bind_shapes(
      signature, call.arguments, {.axis = to_axes(axis), .keepdims = keepdims}, -1);
  nb::list operands;
  for (std::size_t i = 0; i < shapes.operands.size(); ++i) {
    nb::list core_axes;
    nb::list dimensions;
    for (const Dims& axes : shapes.operands[i].core_axes) core_axes.append(to_tuple(axes));
    for (const detail::Extent& extent : signature.operands[i].core)
      dimensions.append(dimension_of(extent));
    nb::dict operand;
    operand["type"] = name_of(signature.operands[i].type);
    operand["shape"] = to_tuple(shapes.operands[i].shape);
    operand["batch_axes"] = to_tuple(shapes.operands[i].batch_axes);
    operand["core_axes"] = core_axes;
    operand["dimensions"] = dimensions;
    operands.append(operand);
  }
  return operands;
}

nb::list in_chunks(const PyFunction& self, nb::handle arguments, int dimension) {
  const auto source = Typed(self, arguments).instance->in_chunks(dimension);
  return source == nullptr ? nb::list() : functions_of(source);
}

}  // namespace vecc::python
