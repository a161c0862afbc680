#include "frontend/source/source.hpp"

#include <algorithm>

#include "runtime/interface/text.hpp"

namespace vecc::frontend {

Source::Source(std::string text, std::string name)
    : text_(std::move(text)), name_(std::move(name)) {
  if (text_.starts_with("\xef\xbb\xbf")) text_.erase(0, 3);
  for (std::size_t i = 0; i < std::min(text_.size(), max_source_bytes); ++i) {
    const bool is_lone_return = text_[i] == '\r' && text_[i + 1] != '\n';
    if (text_[i] == '\n' || is_lone_return) line_starts_.push_back(i + 1);
    is_ascii_ &= (text_[i] & 0x80) == 0;
  }
}

std::size_t Source::line_index(Span span) const {
  const auto offset = static_cast<std::size_t>(span.data() - text_.data());
  return static_cast<std::size_t>(std::ranges::upper_bound(line_starts_, offset) -
                                  line_starts_.begin()) -
         1;
}

Span Source::line(std::size_t index) const {
  const std::size_t end = index + 1 < line_starts_.size() ? line_starts_[index + 1] : text_.size();
  Span result = text().substr(line_starts_[index], end - line_starts_[index]);
  while (result.ends_with('\n') || result.ends_with('\r')) result.remove_suffix(1);
  return result;
}

Span Source::line_of(Span span) const { return line(line_index(span)); }

std::string Source::location(Span span) const {
  const Span before = up_to(line_of(span), span);
  // Only the start of a very long line is searched for characters of several bytes.
  const Span searched = before.substr(0, is_ascii_ ? 0 : 4096);
  const auto characters =
      static_cast<std::size_t>(std::ranges::count_if(searched, starts_character));
  return formatted("{}:{}:{}", name_, line_index(span) + 1,
                   before.size() - searched.size() + characters + 1);
}

std::string Source::comment_above(Span span) const {
  const auto trimmed = [](Span text) {
    return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  };
  if (up_to(line_of(span), span).find_last_not_of(" \t") != Span::npos) return {};
  const std::size_t end = line_index(span);
  std::size_t first = end;
  while (first > 0 && trimmed(line(first - 1)).starts_with('#')) --first;
  std::string comment;
  for (std::size_t index = first; index < end; ++index) {
    const Span words = trimmed(line(index)).substr(1);
    if (index > first) comment += '\n';
    comment += words.substr(words.starts_with(' ') ? 1 : 0);
  }
  return comment;
}

}  // namespace vecc::frontend
