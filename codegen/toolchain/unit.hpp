#pragma once

// One LLVM module, from empty to machine code.

#include <functional>
#include <memory>
#include <string>

#include "codegen/toolchain/request.hpp"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
}  // namespace llvm

namespace vecc::codegen {

class Machine;

class Unit {
 public:
  /// Gives `work` an empty unit, and returns what it makes. Whatever goes wrong inside LLVM is
  /// thrown as Error. `architecture` is 90 for sm_90, or 0 for x86-64.
  static std::string run(int architecture, const std::function<std::string(Unit&)>& work);

  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  ~Unit();

  void add_kernel(const KernelRequest& request, const Machine& machine);
  /// `passes` is in the syntax of LLVM's `opt`.
  void optimize(const char* passes);
  /// PTX, or an object file.
  std::string machine_code();
  [[nodiscard]] std::string llvm_text() const;

  [[nodiscard]] llvm::Module& module() const { return *module_; }

 private:
  explicit Unit(int architecture);

  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::TargetMachine> target_;
  std::unique_ptr<llvm::Module> module_;
};

/// Registers LLVM's targets, and makes its fatal errors throw Error.
void start_llvm();

}  // namespace vecc::codegen
