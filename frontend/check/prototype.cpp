#include "frontend/check/prototype.hpp"

#include "frontend/syntax/lexer.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

// Without comments or line breaks.
std::string on_one_line(Span signature, Span file) {
  Lexer lexer(join(signature, file));
  std::string text;
  for (const char* end = signature.data(); end != signature.data() + signature.size();) {
    const Span token = lexer.next().text;
    if (token == ")" && text.ends_with(',')) text.pop_back();
    if (token.data() != end && token != ")" && !text.ends_with('(')) text += ' ';
    text += token;
    end = token.data() + token.size();
  }
  return text;
}

void add_slots(const TypeSyntax& type, std::vector<detail::Prototype::Slot>& slots) {
  for (const TypeSyntax::Leaf& leaf : type.leaves) {
    const Binding& element = leaf.element->binding;
    const bool is_generic = element.kind == Binding::Kind::type_parameter;
    slots.push_back({leaf.label, is_generic ? DType::f32 : element.type,
                     is_generic ? static_cast<int>(element.index) : -1,
                     static_cast<int>(leaf.dimensions.size())});
  }
}

}  // namespace

detail::Prototype prototype_of(const Item& item, const Source& source, Diagnostics& diagnostics) {
  detail::Prototype prototype;
  prototype.name = item.name;
  prototype.declaration = on_one_line(item.signature, source.text());
  prototype.documentation = source.comment_above(item.start);
  for (const auto& [name, allowed] : item.type_parameters)
    prototype.type_parameters.push_back({std::string(name), allowed});
  for (const Item::Parameter& parameter : item.parameters)
    add_slots(*parameter.type, prototype.inputs);
  add_slots(*item.result, prototype.outputs);
  const std::size_t operands = prototype.inputs.size() + prototype.outputs.size();
  if (operands > detail::max_operands) {
    diagnostics.report(
        item.name, Problem(formatted("{} has {} inputs and outputs, over the limit of {} operands",
                                     quote(item.name), operands, detail::max_operands)));
  }
  return prototype;
}

}  // namespace vecc::frontend
