#pragma once

#include <stdexcept>

namespace vecc {

/// Every failure in vecc. `what()` is written for the person who runs the program.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Errors in .vec source. `what()` holds every diagnostic, each with its line and caret.
class CompileError : public Error {
 public:
  using Error::Error;
};

}  // namespace vecc
