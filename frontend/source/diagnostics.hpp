#pragma once

#include <exception>
#include <map>
#include <string>
#include <utility>

#include "frontend/source/source.hpp"

namespace vecc::frontend {

/// An error in the source. Throwing one abandons the item that is being parsed or lowered.
struct Problem : std::exception {
  explicit Problem(std::string text, std::string advice = {})
      : message(std::move(text)), hint(std::move(advice)) {}

  std::string message;
  std::string hint;
  bool is_fatal = false;  ///< Going on would be slow, or would only repeat it.
};

/// A limit of the compiler has been passed.
Problem fatal_problem(std::string message, std::string hint = {});

/// Collects a run's errors, at most one for each place.
class Diagnostics {
 public:
  explicit Diagnostics(const Source& source) : source_(source) {}

  void report(Span span, const Problem& problem);

  [[nodiscard]] bool should_stop() const { return should_stop_; }

  /// Throws CompileError with the errors in source order, if there are any.
  void throw_if_any() const;

 private:
  const Source& source_;
  std::map<const char*, std::pair<Span, Problem>> problems_;
  bool should_stop_ = false;
};

/// `text` in single quotes, shortened if it is long.
std::string quote(std::string_view text);

/// "1 argument", "2 arguments"
std::string count_of(std::size_t count, std::string_view noun);

}  // namespace vecc::frontend
