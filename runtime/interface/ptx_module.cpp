#include "runtime/interface/ptx_module.hpp"

#include <vecc/error.hpp>

#include "runtime/interface/checksum.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

constexpr std::string_view format_label = "// vecc module, format ";
constexpr std::string_view checksum_label = "// checksum ";
constexpr std::string_view manifest_label = "// manifest ";

/// Removes a line that starts with `label` from `text`, and returns the rest of that line.
std::string_view take_line(std::string_view& text, std::string_view label) {
  const std::size_t end = text.find('\n');
  if (!text.starts_with(label) || end == std::string_view::npos) {
    throw Error("it is damaged or cut short; compile it again");
  }
  const std::string_view line = text.substr(label.size(), end - label.size());
  text.remove_prefix(end + 1);
  return line;
}

std::string_view without_final_blanks(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

}  // namespace

std::string write_ptx_module(const PtxModule& module) {
  const std::string body = formatted("{}{}{}\n{}", module.header, manifest_label,
                                     to_json(module.manifest), module.fragments);
  return formatted("{}{}\n{}{}\n{}", format_label, module_format, checksum_label,
                   checksum(without_final_blanks(body)), body);
}

PtxModule read_ptx_module(std::string text) {
  // Editors and version control change line ends, byte order marks and the final newline.
  std::erase(text, '\r');
  text += '\n';
  std::string_view rest = text;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);

  if (!rest.starts_with(format_label)) throw Error("it is not a module that vecc wrote");
  const std::string_view format = take_line(rest, format_label);
  if (format != std::to_string(module_format)) {
    throw Error(formatted(
        "it has module format {:.20}, and this vecc reads format {}; upgrade vecc, or compile the "
        "source again with this one",
        format, module_format));
  }
  const std::string_view expected = take_line(rest, checksum_label);
  if (expected != checksum(without_final_blanks(rest))) {
    throw Error("it is damaged or was edited, since its checksum is wrong; compile it again");
  }

  PtxModule module;
  module.header = rest.substr(0, rest.find(manifest_label));
  rest.remove_prefix(module.header.size());
  module.manifest = parse_manifest(take_line(rest, manifest_label));
  module.fragments = rest;
  return module;
}

}  // namespace vecc::detail
