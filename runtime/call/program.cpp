#include "runtime/call/program.hpp"

#include <boost/container/small_vector.hpp>

namespace vecc::detail {

void Program::run(std::span<const Binding> bindings, Backend& backend, const Stream& stream,
                  const Progress& progress) const {
  const std::shared_ptr<Buffer> temporaries = allocate_temporaries(backend, stream);
  for (std::size_t run = 0; run < runs(); ++run) {
    Portion portion;
    if (progress) {
      portion.progress = [&](double share) {
        progress((static_cast<double>(run) + share) / static_cast<double>(runs()));
      };
    }
    run_portion(run, portion, bindings, temporaries, backend, stream);
  }
}

std::shared_ptr<Buffer> Program::allocate_temporaries(Backend& backend,
                                                      const Stream& stream) const {
  return steps.runs.empty() ? nullptr : backend.allocate(steps.temporary_bytes, stream);
}

void Program::run_portion(std::size_t run, const Portion& portion,
                          std::span<const Binding> bindings,
                          const std::shared_ptr<Buffer>& temporaries, Backend& backend,
                          const Stream& stream) const {
  const Executable& part = executable(run);
  if (part.kernels.empty()) return;
  if (steps.runs.empty()) return backend.run(part, bindings, stream, portion);
  boost::container::small_vector<Binding, 8> own;
  for (const int array : part.signature.arrays) {
    Binding binding =
        array < steps.first_temporary
            ? bindings[array]
            : Binding{reinterpret_cast<std::uint64_t>(temporaries->address), &temporaries};
    binding.base += steps.runs[run].offsets[own.size()];
    own.push_back(binding);
  }
  if (part.plan.ragged) own.push_back(bindings.back());
  backend.run(part, {own.data(), own.size()}, stream, portion);
}

}  // namespace vecc::detail
