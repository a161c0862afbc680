#include "frontend/syntax/parser.hpp"

namespace vecc::frontend {

Expr* Parser::parse_block() {
  return nested([&] {
    const Span start = tokens_.expect("{");
    std::vector<Expr*> statements;
    while (!tokens_.accept("}")) {
      if (tokens_.at(Token::Kind::end) || tokens_.at("fn")) tokens_.expected("'}'");
      if (tokens_.at("const")) tokens_.expected("a statement", "inside a function, write 'let'");
      if (!tokens_.accept(";")) statements.push_back(parse_statement());
    }
    return make(Kind::block, since(start), std::move(statements));
  });
}

Expr* Parser::parse_statement() {
  const Span start = tokens_.current().text;
  if (tokens_.at("if")) return parse_conditional();
  if (tokens_.at("{")) return parse_block();
  if (tokens_.at("for")) {
    std::vector<Expr*> operands = parse_range_header();
    operands.push_back(parse_block());
    return make(Kind::for_loop, start, std::move(operands));
  }
  if (tokens_.accept("while"))
    return make(Kind::while_loop, start, {parse_condition(), parse_block()});
  Expr* statement = parse_simple_statement();
  if (tokens_.at("}")) return statement;
  if (tokens_.at("if")) {
    const Span gap = up_to(tokens_.previous(), tokens_.current().text);
    if (!gap.contains('\n')) tokens_.expected("';'", "write 'if c { a } else { b }'");
  }
  tokens_.expect(";");
  return statement->kind < Kind::let ? make(Kind::discard, statement->span, {statement})
                                     : statement;
}

Expr* Parser::parse_simple_statement() {
  const Span start = tokens_.current().text;
  if (tokens_.accept("let")) return parse_let();
  if (tokens_.accept("break")) return make(Kind::break_loop, start);
  if (tokens_.accept("return")) return make(Kind::return_value, start, {parse_expression()});
  Expr* target = parse_expression();
  const Operator op = compound_assignment();
  if (op == Operator::none && !tokens_.at("=")) return target;
  const Span sign = tokens_.advance();
  Expr* assignment = make(Kind::assign, sign, {target, parse_expression()});
  assignment->op = op;
  return assignment;
}

Expr* Parser::parse_let() {
  const bool is_mutable = tokens_.accept("mut");
  Expr* pattern = parse_pattern();
  TypeSyntax* annotation = tokens_.accept(":") ? parse_type("") : nullptr;
  if (!tokens_.accept("=")) tokens_.expected("'='", "a variable needs a first value");
  Expr* let = make(Kind::let, pattern->span, {pattern, parse_expression()});
  let->is_mutable = is_mutable;
  let->annotation = annotation;
  return let;
}

Expr* Parser::parse_pattern() {
  const Span start = tokens_.current().text;
  if (!tokens_.accept("(")) return make(Kind::name, tokens_.expect_name("a name"));
  return nested([&] {
    std::vector<Expr*> fields;
    if (tokens_.at(")")) tokens_.expected("a name");
    parse_list(")", [&] { fields.push_back(parse_pattern()); });
    return fields.size() == 1 ? fields[0] : make(Kind::tuple, since(start), std::move(fields));
  });
}

Expr* Parser::parse_conditional() {
  const Span start = tokens_.expect("if");
  std::vector<Expr*> operands{parse_condition(), parse_block()};
  if (tokens_.accept("else")) {
    operands.push_back(tokens_.at("if") ? nested([&] { return parse_conditional(); })
                                        : parse_block());
  }
  return make(Kind::conditional, start, std::move(operands));
}

Expr* Parser::parse_condition() {
  Expr* condition = parse_expression();
  if (tokens_.at("=")) tokens_.expected("'{'", "'==' compares; '=' assigns");
  return condition;
}

std::vector<Expr*> Parser::parse_range_header() {
  tokens_.expect("for");
  Expr* name = make(Kind::name, tokens_.expect_name("a name"));
  tokens_.expect("in");
  Expr* first = parse_expression();
  if (!tokens_.accept(".."))
    tokens_.expected("'..'", "'for' counts through a range: 'for i in 0..n'");
  return {name, first, parse_expression()};
}

}  // namespace vecc::frontend
