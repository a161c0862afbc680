#include "tools/vecc/literal.hpp"

#include <string>

#include "runtime/interface/text.hpp"
#include "tools/vecc/cursor.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {
namespace {

/// Nothing if `word` is not a number, or is beyond the range of f64.
std::optional<Number> to_number(std::string_view word) {
  if (word == "true" || word == "True") return Number(true);
  if (word == "false" || word == "False") return Number(false);
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  if (const auto integer = parse_whole<std::int64_t>(word)) return Number(*integer);
  if (const auto integer = parse_whole<std::uint64_t>(word)) return Number(*integer);
  if (const auto real = parse_whole<double>(word)) return Number(*real);
  return std::nullopt;
}

class LiteralParser {
 public:
  explicit LiteralParser(std::string_view text) : cursor_(text), text_(cursor_.rest()) {}

  Argument parse() {
    const Dims shape = take_value(0);
    if (!cursor_.at_end()) fail(formatted("unexpected '{:.20}' at its end", cursor_.rest()));
    if (shape.empty()) return values_.front();
    return NumberList{shape, std::move(values_)};
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    throw UsageError(formatted("cannot read the argument '{:.60}': {}", text_, reason));
  }

  /// Reads a number or a list, and returns its shape.
  Dims take_value(int depth) {
    if (!cursor_.take('[')) {
      take_number();
      return {};
    }
    if (depth == max_rank) fail(formatted("it has more than {} axes", max_rank));
    std::int64_t length = 0;
    Dims item_shape;
    const bool closed = cursor_.take_items(']', [&] {
      const Dims shape = take_value(depth + 1);
      if (length++ > 0 && shape != item_shape) {
        fail(formatted("its items differ in shape: {} and {}", to_string(item_shape),
                       to_string(shape)));
      }
      item_shape = shape;
    });
    if (!closed) {
      fail(cursor_.at_end() ? "a ']' is missing (put a list that has spaces in quotes)"
                            : formatted("expected ',' or ']' before '{:.20}'", cursor_.rest()));
    }
    Dims shape{length};
    shape.append({item_shape.begin(), item_shape.end()});
    return shape;
  }

  void take_number() {
    const std::string_view word = cursor_.take_word();
    if (word.empty()) fail(formatted("expected a number before '{:.20}'", cursor_.rest()));
    const std::optional<Number> number = to_number(word);
    if (!number) fail(formatted("'{:.20}' is not a number within the range of f64", word));
    values_.push_back(*number);
  }

  Cursor cursor_;
  std::string_view text_;
  std::vector<Number> values_;
};

}  // namespace

bool is_literal(std::string_view text) {
  const std::string_view start = Cursor(text).rest();
  if (start.starts_with('[')) return !start.ends_with(".npy");
  const bool numeric = start.find_first_of("0123456789") != std::string_view::npos &&
                       start.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
  return numeric || to_number(start).has_value();
}

Argument parse_literal(std::string_view text) { return LiteralParser(text).parse(); }

Axes parse_axes(std::string_view text) {
  if (text == "all") return Axes::all();
  Cursor cursor(text);
  std::vector<int> axes;
  while (const auto axis = parse_whole<int>(cursor.take_word())) {
    axes.push_back(*axis);
    if (cursor.at_end()) return Axes(std::move(axes));
    if (!cursor.take(',')) break;
  }
  throw UsageError(formatted("--axis takes whole numbers such as 0 or 1,2, or 'all', not '{}'",
                             Cursor(text).rest()));
}

DType parse_type(std::string_view text) {
  if (const auto type = dtype_named(text)) return *type;
  std::string names;
  for (const DType type : all_dtypes) names += formatted(" {}", name_of(type));
  throw UsageError(formatted("unknown type '{}'; the types are{}", text, names));
}

}  // namespace vecc::cli
