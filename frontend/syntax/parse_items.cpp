// Items and types.

#include <algorithm>
#include <span>

#include "frontend/syntax/parser.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

bool belongs_to(DType type, Span name) {
  if (name == "float") return is_float(type);
  if (name == "int") return is_integer(type);
  return name == "number" ? type != DType::boolean : name == name_of(type);
}

}  // namespace

void Parser::parse_file(Diagnostics& diagnostics) {
  while (!tokens_.at(Token::Kind::end) && !diagnostics.should_stop()) {
    Item& item = tree_.items.emplace_back();
    depth_ = 0;
    nodes_in_item_ = 0;
    try {
      parse_item(item);
    } catch (const SyntaxError& error) {
      diagnostics.report(error.span, error);
      item.body = nullptr;
      if (item.name.empty()) tree_.items.pop_back();
      if (!diagnostics.should_stop()) skip_to_next_item();
    }
  }
}

void Parser::skip_to_next_item() {
  const auto at_item = [&] {
    const bool at_keyword = tokens_.at("fn") || tokens_.at("const") || tokens_.at("@");
    return at_keyword && tokens_.peek().kind == Token::Kind::name;
  };
  while (!tokens_.at(Token::Kind::end) && !at_item()) tokens_.advance();
}

void Parser::parse_item(Item& item) {
  item.start = tokens_.current().text;
  while (tokens_.accept("@")) {
    const Span name = tokens_.expect_name("an attribute");
    if (name != "fast" && name != "commutative") {
      throw SyntaxError(name, Problem("unknown attribute " + quote(name),
                                      "the attributes are @fast and @commutative"));
    }
    (name == "fast" ? item.is_fast : item.is_commutative) = true;
  }
  if (tokens_.accept("fn")) {
    parse_function(item);
    return;
  }
  if (item.start == "@") tokens_.expected("'fn'");
  if (!tokens_.accept("const")) tokens_.expected("'fn' or 'const'");
  item.name = tokens_.expect_name("the constant's name");
  if (tokens_.accept(":")) item.result = parse_type("");
  tokens_.expect("=");
  item.body = parse_expression();
  tokens_.expect(";");
}

void Parser::parse_function(Item& item) {
  item.is_function = true;
  item.name = tokens_.expect_name("the function's name");
  if (tokens_.accept("<")) {
    parse_list(">", [&] { item.type_parameters.push_back(parse_type_parameter()); });
  }
  tokens_.expect("(");
  parse_list(")", [&] {
    const Span name = tokens_.expect_name("a parameter's name");
    if (!tokens_.accept(":")) tokens_.expected("':'", "a parameter is written 'x: f32'");
    item.parameters.push_back({name, parse_type(std::string(name))});
  });
  if (!tokens_.accept("->")) tokens_.expected("'->'", "a function declares its result: '-> f32'");
  item.result = parse_type("");
  item.signature = since(item.name);
  if (tokens_.at("{")) {
    item.body = parse_block();
    tokens_.accept(";");
  } else {
    if (!tokens_.accept("=")) tokens_.expected("'=' or '{'");
    item.body = parse_expression();
    tokens_.expect(";");
  }
}

Item::TypeParameter Parser::parse_type_parameter() {
  constexpr const char* hint = "write 'T: float', 'T: int', 'T: number' or 'T: f32 | f64'";
  Item::TypeParameter parameter{tokens_.expect_name("a type parameter"), {}};
  if (!tokens_.accept(":")) tokens_.expected("':'", hint);
  do {
    const Span name = tokens_.expect_name("a type or a class of types");
    if (std::ranges::none_of(all_dtypes, [&](DType type) { return belongs_to(type, name); })) {
      throw SyntaxError(name, Problem("unknown class of types " + quote(name), hint));
    }
    for (const DType type : all_dtypes) {
      if (belongs_to(type, name) && !std::ranges::contains(parameter.allowed, type)) {
        parameter.allowed.push_back(type);
      }
    }
  } while (tokens_.accept("|"));
  return parameter;
}

TypeSyntax* Parser::parse_type(const std::string& label) {
  TypeSyntax& type = tree_.types.emplace_back();
  const Span start = tokens_.current().text;
  parse_type_into(type, label);
  type.span = since(start);
  return &type;
}

void Parser::parse_type_into(TypeSyntax& type, const std::string& label) {
  const std::size_t first_leaf = type.leaves.size();
  const int depth = depth_;
  descend();
  if (tokens_.accept("(")) {
    const std::size_t opening = type.layout.size();
    int fields = 0;
    if (tokens_.at(")")) tokens_.expected("a type");
    parse_list(")", [&] {
      // Each field has a copy of the label, so that of a huge name is cut short.
      std::string field = label.empty() ? label : formatted("{}.{}", label.substr(0, 256), fields);
      if (tokens_.at(Token::Kind::name) && tokens_.peek().text == ":") {
        field = tokens_.advance();
        tokens_.advance();
      }
      parse_type_into(type, field);
      ++fields;
    });
    if (fields > 1) type.layout.insert(opening, 1, '(').push_back(')');
  } else {
    if (!tokens_.at(Token::Kind::name)) {
      tokens_.expected("a type", tokens_.at("[") ? "an array type is written 'f32[n]'" : "");
    }
    type.layout += '.';
    type.leaves.push_back({make(Kind::name, tokens_.advance()), {}, label});
  }
  if (tokens_.accept("[")) {
    const Span start = tokens_.previous();
    std::vector<Expr*> outer;
    if (tokens_.at("]")) tokens_.expected("a dimension", "give it a name: 'f32[n]'");
    parse_list("]", [&] { outer.push_back(parse_expression()); });
    for (TypeSyntax::Leaf& leaf : std::span(type.leaves).subspan(first_leaf)) {
      leaf.dimensions.insert(leaf.dimensions.begin(), outer.begin(), outer.end());
      if (leaf.dimensions.size() > max_axes) {
        throw SyntaxError(since(start),
                          Problem(formatted("an array has at most {} axes", max_axes)));
      }
    }
    if (tokens_.at("[")) tokens_.expected("the end of the type", "a matrix is written 'f32[m, n]'");
  }
  depth_ = depth;
}

}  // namespace vecc::frontend
