#include <algorithm>
#include <array>

#include "frontend/syntax/parser.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

struct Infix {
  std::string_view spelling;
  Operator op;
  int precedence;
};

constexpr int not_precedence = 3;
constexpr int comparison_precedence = 4;
constexpr int sign_precedence = 11;

constexpr std::array infixes{
    Infix{"or", Operator::logical_or, 1},
    Infix{"and", Operator::logical_and, 2},
    Infix{"==", Operator::equal, comparison_precedence},
    Infix{"!=", Operator::not_equal, comparison_precedence},
    Infix{"<", Operator::less, comparison_precedence},
    Infix{"<=", Operator::less_equal, comparison_precedence},
    Infix{">", Operator::greater, comparison_precedence},
    Infix{">=", Operator::greater_equal, comparison_precedence},
    Infix{"|", Operator::bit_or, 5},
    Infix{"^", Operator::bit_xor, 6},
    Infix{"&", Operator::bit_and, 7},
    Infix{"<<", Operator::shift_left, 8},
    Infix{">>", Operator::shift_right, 8},
    Infix{"+", Operator::add, 9},
    Infix{"-", Operator::subtract, 9},
    Infix{"*", Operator::multiply, 10},
    Infix{"/", Operator::divide, 10},
    Infix{"//", Operator::floor_divide, 10},
    Infix{"%", Operator::modulo, 10},
    Infix{"**", Operator::power, 12},
};

const Infix* find_infix(Span text) {
  const auto* infix = std::ranges::find(infixes, text, &Infix::spelling);
  return infix == infixes.end() ? nullptr : infix;
}

}  // namespace

Expr* Parser::make(Kind kind, Span span, std::vector<Expr*> operands) {
  // No operation takes this many nodes, so the rest of a huge item need not be read.
  if (++nodes_in_item_ > 10 * max_operations) {
    throw SyntaxError(span, fatal_problem(formatted("over {} operations", max_operations)));
  }
  return &tree_.expressions.emplace_back(Expr{kind, span, std::move(operands)});
}

void Parser::descend() {
  // The item's own body is not a level of nesting.
  if (depth_++ > max_nesting) {
    throw SyntaxError(tokens_.current().text,
                      Problem(formatted("nesting is over {} deep", max_nesting)));
  }
}

Operator Parser::compound_assignment() const {
  const Span text = tokens_.current().text;
  const Infix* infix = text.ends_with('=') ? find_infix(text.substr(0, text.size() - 1)) : nullptr;
  return infix != nullptr && infix->precedence > comparison_precedence ? infix->op : Operator::none;
}

Expr* Parser::parse_expression() {
  return nested([&] { return parse_operators(0); });
}

// Each link's right operand has taken all that binds tighter, so a chain evaluates left to right.
Expr* Parser::parse_operators(int lowest_precedence) {
  const Span start = tokens_.current().text;
  std::vector<Expr*> chain{parse_prefix(lowest_precedence)};
  while (const Infix* infix = find_infix(tokens_.current().text)) {
    if (infix->precedence < lowest_precedence) break;
    if (is_comparison(infix->op) && chain.size() > 1 && is_comparison(chain.back()->op)) {
      throw SyntaxError(tokens_.current().text,
                        Problem("comparisons cannot be chained", "write 'a < b and b < c'"));
    }
    const Span sign = tokens_.advance();
    Expr* right = infix->op == Operator::power
                      ? nested([&] { return parse_operators(sign_precedence); })
                      : parse_operators(infix->precedence + 1);
    chain.push_back(make(Kind::link, sign, {right}));
    chain.back()->op = infix->op;
  }
  return chain.size() == 1 ? chain[0] : make(Kind::chain, since(start), std::move(chain));
}

Expr* Parser::parse_prefix(int lowest_precedence) {
  const bool is_not = tokens_.at("not") && lowest_precedence <= not_precedence;
  if (!is_not && !tokens_.at("-") && !tokens_.at("~")) return parse_postfix();
  const Span sign = tokens_.advance();
  Expr* operand =
      nested([&] { return parse_operators(is_not ? not_precedence : sign_precedence); });
  Expr* unary = make(Kind::unary, since(sign), {operand});
  unary->op = sign == "-" ? Operator::negate : Operator::bit_not;
  if (is_not) unary->op = Operator::logical_not;
  return unary;
}

Expr* Parser::parse_postfix() {
  const Span start = tokens_.current().text;
  const int depth = depth_;
  Expr* value = parse_primary();
  while (true) {
    std::vector<Expr*> operands{value};
    if (value->kind == Kind::name && tokens_.accept("(")) {
      parse_list(")", [&] { operands.push_back(parse_element()); });
      value = make(Kind::call, since(start), std::move(operands));
      continue;
    }
    if (tokens_.accept("[")) {
      if (tokens_.at("]")) tokens_.expected("an index");
      parse_list("]", [&] { operands.push_back(parse_expression()); });
      value = make(Kind::index, since(start), std::move(operands));
    } else if (tokens_.accept(".")) {
      if (!tokens_.at(Token::Kind::integer)) {
        tokens_.expected("a field's number",
                         value->kind == Kind::integer
                             ? "a decimal point needs a digit after it: '1.0'"
                             : "there are no methods or named fields: write 'sum(x)' or 't.0'");
      }
      value = make(Kind::field, tokens_.advance(), std::move(operands));
    } else {
      depth_ = depth;
      return value;
    }
    descend();
  }
}

Expr* Parser::parse_primary() {
  const Span start = tokens_.current().text;
  if (tokens_.at(Token::Kind::name)) return make(Kind::name, tokens_.advance());
  if (tokens_.at(Token::Kind::integer)) return make(Kind::integer, tokens_.advance());
  if (tokens_.at(Token::Kind::decimal)) return make(Kind::decimal, tokens_.advance());
  if (tokens_.at("true") || tokens_.at("false")) return make(Kind::boolean, tokens_.advance());
  if (tokens_.at("if")) return parse_conditional();
  if (tokens_.at("{")) return parse_block();
  if (tokens_.at("for") || tokens_.at("while")) return parse_statement();
  if (!tokens_.accept("(") && !tokens_.accept("[")) {
    tokens_.expected("an expression",
                     tokens_.at(".") ? "a decimal point needs a digit before it: '0.5'" : "");
  }
  const bool is_list = start == "[";
  const std::string_view closer = is_list ? "]" : ")";
  if (tokens_.at(closer)) tokens_.expected("an expression");
  std::vector<Expr*> elements;
  parse_list(closer, [&] { elements.push_back(is_list ? parse_element() : parse_expression()); });
  const bool is_bare =
      elements[0]->kind == Kind::comprehension && !elements[0]->span.starts_with('[');
  if (elements.size() == 1 && !is_list) return elements[0];
  if (elements.size() == 1 && is_bare) {
    elements[0]->span = since(start);
    return elements[0];
  }
  return make(is_list ? Kind::list : Kind::tuple, since(start), std::move(elements));
}

// An expression, or a comprehension that borrows the brackets around it.
Expr* Parser::parse_element() {
  const bool is_first = tokens_.previous() != ",";
  Expr* element = parse_expression();
  if (!tokens_.at("for")) return element;
  const Span keyword = tokens_.current().text;
  std::vector<Expr*> operands = parse_range_header();
  if (tokens_.at("if"))
    tokens_.expected("a closing bracket", "there are no filters: use 'where(c, x, 0)'");
  if (tokens_.at("for"))
    tokens_.expected("a closing bracket", "nest them: '[[x for j in 0..n] for i in 0..m]'");
  if (!is_first || tokens_.at(",")) {
    throw SyntaxError(keyword,
                      Problem("a comprehension beside other values needs its own '[' and ']'"));
  }
  operands.push_back(element);
  return make(Kind::comprehension, keyword, std::move(operands));
}

}  // namespace vecc::frontend
