#include "tools/vecc/command_line.hpp"

#include <filesystem>
#include <map>

#include <CLI/CLI.hpp>

#include "runtime/interface/text.hpp"
#include "tools/vecc/commands.hpp"
#include "tools/vecc/cursor.hpp"
#include "tools/vecc/limit_options.hpp"
#include "tools/vecc/literal.hpp"
#include "tools/vecc/standard_streams.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {
namespace {

constexpr const char* examples = R"(Examples:
  vecc kernels.vec                        compile to kernels.ptx
  vecc run kernels.vec add '[1,2,3]' 0.5
  vecc run kernels.vec softmax x.npy --axis 0 -o y.npy)";

std::string device_complaint(const std::string& name) {
  constexpr std::string_view numbered = "cuda:";
  const bool known = name == "auto" || name == "cpu" || name == "cuda" ||
                     (name.starts_with(numbered) &&
                      parse_whole<std::uint16_t>(name.substr(numbered.size())).has_value());
  return known ? "" : formatted("expected auto, cpu, cuda or cuda:N, not '{}'", name);
}

void add_types_option(CLI::App& app, std::vector<DType>& types) {
  app.add_option("--types", "Types for generic functions (default: f32,f64,i32,i64)")
      ->delimiter(',')
      ->take_all()
      ->each([&](const std::string& name) { types.push_back(parse_type(name)); })
      ->type_name("T,...");
}

void add_compile_options(CLI::App& app, CompileRequest& request) {
  static const std::map<std::string, codegen::Emit> formats{
      {"ptx", codegen::Emit::ptx}, {"cubin", codegen::Emit::cubin}, {"llvm", codegen::Emit::llvm}};
  app.add_option("FILE", request.source, "The .vec file to compile")->type_name("");
  app.add_option("-o,--output", request.output, "Where to write, or - for standard output")
      ->type_name("OUT");
  app.add_option("--arch", request.architecture, "sm_90 and the like, or native (default: any GPU)")
      ->type_name("ARCH");
  app.add_option("--emit", "What to write (default: ptx)")
      ->each([&](const std::string& name) {
        if (!formats.contains(name)) {
          throw CLI::ValidationError(formatted("expected ptx, cubin or llvm, not '{}'", name));
        }
        request.emit = formats.at(name);
      })
      ->type_name("ptx|cubin|llvm");
  add_types_option(app, request.types);
}

CLI::App* add_library_command(CLI::App& app, LibraryRequest& request) {
  CLI::App* command = app.add_subcommand("library", "Compile to a C++ header and an object file");
  command->add_option("FILE", request.sources, "The .vec files")->required()->type_name("");
  command->add_option("--header", request.header, "Where to write the header")
      ->required()
      ->type_name("OUT.hpp");
  command->add_option("--object", request.object, "Where to write the object file")
      ->required()
      ->type_name("OUT.o");
  command
      ->add_option("--namespace", request.name_space,
                   "For the functions (default: the header's name)")
      ->type_name("NAME");
  command->add_option("--arch", request.architectures, "The GPUs to build for (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("ARCH,...");
  add_types_option(*command, request.types);
  return command;
}

CLI::App* add_call_command(CLI::App& app, const char* name, const char* summary,
                           CallRequest& request) {
  CLI::App* command = app.add_subcommand(name, summary);
  command->add_option("FILE", request.module, "A .vec file, or the .ptx compiled from one")
      ->required()
      ->type_name("");
  command->add_option("FUNCTION", request.function, "The function to call")
      ->required()
      ->type_name("");
  command->add_option("ARG", request.arguments, "A .npy file, a number, or a list: [[1,2],[3,4]]")
      ->type_name("");
  command->add_option("-o,--output", request.outputs, "Where run saves a result; once for each")
      ->allow_extra_args(false)
      ->type_name("OUT.npy");
  command->add_option("--device", request.device, "Where to compute (default: a GPU, else the CPU)")
      ->check(device_complaint)
      ->type_name("auto|cpu|cuda[:N]");
  command->add_option("--axis", "The axes that form the core dimension (default: the last)")
      ->each([&](const std::string& text) { request.axis = parse_axes(text); })
      ->type_name("A[,B]|all");
  command->add_flag("--keepdims", request.keepdims, "Keep length 1 on the reduced axes");
  command->add_option("--offsets", "Cut the first dimension into ragged rows at these positions")
      ->each([&](const std::string& word) { request.offsets = word; })
      ->type_name("FILE.npy|[0,2,5]");
  add_limit_options(*command, request.limits);
  return command;
}

/// The words as CLI11 wants them, last first. It would split "[1,2]" and take "-inf" for an
/// option; a space before such a word prevents both.
std::vector<std::string> shielded(const std::vector<std::string>& words) {
  std::vector<std::string> reversed;
  for (std::size_t i = words.size(); i-- > 0;) {
    const bool names_output = i > 0 && (words[i - 1] == "-o" || words[i - 1] == "--output");
    const bool at_risk = words[i].starts_with('[') || words[i].starts_with('-');
    reversed.push_back(at_risk && !names_output && is_literal(words[i]) ? ' ' + words[i]
                                                                        : words[i]);
  }
  return reversed;
}

/// A misspelt command would otherwise be taken for a file to compile.
void reject_unknown_command(const std::string& word) {
  std::error_code unreadable;
  if (word.empty() || word.find_first_of("./") != std::string::npos) return;
  if (std::filesystem::exists(word, unreadable)) return;
  throw UsageError(formatted(
      "'{}' is neither a file nor a command (run, explain, bench, check, library or devices)",
      word));
}

}  // namespace

bool execute(const std::vector<std::string>& words) {
  CompileRequest compile;
  LibraryRequest library;
  CallRequest call;
  std::vector<std::string> checked;
  bool as_json = false;

  CLI::App app("Compiles .vec files to PTX, and runs their functions on a GPU or the CPU.", "vecc");
  app.set_version_flag("--version", "vecc " VECC_VERSION);
  app.require_subcommand(0, 1);
  add_compile_options(app, compile);
  const CLI::App* run = add_call_command(app, "run", "Call a function", call);
  CLI::App* explain = add_call_command(app, "explain", "Show how a call would run, and why", call);
  explain->add_flag("--json", as_json, "Write JSON");
  const CLI::App* bench = add_call_command(app, "bench", "Time a call", call);
  CLI::App* check = app.add_subcommand("check", "Report the errors in .vec files");
  check->add_option("FILE", checked, "The files to check")->required()->type_name("");
  const CLI::App* makes_library = add_library_command(app, library);
  const CLI::App* devices = app.add_subcommand("devices", "List the GPUs and the CPU");
  app.footer(examples);

  try {
    app.parse(shielded(words));
  } catch (const CLI::CallForVersion& version) {
    print(formatted("{}\n", version.what()));
    return true;
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return true;
  } catch (const CLI::ParseError& error) {
    reject_unknown_command(compile.source);
    throw UsageError(formatted("{}\nTry 'vecc --help'.", error.what()));
  }

  if (app.get_subcommands().empty()) {
    if (compile.source.empty()) throw UsageError("expected a file or a command\n" + app.help());
    reject_unknown_command(compile.source);
    compile_file(compile);
    return true;
  }
  if (!app.parse_order().empty()) {
    throw UsageError(formatted("the command '{}' must come first, before {}",
                               app.get_subcommands().front()->get_name(),
                               app.parse_order().front()->get_name()));
  }
  if (*check) return check_files(checked);
  if (*makes_library) compile_library(library);
  if (*run) run_call(call);
  if (*explain) explain_call(call, as_json);
  if (*bench) bench_call(call);
  if (*devices) list_devices();
  return true;
}

}  // namespace vecc::cli
