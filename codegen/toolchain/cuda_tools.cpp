#include "codegen/toolchain/cuda_tools.hpp"

#include <cstdlib>
#include <vector>

#include <dlfcn.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>
#include <vecc/error.hpp>

#include "runtime/interface/read_file.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::codegen {
namespace {

/// Under a toolkit that the environment names, where the build found it, or in the usual place.
std::optional<std::string> find_in_toolkit(const char* relative, const char* at_build_time) {
  std::vector<std::string> candidates;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable))
      candidates.push_back(formatted("{}/{}", root, relative));
  }
  // A wheel has this library in vecc/lib, beside NVIDIA's packages.
  if (Dl_info library; dladdr(reinterpret_cast<void*>(&libdevice_path), &library) != 0) {
    candidates.push_back(formatted("{}/../../nvidia/cu13/{}",
                                   llvm::sys::path::parent_path(library.dli_fname).str(),
                                   relative));
  }
  candidates.emplace_back(at_build_time);
  candidates.push_back(formatted("/usr/local/cuda/{}", relative));
  for (std::string& path : candidates) {
    if (llvm::sys::fs::is_regular_file(path)) return std::move(path);
  }
  return std::nullopt;
}

class TemporaryFile {
 public:
  TemporaryFile(const char* suffix, const std::string& contents) {
    int descriptor = -1;
    std::error_code error = llvm::sys::fs::createTemporaryFile("vecc", suffix, descriptor, path_);
    if (!error) {
      remover_.setFile(path_);
      llvm::raw_fd_ostream stream(descriptor, true);
      (stream << contents).flush();
      error = stream.error();
      stream.clear_error();
    }
    if (error)
      throw Error(formatted("cannot write a temporary file for ptxas: {}", error.message()));
  }

  [[nodiscard]] llvm::StringRef path() const { return path_; }
  [[nodiscard]] std::string read() const {
    return detail::read_file(path().str(), std::size_t{1} << 30);
  }

 private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

std::optional<std::string> find_libdevice() {
  return find_in_toolkit("nvvm/libdevice/libdevice.10.bc", VECC_LIBDEVICE);
}

/// What ptxas prints. Throws Error with that if it fails.
std::string run_ptxas(std::vector<llvm::StringRef> arguments) {
  const std::optional<std::string> ptxas = ptxas_path();
  if (!ptxas)
    throw Error("a cubin needs ptxas, and it was not found. Set CUDA_HOME to a CUDA toolkit");
  arguments.insert(arguments.begin(), *ptxas);
  const TemporaryFile log("log", "");
  std::string failure;
  if (llvm::sys::ExecuteAndWait(*ptxas, arguments, std::nullopt,
                                {{llvm::StringRef(), log.path(), log.path()}}, 0, 0,
                                &failure) != 0) {
    throw Error(formatted("{} made no cubin: {}{}", *ptxas, failure, log.read()));
  }
  return log.read();
}

}  // namespace

std::string libdevice_identity() {
  const std::optional<std::string> path = find_libdevice();
  llvm::sys::fs::file_status status;
  if (!path || llvm::sys::fs::status(*path, status)) return "";
  return formatted("{} {} {}", *path, status.getSize(),
                   status.getLastModificationTime().time_since_epoch().count());
}

std::string libdevice_path() {
  if (auto path = find_libdevice()) return *path;
  throw Error(
      "GPU math functions need NVIDIA's libdevice, and it was not found. Set CUDA_HOME to a folder "
      "that holds nvvm/libdevice/libdevice.10.bc: a CUDA toolkit, or the nvidia-nvvm package");
}

std::optional<std::string> ptxas_path() { return find_in_toolkit("bin/ptxas", VECC_PTXAS); }

std::vector<int> assemblable(std::vector<int> architectures) {
  const std::string help = ptxas_path() ? run_ptxas({"--help"}) : "";
  std::erase_if(architectures,
                [&](int number) { return !help.contains(formatted("'sm_{}'", number)); });
  return architectures;
}

std::string assemble(const std::string& ptx, int architecture) {
  const TemporaryFile source("ptx", ptx);
  const TemporaryFile cubin("cubin", "");
  run_ptxas({formatted("-arch=sm_{}", architecture), source.path(), "-o", cubin.path()});
  return cubin.read();
}

}  // namespace vecc::codegen
