#include "codegen/emit/kernel.hpp"

#include <algorithm>
#include <cstddef>

namespace vecc::codegen {
namespace {

std::vector<int> count_uses(const ir::Function& function) {
  std::vector<int> uses(function.graph.size());
  for (const ir::Store& store : function.stores) {
    for (const ir::NodeId root : roots_of(function.graph, store)) ++uses[root];
  }
  for (ir::NodeId id = function.graph.size(); id-- > 0;) {
    if (uses[id] == 0) continue;
    for (const ir::NodeId operand : function.graph[id].operands) ++uses[operand];
  }
  return uses;
}

}  // namespace

std::vector<ir::NodeId> roots_of(const ir::Graph& graph, const ir::Store& store) {
  std::vector<ir::NodeId> roots = store.values;
  if (store.fault) roots.insert(roots.end(), {store.fault->site, store.fault->value});
  for (const ir::Running& running : store.running)
    std::ranges::copy(graph[running.binder].operands, std::back_inserter(roots));
  return roots;
}

Kernel::Kernel(llvm::Module& target, const Machine& on, const ir::Function& source,
               const Variant& chosen, const std::string& entry)
    : Builder(target),
      machine(on),
      function(source),
      graph(source.graph),
      signature(source.signature),
      variant(chosen),
      layout(source.signature, chosen.ragged),
      parameters_(on.begin_kernel(*this, entry, layout.words(chosen))),
      uses_(count_uses(source)) {
  if (variant.registers > 0)
    GetInsertBlock()->getParent()->addFnAttr("nvvm.maxnreg", std::to_string(variant.registers));
}

Value Kernel::word_at(Value index) {
  llvm::LoadInst* load = CreateAlignedLoad(getInt64Ty(), parameters_ + (index * 8), llvm::Align(8));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(getContext(), {}));
  return wrap(load);
}

Value Kernel::address(Value word) {
  return wrap(CreateIntToPtr(word, getPtrTy(machine.global_address_space())));
}

Value Kernel::dimension(int index) {
  if (index == 0 && ragged_length.exists()) return ragged_length;
  const std::int64_t fixed = variant.dimensions[index];
  return fixed == detail::any_length ? word(detail::ParameterLayout::dimension(index)) : i64(fixed);
}

Value Kernel::core_stride(int operand, int axis) {
  bool known = variant.operands[operand].packed;
  std::uint64_t stride = size_of(variant.operands[operand].stored);
  for (int later = axis + 1; later < std::ssize(signature.operands[operand].core); ++later) {
    const auto length = fixed_extent(signature, variant, operand, later);
    known &= length.has_value();
    stride *= length.value_or(0);
  }
  return known ? i64(static_cast<std::int64_t>(stride)) : word(layout.core_stride(operand, axis));
}

Value Kernel::has_access(int operand, Access access) {
  const Access fixed = variant.operands[operand].access;
  if (fixed != Access::dynamic) return boolean(fixed == access);
  const bool can_be_value =
      operand < signature.input_count && signature.operands[operand].core.empty();
  if (access == Access::repeat || (access == Access::value && !can_be_value)) return boolean(false);
  return equal(word(layout.access(operand)).resized(32), static_cast<int>(access));
}

Value Kernel::from_first_thread(llvm::function_ref<Value()> find) {
  if (block_threads().known() == 1) return find();
  const llvm::Align alignment(sizeof(std::uint64_t));
  barrier();
  when(equal(thread(), 0),
       [&] { CreateAlignedStore(find(), machine.shared_memory(*this), alignment); });
  barrier();
  const Value found =
      wrap(CreateAlignedLoad(getInt64Ty(), machine.shared_memory(*this), alignment));
  barrier();
  return found;
}

Value Kernel::fetch_add(Value address, Value amount) {
  return wrap(CreateAtomicRMW(llvm::AtomicRMWInst::Add, address, amount,
                              llvm::Align(sizeof(std::uint64_t)), llvm::AtomicOrdering::Monotonic));
}

/// The launch's next tile, or its end if the time is up. Every thread of the block must get here.
Value Kernel::take_tile(Value microseconds) {
  using detail::LaunchClock;
  constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
  machine.await_predecessor(*this);
  return from_first_thread([&] {
    const Value clock = address(word(Word::tickets) - sizeof(LaunchClock));
    const Value now = machine.clock(*this);
    const Value start = wrap(CreateExtractValue(
        CreateAtomicCmpXchg(clock + offsetof(LaunchClock, start), i64(0), now,
                            llvm::Align(sizeof(std::uint64_t)), relaxed, relaxed),
        0));
    const Value in_time = equal(start, 0) | (now - start < microseconds * 1000);
    return update_if(in_time, {word(Word::end_tile)}, [&] {
      return Values{word(Word::first_tile) +
                    fetch_add(clock + offsetof(LaunchClock, tiles_taken), i64(1))};
    })[0];
  });
}

void Kernel::for_each_tile(llvm::function_ref<void(Value)> body, Value end) {
  const Machine::Range share = machine.share_of_tiles(
      *this, word(Word::first_tile),
      end.exists() ? larger(smaller(end, word(Word::end_tile)), word(Word::first_tile))
                   : word(Word::end_tile));
  const Value microseconds = variant.clocked ? word(Word::stage) >> 32 : i64(0);
  const auto tile_for = [&](Value own) {
    return update_if(microseconds > 0, {own}, [&] { return Values{take_tile(microseconds)}; })[0];
  };
  if (!variant.strides) {
    const Value tile = tile_for(share.begin);
    return when(variant.clocked || end.exists() ? tile < share.end : boolean(true),
                [&] { body(tile); });
  }
  loop({share.begin}, [&](const Values& own, ContinueIf continue_if) {
    const Value tile = tile_for(own[0]);
    continue_if(tile < share.end);
    body(tile);
    return Values{own[0] + share.step};
  });
}

void Kernel::report_fault(Value site, Value value) {
  when(any(~equal(site, 0)), [&] {
    Values first{site.lane(0), value.lane(0)};
    for (int lane = 1; lane < site.lanes(); ++lane) {
      first = select(equal(first[0], 0), Values{site.lane(lane), value.lane(lane)}, first);
    }
    constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
    llvm::Value* attempt = CreateAtomicCmpXchg(address(word(Word::fault_lock)), i32(0), i32(1),
                                               llvm::Align(4), relaxed, relaxed);
    when(wrap(CreateExtractValue(attempt, 1)), [&] {
      const auto write = [&](std::size_t offset, Value field) {
        CreateAlignedStore(field.resized(64), address(word(Word::fault_record)) + offset,
                           llvm::Align(8), true);
      };
      write(offsetof(detail::FaultRecord, value), first[1]);
      write(offsetof(detail::FaultRecord, tag), word(Word::fault_tag));
      machine.fence_for_host(*this);
      write(offsetof(detail::FaultRecord, site), first[0]);
    });
  });
}

}  // namespace vecc::codegen
