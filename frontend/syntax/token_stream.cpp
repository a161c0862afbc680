#include "frontend/syntax/token_stream.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <utf8.h>

#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

struct Habit {
  std::string_view text;
  std::string_view hint;
};

constexpr std::string_view comment_hint = "a comment starts with '#'; '//' is floor division";

// Spellings that people bring from other languages.
constexpr std::array habits{
    Habit{"//", comment_hint},
    Habit{"/*", "a comment starts with '#' and runs to the end of the line"},
    Habit{"&&", "write 'and'"},
    Habit{"||", "write 'or'"},
    Habit{"!", "write 'not'"},
    Habit{"++", "write '+= 1'"},
    Habit{"?", "write 'if c { a } else { b }' or 'where(c, a, b)'"},
    Habit{"..=", "a range leaves out its end: write 'a..b + 1'"},
    Habit{"..", "a range belongs after 'for i in'; a slice is '[x[i] for i in a..b]'"},
    Habit{"\"", "the language has no strings"},
    Habit{"'", "the language has no strings"},
    Habit{"as", "a cast is a type used as a function: 'f32(x)'"},
    Habit{"elif", "write 'else if'"},
    Habit{"def", "a function starts with 'fn'"},
    Habit{"pub", "a function is public unless its name starts with '_'"},
    Habit{"var", "a variable is declared with 'let mut'"},
    Habit{"mut", "'mut' comes straight after 'let'; to change a parameter, write 'let mut x = x;'"},
};

std::string_view hint_for(Span text) {
  const auto* habit = std::ranges::find(habits, text, &Habit::text);
  return habit == habits.end() ? std::string_view() : habit->hint;
}

Problem foreign_problem(Span text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first >= 0x80) {
    return Problem(formatted("unexpected character {} (U+{:04X})", quote(text),
                             std::uint32_t{utf8::peek_next(text.begin(), text.end())}),
                   "only comments may hold characters outside ASCII");
  }
  if (first < ' ' || first == 0x7f) return Problem(formatted("unexpected byte 0x{:02x}", first));
  return Problem("unexpected " + quote(text), std::string(hint_for(text)));
}

}  // namespace

Span TokenStream::advance() {
  before_previous_ = previous_.text;
  previous_ = std::exchange(current_, lexer_.next());
  return previous_.text;
}

bool TokenStream::accept(std::string_view symbol) {
  if (!at(symbol)) return false;
  advance();
  return true;
}

Span TokenStream::expect(std::string_view symbol) {
  if (!at(symbol)) expected(quote(symbol));
  return advance();
}

Span TokenStream::expect_name(std::string_view what) {
  if (!at(Token::Kind::name)) expected(what);
  return advance();
}

std::string_view TokenStream::habit_hint() const {
  if (before_previous_ == "//") return comment_hint;
  if (const auto hint = hint_for(current_.text); !hint.empty()) return hint;
  return previous_.kind == Token::Kind::name ? hint_for(previous_.text) : std::string_view();
}

void TokenStream::expected(std::string_view what, std::string_view hint) const {
  Span span = current_.text;
  if (at(Token::Kind::foreign)) throw SyntaxError(span, foreign_problem(span));
  if (at(Token::Kind::bad_number)) {
    throw SyntaxError(span,
                      Problem(quote(span) + " is not a number",
                              "numbers look like 12, 0xff, 1_000, 0.5 or 1e-8, with no suffix"));
  }
  if (!habit_hint().empty()) hint = habit_hint();
  const std::string found = at(Token::Kind::end) ? "the end of the file" : quote(span);
  // What is missing at the end of a line is shown there, and not at the start of the next.
  if (!previous().empty() && (what == "';'" || at(Token::Kind::end))) {
    const Span gap = up_to(previous(), span).substr(previous().size());
    if (gap.contains('\n') && hint.empty()) span = gap.substr(0, 0);
  }
  throw SyntaxError(span,
                    Problem(formatted("expected {}, found {}", what, found), std::string(hint)));
}

}  // namespace vecc::frontend
