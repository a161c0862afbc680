#include "runtime/call/function_state.hpp"

#include <boost/container/small_vector.hpp>

#include "runtime/call/offsets.hpp"
#include "runtime/call/types.hpp"
#include "runtime/devices/faults.hpp"

namespace vecc::detail {
namespace {

constexpr std::size_t most_remembered_calls = 1024;

/// Everything about a call that its plan depends on.
class Key {
 public:
  Key(const Prototype& prototype, std::span<const Argument> arguments, const Options& options,
      Device device, std::uint64_t sizing_inputs, std::int64_t covered) {
    add(device);
    add(options.axis.listed().size() << 2 | (options.axis.is_all() ? 2 : 0) |
        (options.keepdims ? 1 : 0) | (options.offsets ? 1ULL << 32 : 0));
    for (const int axis : options.axis.listed()) add(axis);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Argument& argument = arguments[i];
      if (const AnyArray* array = argument.array()) {
        add(*array, overlap_with_outputs(*array, options.out));
      } else if (const NumberList* list = argument.list()) {
        add(1 | static_cast<unsigned>(natural_type(argument)) << 8 | list->shape.size() << 16);
        add(list->shape);
      } else {
        add(2 | static_cast<unsigned>(natural_type(argument)) << 8);
        if ((sizing_inputs >> i & 1) == 0) continue;
        add(number_bits(*argument.number(), DType::i64, prototype.inputs[i].name));
      }
    }
    for (const AnyArray& output : options.out) add(output, Overlap::none);
    if (!options.offsets) return;
    add(*options.offsets, overlap_with_outputs(*options.offsets, options.out));
    add(covered);
  }

  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(std::uint64_t)};
  }

 private:
  void add(std::uint64_t word) { words_.push_back(word); }
  void add(Device device) { add(reinterpret_cast<std::uintptr_t>(&device.backend())); }
  void add(const Dims& dims) {
    for (const std::int64_t value : dims) add(value);
  }
  void add(const AnyArray& array, Overlap overlap) {
    const std::uint64_t misalignment =
        reinterpret_cast<std::uintptr_t>(array.address()) % max_alignment;
    add(static_cast<unsigned>(array.type()) << 8 | array.shape().size() << 16 | misalignment << 24 |
        static_cast<std::uint64_t>(overlap) << 32 | (array.writable() ? 4 : 0));
    add(array.device());
    add(array.shape());
    add(array.strides());
  }

  boost::container::small_vector<std::uint64_t, 64> words_;
};

}  // namespace

std::shared_ptr<const Prepared> FunctionState::prepare(std::span<const Argument> arguments,
                                                       const Options& options, Device device) {
  const std::int64_t covered = options.offsets ? covered_length(arguments, options) : -1;
  const auto key = [&] {
    return Key(prototype_, arguments, options, device, sizing_inputs_, covered);
  };
  {
    const Key sought = key();
    const std::scoped_lock lock(remembering_);
    if (const auto found = calls_.find(sought.bytes()); found != calls_.end()) return found->second;
  }
  auto prepared = prepare_anew(arguments, options, device, covered);
  const std::scoped_lock lock(remembering_);
  if (calls_.size() == most_remembered_calls) calls_.clear();
  calls_.emplace(key().bytes(), prepared);
  return prepared;
}

FunctionState::Loaded::Loaded(std::unique_ptr<Instance> source) : instance(std::move(source)) {
  for (std::unique_ptr<Instance>& step : instance->steps()) steps.emplace_back(std::move(step));
}

Executable FunctionState::Loaded::prepare(const Job& job, Backend& backend) {
  const auto kernel = [&](const Variant& variant) {
    std::shared_ptr<Kernel>& known = kernels[{&backend, variant}];
    if (!known) known = backend.load(instance->code(variant, backend.properties));
    return known;
  };
  const Resources resources{backend.properties, backend.tuning,
                            instance->offered(backend.properties),
                            [&](const Variant& variant) { return kernel(variant)->max_threads; }};
  Executable executable(
      instance->signature(),
      job.may_fault() ? register_faults(instance->signature(), job.ragged.has_value()) : 0);
  executable.plan = make_plan(job, resources);
  for (const Launch& launch : executable.plan.launches) {
    executable.kernels.push_back(kernel(launch.variant));
  }
  return executable;
}

FunctionState::Loaded& FunctionState::instance_for(std::span<const Argument> arguments) {
  const std::vector<DType> types = choose_types(prototype_, arguments);
  if (const auto found = instances_.find(types); found != instances_.end()) return found->second;
  Loaded loaded(source_->instantiate(function_, types));
  sizing_inputs_ |= detail::sizing_inputs(loaded.instance->signature());
  return instances_.emplace(types, std::move(loaded)).first->second;
}

std::int64_t FunctionState::covered_length(std::span<const Argument> arguments,
                                           const Options& options) {
  std::unique_lock lock(compiling_);
  const Signature& signature = instance_for(arguments).instance->signature();
  lock.unlock();
  check_offsets(signature, *options.offsets);
  return read_covered_length(signature, options);
}

std::vector<const Signature*> FunctionState::Loaded::step_signatures() const {
  std::vector<const Signature*> signatures;
  signatures.reserve(steps.size());
  for (const Loaded& step : steps) signatures.push_back(&step.instance->signature());
  return signatures;
}

std::shared_ptr<const Program> FunctionState::Loaded::program(const Job& job, bool in_steps,
                                                              const Cut* cut, Backend& backend) {
  const auto plan = [&](Loaded& part, Job own) {
    if (cut != nullptr) own.ranges = ranges_for(*cut, *own.signature);
    return part.prepare(own, backend);
  };
  if (!in_steps) return std::make_shared<Program>(Program{plan(*this, job), {}});
  return std::make_shared<Program>(Program{
      Executable(*job.signature, 0),
      plan_steps(job, step_signatures(), backend.properties,
                 [&](std::size_t step, const Job& own) { return plan(steps[step], own); })});
}

std::optional<Streaming> FunctionState::plan_streaming(Loaded& loaded, const Bound& bound,
                                                       bool in_steps, Backend& backend) {
  std::vector<const Signature*> parts =
      in_steps ? loaded.step_signatures() : std::vector{bound.job.signature};
  const auto lacks_ranges = [&](const Loaded& part) {
    return needs_team(part.instance->signature()) &&
           !offers_ranges(part.instance->offered(backend.properties));
  };
  if (in_steps ? std::ranges::any_of(loaded.steps, lacks_ranges) : lacks_ranges(loaded))
    parts.clear();
  const auto cut = choose_cut(bound, parts, in_steps, backend.tuning.chunk_bytes);
  if (!cut) return std::nullopt;

  struct Known {
    std::mutex mutex;
    std::map<std::vector<std::int64_t>, std::shared_ptr<const Program>> programs;
  };
  return Streaming{*cut, [this, &loaded, &backend, in_steps, cut = *cut,
                          known = std::make_shared<Known>()](const Job& job) {
                     const std::scoped_lock lock(known->mutex);
                     std::shared_ptr<const Program>& program = known->programs[chunk_kind(job)];
                     if (!program) {
                       const std::scoped_lock compiling(compiling_);
                       program = loaded.program(job, in_steps, &cut, backend);
                     }
                     return program;
                   }};
}

std::shared_ptr<const Prepared> FunctionState::prepare_anew(std::span<const Argument> arguments,
                                                            const Options& options, Device device,
                                                            std::int64_t covered) {
  std::unique_lock lock(compiling_);
  Loaded& loaded = instance_for(arguments);
  Backend& backend = device.backend();
  const bool compiles = !loaded.instance->offered(backend.properties);
  auto prepared = std::make_shared<Prepared>();
  const Bound& bound = prepared->bound =
      bind(loaded.instance->signature(), arguments, options, device, compiles, covered);
  const bool in_steps = steps_pay(bound.job, loaded.step_signatures(), backend.properties);
  prepared->has_steps = !loaded.steps.empty();
  if (!options.offsets) prepared->streaming = plan_streaming(loaded, bound, in_steps, backend);
  if (const auto& streaming = prepared->streaming) {
    lock.unlock();
    std::vector<std::int64_t> offsets;
    prepared->program = streaming->program_for(
        job_at(bound, streaming->cut, std::vector<std::int64_t>(bound.job.axes.size()), offsets));
  } else {
    prepared->program = loaded.program(bound.job, in_steps, nullptr, backend);
  }
  return prepared;
}

}  // namespace vecc::detail
