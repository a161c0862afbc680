#include <algorithm>
#include <filesystem>

#include <vecc/device.hpp>

#include "runtime/interface/text.hpp"
#include "tools/vecc/commands.hpp"
#include "tools/vecc/open_module.hpp"
#include "tools/vecc/output_file.hpp"
#include "tools/vecc/standard_streams.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {
namespace {

/// The newest known architecture that the first GPU can run.
int native_architecture() {
  const int actual = Device::cuda().properties().architecture;
  int best = 0;
  for (const int known : codegen::known_architectures()) {
    if (known <= actual) best = std::max(best, known);
  }
  if (best == 0) throw Error(formatted("this GPU, sm_{}, is too old for vecc", actual));
  return best;
}

int parse_architecture(const std::string& text) {
  if (text == "native") return native_architecture();
  std::string names;
  for (const int known : codegen::known_architectures()) {
    const std::string name = formatted("sm_{}", known);
    if (name == text || std::to_string(known) == text) return known;
    names += ", " + name;
  }
  throw UsageError(formatted("unknown architecture '{}'; choose from native{}", text, names));
}

int architecture_for(const CompileRequest& request) {
  if (!request.architecture.empty()) return parse_architecture(request.architecture);
  if (request.emit != codegen::Emit::cubin) return codegen::BuildOptions().architecture;
  throw UsageError("a cubin serves one architecture: add --arch sm_90, say, or --arch native");
}

void refuse_to_overwrite(const std::filesystem::path& output, const std::string& other) {
  if (is_same_file(output, other))
    throw UsageError(formatted("the output would overwrite {}", other));
}

void write(const std::filesystem::path& path, const std::string& contents) {
  OutputFile file(path, contents.size());
  std::ranges::copy(contents, file.bytes().begin());
  file.commit();
}

std::filesystem::path output_path(const CompileRequest& request) {
  if (!request.output.empty()) return request.output;
  std::filesystem::path name = std::filesystem::path(request.source).filename();
  switch (request.emit) {
    case codegen::Emit::cubin:
      return name.replace_extension(".cubin");
    case codegen::Emit::llvm:
      return name.replace_extension(".ll");
    case codegen::Emit::ptx:
      break;
  }
  return name.replace_extension(".ptx");
}

}  // namespace

void compile_file(const CompileRequest& request) {
  const std::filesystem::path output = output_path(request);
  refuse_to_overwrite(output, request.source);
  const codegen::BuildOptions options{architecture_for(request), request.emit, request.types};
  write(output, codegen::build(read_source(request.source), request.source, options));
}

void compile_library(const LibraryRequest& request) {
  refuse_to_overwrite(request.object, request.header);
  codegen::LibraryOptions options{request.name_space, {}, request.types};
  if (options.name_space.empty()) options.name_space = std::filesystem::path(request.header).stem();
  for (const std::string& name : request.architectures)
    options.architectures.push_back(parse_architecture(name));
  std::vector<codegen::Source> sources;
  for (const std::string& path : request.sources) {
    refuse_to_overwrite(request.header, path);
    refuse_to_overwrite(request.object, path);
    sources.push_back({read_source(path), path});
  }
  const codegen::Library library = codegen::build_library(sources, options);
  write(request.object, library.object);
  write(request.header, library.header);
}

bool check_files(const std::vector<std::string>& sources) {
  bool clean = true;
  for (const std::string& source : sources) {
    try {
      codegen::check(read_source(source), source);
    } catch (const Error& error) {
      report(error);
      clean = false;
    }
  }
  return clean;
}

}  // namespace vecc::cli
