#pragma once

#include <cstdint>

#include "frontend/source/source.hpp"

namespace vecc::frontend {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    name,
    integer,
    decimal,
    symbol,  ///< Punctuation or a keyword.
    bad_number,
    foreign,  ///< Characters that the language does not use.
  };

  Kind kind = Kind::end;
  Span text;
};

class Lexer {
 public:
  /// A NUL must follow `text`.
  explicit Lexer(Span text) : cursor_(text.data()), end_(text.data() + text.size()) {}

  Token next();

 private:
  const char* cursor_;
  const char* end_;
  bool follows_dot_ = false;
};

}  // namespace vecc::frontend
