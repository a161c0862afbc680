#include "codegen/machines/nvptx.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "runtime/interface/kernel_source.hpp"

namespace vecc::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;

constexpr unsigned shared_address_space = 3;
constexpr int first_memory_model_architecture = 70;
constexpr int first_async_copy_architecture = 80;

Value call(Builder& b, intrinsic::ID id, llvm::ArrayRef<llvm::Value*> operands = {}) {
  return b.wrap(b.CreateIntrinsic(id, {}, operands));
}

}  // namespace

Value Nvptx::begin_kernel(Builder& b, const std::string& entry, int words) const {
  auto* function =
      llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), b.getPtrTy(), false),
                             llvm::Function::ExternalLinkage, entry, b.module);
  function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  function->setConvergent();
  function->setDoesNotThrow();
  llvm::AttrBuilder parameters(b.getContext());
  parameters.addByValAttr(llvm::ArrayType::get(b.getInt64Ty(), words)).addAlignmentAttr(8);
  function->addParamAttrs(0, parameters);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "entry", function));
  if (architecture_ >= detail::dependent_launch_architecture) {
    call(b, intrinsic::nvvm_griddepcontrol_launch_dependents);
  }
  return b.wrap(function->getArg(0));
}

// No load from global memory is marked invariant, so none can be moved above this.
void Nvptx::await_predecessor(Builder& b) const {
  if (architecture_ >= detail::dependent_launch_architecture)
    call(b, intrinsic::nvvm_griddepcontrol_wait);
}

Machine::Range Nvptx::share_of_tiles(Builder& b, Value first, Value end) const {
  return {first + call(b, intrinsic::nvvm_read_ptx_sreg_ctaid_x), end,
          call(b, intrinsic::nvvm_read_ptx_sreg_nctaid_x)};
}

Value Nvptx::thread(Builder& b) const { return call(b, intrinsic::nvvm_read_ptx_sreg_tid_x); }

Value Nvptx::block_threads(Builder& b) const {
  return call(b, intrinsic::nvvm_read_ptx_sreg_ntid_x);
}

Value Nvptx::shared_memory(Builder& b) const {
  // Named after the kernel, so that the kernels of a module can be joined as text.
  const std::string name = b.GetInsertBlock()->getParent()->getName().str() + "_shared";
  llvm::Type* type = llvm::ArrayType::get(b.getInt8Ty(), 0);
  return b.wrap(b.module.getOrInsertGlobal(name, type, [&] {
    auto* memory = new llvm::GlobalVariable(
        b.module, type, false, llvm::GlobalValue::ExternalLinkage, nullptr, name, nullptr,
        llvm::GlobalValue::NotThreadLocal, shared_address_space);
    memory->setAlignment(llvm::Align(16));
    return memory;
  }));
}

Value Nvptx::barrier(Builder& b, Value flag) const {
  if (!flag.known())
    return call(b, intrinsic::nvvm_barrier_cta_red_or_aligned_all, {b.i32(0), flag});
  call(b, intrinsic::nvvm_barrier_cta_sync_aligned_all, {b.i32(0)});
  return flag;
}

void Nvptx::cluster_arrive(Builder& b) const { call(b, intrinsic::nvvm_barrier_cluster_arrive); }

void Nvptx::cluster_wait(Builder& b) const { call(b, intrinsic::nvvm_barrier_cluster_wait); }

Value Nvptx::in_cluster_block(Builder& b, Value shared, Value block) const {
  return call(b, intrinsic::nvvm_mapa_shared_cluster, {shared, block});
}

void Nvptx::copy_to_shared(Builder& b, Value to, Value from, int bytes) const {
  if (architecture_ < first_async_copy_architecture) return copy_chunk(b, to, from, bytes);
  const intrinsic::ID short_copy = bytes == 4 ? intrinsic::nvvm_cp_async_ca_shared_global_4
                                              : intrinsic::nvvm_cp_async_ca_shared_global_8;
  call(b, bytes == 16 ? intrinsic::nvvm_cp_async_cg_shared_global_16 : short_copy, {to, from});
}

// Every GPU has the instruction, but LLVM's intrinsic asks for sm_90.
void Nvptx::prefetch(Builder& b, Value address) const {
  auto* type = llvm::FunctionType::get(b.getVoidTy(), address.type(), false);
  b.CreateCall(llvm::InlineAsm::get(type, "prefetch.global.L2 [$0];", "l", true), {address});
}

void Nvptx::finish_copies(Builder& b) const {
  if (architecture_ >= first_async_copy_architecture) call(b, intrinsic::nvvm_cp_async_wait_all);
}

Value Nvptx::shuffle_xor(Builder& b, Value word, Value mask) const {
  return call(b, intrinsic::nvvm_shfl_sync_bfly_i32, {b.i32(-1), word, mask, b.i32(31)});
}

Value Nvptx::take_ticket(Builder& b, Value counter) const {
  const char* code = architecture_ >= first_memory_model_architecture
                         ? "atom.acq_rel.gpu.global.add.u32 $0, [$1], 1;"
                         : "membar.gl; atom.global.add.u32 $0, [$1], 1; membar.gl;";
  auto* type = llvm::FunctionType::get(b.getInt32Ty(), counter.type(), false);
  return b.wrap(b.CreateCall(llvm::InlineAsm::get(type, code, "=r,l,~{memory}", true), {counter}));
}

Value Nvptx::clock(Builder& b) const { return call(b, intrinsic::nvvm_read_ptx_sreg_globaltimer); }

void Nvptx::fence_for_host(Builder& b) const { call(b, intrinsic::nvvm_membar_sys); }

}  // namespace vecc::codegen
