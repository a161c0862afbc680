#include "runtime/arrays/transfer.hpp"

#include <vecc/generated.hpp>

#include "runtime/arrays/layout.hpp"
#include "runtime/interface/text.hpp"
#include "runtime/streaming/pipeline.hpp"

// Compiled from builtin.vec.
extern "C" const vecc::detail::EmbeddedLibrary vecc_library_builtin;

namespace vecc::detail {
namespace {

void run_builtin(const AnyArray& to, const AnyArray& from, const Stream& stream) {
  const auto call = [&](const std::string& name, const AnyArray& target, const AnyArray& source) {
    const Argument argument(source);
    (void)library_function(vecc_library_builtin, name.c_str())
        .call({&argument, 1}, {.out = {target}, .device = to.device(), .stream = stream});
  };
  if (to.type() != from.type()) return call(formatted("to_{}", name_of(to.type())), to, from);
  const DType bits = *dtype_named(formatted("u{}", 8 * size_of(to.type())));
  call("copy", to.retype(bits), from.retype(bits));
}

/// `to` is contiguous if it can be.
void transfer_in_order(const AnyArray& to, const AnyArray& from, const Stream& stream) {
  const bool lands = to.contiguous() && to.type() == from.type();
  const auto through = [&](Device device) {
    // A stream belongs to one GPU, which for a copy between two is the target.
    const bool foreign =
        from.device().is_gpu() && to.device().is_gpu() && from.device() != to.device();
    const Stream first = foreign && device != to.device() ? Stream() : stream;
    const AnyArray between = AnyArray::empty(from.type(), from.shape(), device, first);
    transfer_in_order(between, from, first);
    transfer_in_order(to, between, stream);
  };

  if (to.device() == from.device()) {
    if (!lands || !from.contiguous() || may_overlap(to, from)) return run_builtin(to, from, stream);
    return to.device().backend().copy(to, from, stream);
  }
  if (to.device().is_gpu() && from.device().is_gpu()) return through(Device::cpu());
  const AnyArray& resident = to.device().is_gpu() ? to : from;
  Backend& backend = resident.device().backend();
  if (resident.contiguous() && to.type() == from.type() &&
      to.size() * size_of(to.type()) > backend.tuning.chunk_bytes)
    return copy_in_chunks(to, from, stream);
  if (!from.contiguous()) return through(from.device());
  if (!lands) return through(to.device());
  backend.copy(to, from, stream);
}

}  // namespace

void transfer(const AnyArray& to, const AnyArray& from, const Stream& stream) {
  if (to.size() == 0) return;
  Dims order = memory_order(to.strides());
  Dims shape = permuted(to.shape(), order);
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (to.strides()[order[i]] == 0) shape[i] = 1;
  }
  transfer_in_order(to.restride(shape, permuted(to.strides(), order)),
                    from.restride(shape, permuted(from.strides(), order)), stream);
  if (!to.device().is_gpu() && from.buffer()) from.buffer()->report_fault();
}

}  // namespace vecc::detail
