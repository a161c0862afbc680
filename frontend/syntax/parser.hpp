#pragma once

#include <vector>

#include "frontend/syntax/token_stream.hpp"
#include "frontend/syntax/tree.hpp"

namespace vecc::frontend {

/// Recursive descent. After a syntax error it goes on from the next item.
class Parser {
 public:
  Parser(Span text, Tree& tree) : tokens_(text), tree_(tree) {}

  void parse_file(Diagnostics& diagnostics);

 private:
  using Kind = Expr::Kind;

  // parse_items.cpp
  void parse_item(Item& item);
  void parse_function(Item& item);
  Item::TypeParameter parse_type_parameter();
  TypeSyntax* parse_type(const std::string& label);
  void parse_type_into(TypeSyntax& type, const std::string& label);
  void skip_to_next_item();

  // parse_statements.cpp
  Expr* parse_block();
  Expr* parse_statement();
  Expr* parse_simple_statement();
  Expr* parse_let();
  Expr* parse_pattern();
  Expr* parse_conditional();
  Expr* parse_condition();
  std::vector<Expr*> parse_range_header();

  // parse_expressions.cpp
  Expr* parse_expression();
  Expr* parse_operators(int lowest_precedence);
  Expr* parse_prefix(int lowest_precedence);
  Expr* parse_postfix();
  Expr* parse_primary();
  Expr* parse_element();
  [[nodiscard]] Operator compound_assignment() const;

  Expr* make(Kind kind, Span span, std::vector<Expr*> operands = {});
  [[nodiscard]] Span since(Span start) const { return join(start, tokens_.previous()); }
  void descend();

  /// Calls `parse` one level deeper.
  template <class Parse>
  auto nested(const Parse& parse) {
    const int depth = depth_;
    descend();
    auto result = parse();
    depth_ = depth;
    return result;
  }

  /// Calls `parse` for each entry of a comma-separated list, then takes `closer`.
  template <class Parse>
  void parse_list(std::string_view closer, const Parse& parse) {
    while (!tokens_.accept(closer)) {
      parse();
      if (!tokens_.at(closer) && !tokens_.accept(",")) tokens_.expected("',' or " + quote(closer));
    }
  }

  TokenStream tokens_;
  Tree& tree_;
  int depth_ = 0;
  int nodes_in_item_ = 0;
};

}  // namespace vecc::frontend
