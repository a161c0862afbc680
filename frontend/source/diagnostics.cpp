#include "frontend/source/diagnostics.hpp"

#include <algorithm>

#include <utf8.h>
#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

constexpr std::size_t max_problems = 20;
constexpr std::size_t context_bytes = 100;

// Safe to print: valid UTF-8 with no control characters but tabs.
std::string printable(Span text) {
  std::string result = utf8::replace_invalid(text);
  std::ranges::replace_if(
      result, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; }, '?');
  return result;
}

std::string excerpt(Span line, Span span) {
  const auto start = std::min(static_cast<std::size_t>(span.data() - line.data()), line.size());
  std::size_t first = start - std::min(start, context_bytes);
  std::size_t last = std::min(line.size(), start + context_bytes);
  while (first > 0 && first < start && !starts_character(line[first])) ++first;
  while (last > start && last < line.size() && !starts_character(line[last])) --last;
  const std::string before =
      (first > 0 ? "..." : "") + printable(line.substr(first, start - first));
  const Span rest = line.substr(start, last - start);

  std::string marks;
  for (const char c : before) {
    if (starts_character(c)) marks += c == '\t' ? '\t' : ' ';
  }
  const auto width = std::ranges::count_if(rest.substr(0, span.size()), starts_character);
  marks += '^';
  marks.append(static_cast<std::size_t>(std::max<std::ptrdiff_t>(width - 1, 0)), '~');
  return formatted("  {}{}{}\n  {}", before, printable(rest), last < line.size() ? "..." : "",
                   marks);
}

}  // namespace

Problem fatal_problem(std::string message, std::string hint) {
  Problem problem(std::move(message), std::move(hint));
  problem.is_fatal = true;
  return problem;
}

void Diagnostics::report(Span span, const Problem& problem) {
  if (should_stop_) return;
  should_stop_ = problem.is_fatal;
  problems_.try_emplace(span.data(), span, problem);
  should_stop_ |= problems_.size() == max_problems;
}

void Diagnostics::throw_if_any() const {
  if (problems_.empty()) return;
  std::string text;
  for (const auto& [start, entry] : problems_) {
    const auto& [span, problem] = entry;
    text += formatted("{}{}: error: {}\n{}", text.empty() ? "" : "\n", source_.location(span),
                      problem.message, excerpt(source_.line_of(span), span));
    if (!problem.hint.empty()) text += "\n  hint: " + problem.hint;
  }
  if (problems_.size() == max_problems)
    text += formatted("\nstopped after {} errors", max_problems);
  throw CompileError(text);
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  return formatted("'{}{}'", printable(text.substr(0, longest)),
                   text.size() > longest ? "..." : "");
}

std::string count_of(std::size_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace vecc::frontend
