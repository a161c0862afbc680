#include "frontend/check/suggest.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "frontend/source/diagnostics.hpp"

namespace vecc::frontend {
namespace {

using Advice = std::pair<std::string_view, std::string_view>;

constexpr auto foreign_names = std::to_array<Advice>({
    {"pow", "write 'x ** y'"},
    {"len", "a dimension's name is its length: the n of 'x: f32[n]'"},
    {"continue", "there is no 'continue': put the rest of the body in an 'if'"},
    {"round", "'rint' rounds to the nearest integer, ties to even"},
    {"ln", "the natural logarithm is 'log'"},
    {"minimum", "write 'min(a, b)'"},
    {"maximum", "write 'max(a, b)'"},
    {"clip", "write 'clamp(x, low, high)'"},
    {"float", "the float types are f16, bf16, f32 and f64; for all of them, declare '<T: float>'"},
    {"int", "the integer types are i8 to i64 and u8 to u64; for all of them, declare '<T: int>'"},
    {"double", "write 'f64'"},
    {"float32", "write 'f32'"},
    {"float64", "write 'f64'"},
    {"int32", "write 'i32'"},
    {"int64", "write 'i64'"},
    {"usize", "positions and dimensions are 'i64'"},
    {"PI", "write 'pi'"},
    {"T", "declare it after the function's name: '<T: float>'"},
});

// Whether one insertion, deletion, replacement or swap turns `a` into `b`, ignoring case.
bool is_one_slip_from(std::string_view a, std::string_view b) {
  const auto same = [](char x, char y) { return (x | 0x20) == (y | 0x20); };
  while (!a.empty() && !b.empty() && same(a.front(), b.front())) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  while (!a.empty() && !b.empty() && same(a.back(), b.back())) {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  if (a.size() == 2 && b.size() == 2) return same(a[0], b[1]) && same(a[1], b[0]);
  return a.size() <= 1 && b.size() <= 1;
}

}  // namespace

std::string suggest(std::string_view name, std::span<const std::string_view> known) {
  const auto* advice = std::ranges::find(foreign_names, name, &Advice::first);
  if (advice != foreign_names.end()) return std::string(advice->second);
  std::string_view best;
  // Very short names are left out, as each is one slip from many others.
  for (const std::string_view candidate : known) {
    const bool is_near = std::max(name.size(), candidate.size()) > 2 && name.size() > 1 &&
                         candidate != name && is_one_slip_from(name, candidate);
    if (is_near && (best.empty() || candidate < best)) best = candidate;
  }
  return best.empty() ? "" : "did you mean " + quote(best) + "?";
}

}  // namespace vecc::frontend
