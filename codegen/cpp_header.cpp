#include "codegen/cpp_header.hpp"

#include <algorithm>
#include <set>

#include <llvm/ADT/StringExtras.h>
#include <vecc/type_rule.hpp>

#include "runtime/interface/text.hpp"

namespace vecc::codegen {
namespace {

using detail::Prototype;
using Names = std::vector<std::string>;

/// Keywords, and the lower-case names that the compiler or the C library makes macros of.
constexpr std::string_view reserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
    "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue contract_assert decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto if inline int "
    "long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "public register reinterpret_cast requires return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try typedef typeid typename "
    "typeof union unsigned using virtual void volatile wchar_t while xor xor_eq alloca assert "
    "defined errno linux offsetof setjmp unix va_arg va_copy va_end va_start EOF NULL ";

bool is_reserved(const std::string& name) { return reserved.contains(" " + name + " "); }

/// Gives out the C++ names of one scope. What is reserved or taken gets underscores after it.
class Scope {
 public:
  /// `own` are the names that will be asked for, which others must not take first.
  explicit Scope(const Names& own = {}) : own_(own.begin(), own.end()) {}

  std::string take(const std::string& wanted) {
    const bool is_the_compilers =
        wanted.size() > 1 && wanted[0] == '_' && (wanted[1] == '_' || llvm::isUpper(wanted[1]));
    std::string name = is_the_compilers ? "v" + wanted : wanted;
    while (is_reserved(name) || (name != wanted && own_.contains(name)) ||
           !taken_.insert(name).second)
      name += '_';
    return name;
  }
  [[nodiscard]] const std::set<std::string>& taken() const { return taken_; }

 private:
  std::set<std::string> own_;
  std::set<std::string> taken_;
};

/// Text that stays inside a comment or a string literal.
std::string harmless(std::string text, bool keeps_utf8) {
  const auto is_special = [&](unsigned char c) {
    return c < ' ' || c == '\\' || c == 127 || (!keeps_utf8 && (c > 127 || c == '"'));
  };
  std::ranges::replace_if(text, is_special, ' ');
  // A trigraph for a backslash would join the next line.
  while (text.contains("??")) text.insert(text.find("??") + 1, " ");
  return text;
}

std::string dtype_literal(DType type) {
  return formatted("::vecc::DType::{}", type == DType::boolean ? "boolean" : name_of(type));
}

class HeaderWriter {
 public:
  HeaderWriter(const detail::Manifest& manifest, const std::string& symbol)
      : manifest_(manifest), symbol_(symbol) {
    Names names;
    for (const Prototype& prototype : manifest.prototypes) names.push_back(prototype.name);
    functions_ = Scope(names);
    for (std::string& name : names) name = functions_.take(name);
    for (std::size_t i = 0; i < names.size(); ++i) add_function(manifest.prototypes[i], names[i]);
    spelled.insert(functions_.taken().begin(), functions_.taken().end());
  }

  std::string text;
  std::set<std::string> spelled;  ///< Users' names that the text holds.

 private:
  template <class... Arguments>
  void line(std::format_string<const Arguments&...> format, const Arguments&... arguments) {
    text += formatted(format, arguments...) + '\n';
  }

  /// A constant expression for the slot's type.
  static std::string type_of(const Prototype::Slot& slot) {
    return slot.type_parameter < 0 ? dtype_literal(slot.type)
                                   : formatted("Choice{}::type", slot.type_parameter);
  }

  /// Declares a struct of the function's results, if they all have names, and returns its name.
  std::string add_result_struct(const Prototype& prototype) {
    Names fields;
    for (const Prototype::Slot& output : prototype.outputs) fields.push_back(output.name);
    const auto is_identifier = [](const std::string& name) {
      return !name.empty() &&
             std::ranges::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
    };
    if (fields.size() < 2 || !std::ranges::all_of(fields, is_identifier)) return "";
    const std::string name = functions_.take(prototype.name + "_result");
    Scope scope(fields);
    scope.take(name);
    for (std::string& field : fields) field = scope.take(field);
    Names parameters;
    for (std::size_t i = 0; i < prototype.type_parameters.size(); ++i)
      parameters.push_back(scope.take(formatted("T{}", i)));

    line("/// The results of `{}`.", prototype.name);
    if (!parameters.empty()) line("template <class {}>", joined(parameters, ", class "));
    line("struct {} {{", name);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Prototype::Slot& output = prototype.outputs[i];
      line("  ::vecc::Array<{}> {};",
           output.type_parameter < 0 ? element(dtype_literal(output.type))
                                     : parameters[output.type_parameter],
           fields[i]);
    }
    line("}};\n");
    spelled.insert(scope.taken().begin(), scope.taken().end());
    return name;
  }

  static std::string element(const std::string& type) {
    return formatted("::vecc::detail::ElementOf<{}>", type);
  }

  void add_type_choice(const Prototype& prototype, int index, const Names& argument_types) {
    const Prototype::TypeParameter& parameter = prototype.type_parameters[index];
    std::string arguments;
    for (std::size_t i = 0; i < prototype.inputs.size(); ++i) {
      if (prototype.inputs[i].type_parameter == index) arguments += ", " + argument_types[i];
    }
    std::vector<DType> built;
    for (const auto& instance : manifest_.instances) {
      if (instance.signature.name == prototype.name)
        built.push_back(instance.signature.types[index]);
    }
    const detail::TypeSet allowed = detail::type_set(parameter.allowed);
    line("  using Choice{} = ::vecc::detail::TypeChoice<{:#x}, {:#x}{}>;", index, allowed,
         detail::type_set(built), arguments);
    line("  static_assert(Choice{}::is_built,", index);
    line("                \"{}: {} is built for {}{}\");", prototype.name, parameter.name,
         detail::listed(detail::type_set(built)),
         detail::type_set(built) == allowed
             ? ""
             : "; for others that it allows, add them to TYPES in vecc_add_library");
  }

  void add_argument_check(const Prototype& prototype, const Prototype::Slot& input,
                          const std::string& argument_type) {
    const bool generic = input.type_parameter >= 0;
    line("  static_assert(::vecc::detail::fits<{}>({}{}),", argument_type, input.rank,
         generic ? "" : ", " + type_of(input));
    line("                \"{}: '{}' takes {}an array {}\");", prototype.name,
         harmless(input.name, false), input.rank == 0 ? "a number, or " : "",
         generic ? "with a static element type"
                 : formatted("whose elements {} holds without loss", name_of(input.type)));
  }

  void add_function(const Prototype& prototype, const std::string& name) {
    const std::string result_struct = add_result_struct(prototype);
    for (const llvm::StringRef comment :
         llvm::split(llvm::StringRef(prototype.documentation).trim(), '\n')) {
      if (!prototype.documentation.empty()) line("/// {}", harmless(comment.trim().str(), true));
    }
    line("/// `{}`", harmless(prototype.declaration, true));

    // Numbered, and not the user's own names, which might be macros or hide something.
    Names types;
    std::string parameters;
    std::string passed;
    for (std::size_t i = 0; i < prototype.inputs.size(); ++i) {
      types.push_back(formatted("Argument{}", i));
      if (types.back() == name) types.back() += '_';
      parameters += formatted("{}&& argument{}, ", types.back(), i);
      passed += formatted(", argument{}", i);
    }
    line("{}",
         types.empty() ? "inline" : formatted("template <class {}>", joined(types, ", class ")));
    line("auto {}({}const ::vecc::Options& options = {{}}) {{", name, parameters);

    Names chosen;
    for (int i = 0; i < std::ssize(prototype.type_parameters); ++i) {
      add_type_choice(prototype, i, types);
      chosen.push_back(element(formatted("Choice{}::type", i)));
    }
    for (std::size_t i = 0; i < prototype.inputs.size(); ++i) {
      add_argument_check(prototype, prototype.inputs[i], types[i]);
    }

    Names elements;
    for (const Prototype::Slot& output : prototype.outputs)
      elements.push_back(element(type_of(output)));
    std::string result = formatted("::vecc::Array<{}>", joined(elements, ">, ::vecc::Array<"));
    if (!result_struct.empty()) {
      result =
          chosen.empty() ? result_struct : formatted("{}<{}>", result_struct, joined(chosen, ", "));
    } else if (elements.size() > 1) {
      result = formatted("::std::tuple<{}>", result);
    }
    line("  static const auto& function = ::vecc::detail::library_function(::{}, \"{}\");", symbol_,
         prototype.name);
    line("  return ::vecc::detail::call<{},\n      {}>(function, options{});\n}}\n", result,
         joined(elements, ", "), passed);
  }

  const detail::Manifest& manifest_;
  const std::string& symbol_;
  Scope functions_;
};

}  // namespace

std::string cpp_namespace(const std::string& name) {
  Names parts;
  for (const llvm::StringRef part : llvm::split(name, "::")) {
    std::string text = part.str();
    std::ranges::replace_if(text, [](char c) { return !llvm::isAlnum(c); }, '_');
    if (text.empty() || llvm::isDigit(text[0])) text.insert(0, "lib");
    const bool clashes = parts.empty() && (text == "std" || text == "vecc" || text == "main");
    parts.push_back(Scope().take(clashes ? text + '_' : text));
  }
  return joined(parts, "::");
}

std::string write_cpp_header(const detail::Manifest& manifest, const std::string& name_space,
                             const std::string& symbol) {
  const HeaderWriter writer(manifest, symbol);
  std::string hide_macros;
  std::string restore_macros;
  for (const std::string& name : writer.spelled) {
    hide_macros += formatted("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    restore_macros += formatted("#pragma pop_macro(\"{}\")\n", name);
  }
  // The inline namespace keeps the linker from merging two libraries' functions of one name.
  return formatted(R"(// Generated by vecc. Edit the .vec source instead.
#pragma once

#include <vecc/generated.hpp>

// {5}BEGIN
extern "C" const ::vecc::detail::EmbeddedLibrary {0};

{1}
namespace {2} {{
inline namespace v{6} {{

{3}}}
}}

{4}// {5}END
)",
                   symbol, hide_macros, name_space, writer.text, restore_macros, "NOLINT",
                   symbol.substr(symbol.size() - 8));
}

}  // namespace vecc::codegen
