// The one path that every call takes.

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <vecc/module.hpp>

#include "runtime/arrays/transfer.hpp"
#include "runtime/call/explanation.hpp"
#include "runtime/call/function_state.hpp"
#include "runtime/call/types.hpp"
#include "runtime/interface/text.hpp"

namespace vecc {
namespace {

using detail::Placement;
using detail::Prepared;

Device choose_device(std::span<const Argument> arguments, const Options& options) {
  std::optional<Device> gpu;
  const auto meet = [&](Device device) {
    if (!device.is_gpu()) return;
    if (gpu && *gpu != device) {
      throw Error(formatted("the call mixes {} and {}; copy the arrays to one device first",
                            gpu->name(), device.name()));
    }
    gpu = device;
  };
  for (const Argument& argument : arguments) {
    if (argument.array() != nullptr) meet(argument.array()->device());
  }
  for (const AnyArray& output : options.out) meet(output.device());
  if (options.offsets) meet(options.offsets->device());
  if (const auto& queue = detail::Backend::queue_of(options.stream)) meet(Device(queue->backend()));
  if (!options.device) return gpu ? *gpu : Device::automatic();
  meet(*options.device);
  return *options.device;
}

void check_counts(const detail::Prototype& prototype, std::size_t arguments,
                  const Options& options) {
  const auto counted = [](std::size_t count, const char* noun) {
    return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  if (arguments != prototype.inputs.size()) {
    throw Error(formatted("it takes {}, not {}: {}", counted(prototype.inputs.size(), "argument"),
                          arguments, prototype.declaration));
  }
  const std::vector<AnyArray>& out = options.out;
  if (!out.empty() && out.size() != prototype.outputs.size()) {
    throw Error(formatted("it has {}, but was given {}",
                          counted(prototype.outputs.size(), "result"),
                          counted(out.size(), "output array")));
  }
  for (std::size_t i = 0; i < out.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (out[i].address() == out[j].address() && out[i].size() > 0 && out[j].size() > 0) {
        throw Error(formatted("results {} and {} were given the same array", j + 1, i + 1));
      }
    }
  }
}

/// Runs `step`, and names the function in any error that the arguments cause.
template <class Step>
auto naming(const detail::Prototype& prototype, const Step& step) {
  try {
    return step();
  } catch (const CompileError&) {
    throw;
  } catch (const Error& error) {
    throw Error(formatted("cannot call '{}': {}", prototype.name, error.what()));
  }
}

std::pair<std::shared_ptr<const Prepared>, Device> prepare(detail::FunctionState& state,
                                                           std::span<const Argument> arguments,
                                                           const Options& options) {
  return naming(state.prototype(), [&] {
    check_counts(state.prototype(), arguments.size(), options);
    const Device device = choose_device(arguments, options);
    return std::pair(state.prepare(arguments, options, device), device);
  });
}

/// The arrays and numbers of one call, where its kernels will find them.
class Operands {
 public:
  Operands(const Prepared& prepared, Device device, const Options& options)
      : prepared_(prepared), device_(device), options_(options) {
    // Earlier work on the stream may still be writing pinned arguments.
    if (prepared.streaming) device.backend().await_for_host_work(options.stream, false);
  }

  void add_input(const Argument& argument) {
    const Placement& placement = next();
    const std::string& name = prepared_.bound.job.signature->operands[bindings_.size()].name;
    if (next_streams()) {
      const AnyArray& array = *argument.array();
      stream(placement.is_overwritten ? snapshot(array) : array);
    } else if (placement.kind == Placement::Kind::value) {
      bindings_.push_back(
          {detail::number_bits(*argument.number(), detail::passed_type(placement.type), name)});
    } else if (placement.kind == Placement::Kind::given) {
      bind(*argument.array());
    } else if (const NumberList* list = argument.list()) {
      detail::transfer(stage(), detail::list_array(*list, placement.type, name), options_.stream);
    } else {
      detail::transfer(stage(), *argument.array(), options_.stream);
    }
  }

  void add_outputs() {
    const std::size_t count = prepared_.bound.placements.size() - bindings_.size();
    results_.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const Placement& placement = next();
      results_.push_back(options_.out.empty() ? new_result(placement) : options_.out[i]);
      if (next_streams()) {
        stream(results_.back());
      } else if (placement.kind == Placement::Kind::staged) {
        copies_back_.emplace_back(&results_.back(), &stage());
      } else {
        bind(results_.back());
      }
    }
  }

  void add_offsets() {
    const AnyArray& given = *options_.offsets;
    offsets_ = prepared_.bound.stages_offsets ? given.copy_to(device_, options_.stream) : given;
    bind(*offsets_);
  }

  std::vector<AnyArray> run() {
    const std::span bindings(bindings_.data(), bindings_.size());
    if (const auto& streaming = prepared_.streaming) {
      detail::StreamedCall{prepared_.bound, *streaming,        streamed_,
                           bindings,        device_.backend(), options_}
          .run();
    } else {
      prepared_.program->run(bindings, device_.backend(), options_.stream, options_.progress);
    }
    for (const auto& [result, staged] : copies_back_)
      detail::transfer(*result, *staged, options_.stream);
    return std::move(results_);
  }

 private:
  [[nodiscard]] const Placement& next() const {
    return prepared_.bound.placements[bindings_.size()];
  }

  [[nodiscard]] bool next_streams() const {
    return prepared_.streaming && prepared_.streaming->cut.operands[bindings_.size()].streamed;
  }

  [[nodiscard]] AnyArray new_result(const Placement& placement) const {
    const Device home = prepared_.bound.results_on;
    if (!options_.allocate)
      return AnyArray::empty(placement.type, placement.shape, home, options_.stream);
    AnyArray array = options_.allocate(placement.type, placement.shape, home);
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(array.address()) % detail::max_alignment == 0;
    if (array.type() != placement.type || array.shape() != placement.shape ||
        array.device() != home || !array.contiguous() || !array.writable() || !is_aligned)
      throw Error(
          "`allocate` must give a writable array as asked for, in C order and aligned to 16 bytes");
    return array;
  }

  void stream(const AnyArray& array) {
    streamed_.resize(bindings_.size());
    streamed_.push_back(array);
    bindings_.emplace_back();
  }

  /// A copy on the host, which is broadcast wherever the array is.
  [[nodiscard]] AnyArray snapshot(const AnyArray& array) const {
    const Placement& placement = next();
    const AnyArray copy = AnyArray::empty(array.type(), {placement.elements})
                              .restride(placement.shape, placement.strides);
    detail::transfer(copy, array, {});
    return copy;
  }

  void bind(const AnyArray& array) {
    bindings_.push_back({reinterpret_cast<std::uint64_t>(array.address()), &array.buffer()});
  }

  const AnyArray& stage() {
    const Placement& placement = next();
    staged_.reserve(prepared_.bound.placements.size());  // Bindings point into it.
    try {
      staged_.push_back(
          AnyArray::empty(placement.type, {placement.elements}, device_, options_.stream)
              .restride(placement.shape, placement.strides));
    } catch (const Error& error) {
      if (!placement.host_strides) throw;
      throw Error(
          formatted("{} must be on {} whole: {}",
                    detail::describe_operand(*prepared_.bound.job.signature, bindings_.size()),
                    device_.name(), error.what()));
    }
    bind(staged_.back());
    return staged_.back();
  }

  const Prepared& prepared_;
  Device device_;
  const Options& options_;
  boost::container::small_vector<detail::Binding, 8> bindings_;
  std::vector<AnyArray> staged_;
  std::vector<AnyArray> streamed_;
  std::optional<AnyArray> offsets_;
  std::vector<AnyArray> results_;
  std::vector<std::pair<const AnyArray*, const AnyArray*>> copies_back_;
};

}  // namespace

const AnyArray& Results::checked(std::size_t index, bool only) const {
  if (only && size() != 1)
    throw Error(formatted("the function has {} results; choose one with get<T>(i)", size()));
  if (index >= size())
    throw Error(formatted("there is no result {}: the function's last is {}", index, size() - 1));
  return (*this)[index];
}

const std::string& Function::name() const { return state_->prototype().name; }
const std::string& Function::declaration() const { return state_->prototype().declaration; }

std::vector<AnyArray> Function::call(std::span<const Argument> arguments,
                                     const Options& options) const {
  const auto [prepared, device] = prepare(*state_, arguments, options);
  Operands operands(*prepared, device, options);
  naming(state_->prototype(), [&] {
    for (const Argument& argument : arguments) operands.add_input(argument);
    operands.add_outputs();
    if (options.offsets) operands.add_offsets();
  });
  return operands.run();
}

Explanation Function::explain(std::span<const Argument> arguments, const Options& options) const {
  const auto [prepared, device] = prepare(*state_, arguments, options);
  return detail::explain(*prepared, device);
}

}  // namespace vecc
