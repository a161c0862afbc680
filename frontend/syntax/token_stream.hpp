#pragma once

#include <string_view>

#include "frontend/source/diagnostics.hpp"
#include "frontend/syntax/lexer.hpp"

namespace vecc::frontend {

/// A Problem that knows its place.
struct SyntaxError : Problem {
  SyntaxError(Span where, Problem problem) : Problem(std::move(problem)), span(where) {}

  Span span;
};

/// The parser's view of the tokens, and its words for one that it does not expect.
class TokenStream {
 public:
  explicit TokenStream(Span text) : lexer_(text), current_(lexer_.next()) {}

  [[nodiscard]] const Token& current() const { return current_; }
  [[nodiscard]] Span previous() const { return previous_.text; }
  [[nodiscard]] Token peek() const { return Lexer(lexer_).next(); }
  [[nodiscard]] bool at(Token::Kind kind) const { return current_.kind == kind; }
  [[nodiscard]] bool at(std::string_view symbol) const { return current_.text == symbol; }

  Span advance();
  bool accept(std::string_view symbol);
  Span expect(std::string_view symbol);
  Span expect_name(std::string_view what);

  /// Throws SyntaxError: the current token is not `what` the grammar needs.
  [[noreturn]] void expected(std::string_view what, std::string_view hint = {}) const;

 private:
  [[nodiscard]] std::string_view habit_hint() const;

  Lexer lexer_;
  Token current_;
  Token previous_;
  Span before_previous_;
};

}  // namespace vecc::frontend
