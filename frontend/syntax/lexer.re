#include "frontend/syntax/lexer.hpp"

namespace vecc::frontend {

Token Lexer::next() {
  using enum Token::Kind;
  const char* start = cursor_;
  const char* marker = nullptr;
  const auto token = [&](Token::Kind kind) {
    const Span text(start, cursor_);
    follows_dot_ = text == ".";
    return Token{kind, text};
  };

  // The 0.1 of t.0.1 is two fields, not a number.
  if (follows_dot_) {
    while (*cursor_ >= '0' && *cursor_ <= '9') ++cursor_;
    if (cursor_ != start) return token(integer);
  }

  while (true) {
    start = cursor_;
    /*!re2c
      re2c:api:style = free-form;
      re2c:define:YYCTYPE = "unsigned char";
      re2c:define:YYCURSOR = cursor_;
      re2c:define:YYMARKER = marker;
      re2c:define:YYLIMIT = end_;
      re2c:yyfill:enable = 0;
      re2c:eof = 0;

      digits = [0-9] ("_"? [0-9])*;
      hex = "0" [xX] [0-9a-fA-F] ("_"? [0-9a-fA-F])*;
      exponent = [eE] [+-]? digits;
      fraction = digits ("." digits exponent? | exponent);
      letter = [a-zA-Z_];
      keyword = "and" | "break" | "const" | "else" | "false" | "fn" | "for" | "if" | "in"
              | "let" | "mut" | "not" | "or" | "return" | "true" | "while";
      operator = ([-+*/%&|^] | "//" | "**" | "<<" | ">>" | [<>=]) "="? | "!=" | "~";
      punctuation = [()[\]{},;:.@] | ".." | "->";
      borrowed = "&&" | "||" | "/*" | "++" | "..=" | "=>" | "::";

      $                                       { return token(end); }
      [ \t\r\n\f]+                            { continue; }
      "#" [^\r\n]*                            { continue; }
      keyword | operator | punctuation        { return token(symbol); }
      letter (letter | [0-9])*                { return token(name); }
      digits | hex                            { return token(integer); }
      fraction                                { return token(decimal); }
      (digits | fraction) (letter | [0-9])+   { return token(bad_number); }
      borrowed | [\xc0-\xff] [\x80-\xbf]*     { return token(foreign); }
      *                                       { return token(foreign); }
    */
  }
}

}  // namespace vecc::frontend
