#include "runtime/call/explanation.hpp"

#include <algorithm>

#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

constexpr std::size_t launches_shown = 8;

Explanation::Step describe(const Executable& executable) {
  const auto& launches = executable.plan.launches;
  const bool is_team = needs_team(executable.signature) || executable.plan.ragged;
  Explanation::Step step{is_team ? "team" : "map", {}, executable.plan.reasons};
  if (!launches.empty()) {
    // The first launch for ragged rows only sorts them.
    const Variant& variant =
        launches[executable.plan.ragged && launches.size() > 1 ? 1 : 0].variant;
    if (!is_team) step.schedule = name_of(variant.schedule);
    step.variant = to_string(variant);
  }
  return step;
}

std::int64_t launch_count(const Plan& plan) {
  std::int64_t count = 0;
  for (const Launch& launch : plan.launches) count += launch.count();
  return count;
}

void add_launches(Explanation& explanation, const Plan& plan) {
  explanation.launch_count += launch_count(plan);
  explanation.scratch_bytes = std::max(explanation.scratch_bytes, plan.scratch_bytes);
  for (const Launch& launch : plan.launches) {
    if (explanation.launches.size() == launches_shown) break;
    explanation.launches.push_back({launch.grid, launch.block, launch.shared_bytes, launch.work});
  }
}

void add_whole(Explanation& explanation, const Executable& executable, bool has_steps) {
  Explanation::Step whole = describe(executable);
  explanation.schedule = std::move(whole.schedule);
  explanation.variant = std::move(whole.variant);
  explanation.reasons = std::move(whole.reasons);
  if (has_steps) {
    explanation.reasons.emplace_back(
        "it runs in one step, since temporary arrays would not pay or not fit");
  }
  add_launches(explanation, executable.plan);
}

void add_steps(Explanation& explanation, const Steps& steps) {
  explanation.schedule = "steps";
  explanation.temporary_bytes = steps.temporary_bytes;
  explanation.reasons.emplace_back(
      "reductions, scans or loops would be repeated, so their results are kept in temporary "
      "arrays");
  if (steps.chunks > 1) {
    explanation.reasons.push_back(
        formatted("the items run in {} chunks, to keep those arrays small", steps.chunks));
  }
  for (const Steps::Run& run : steps.runs) {
    if (run.step == explanation.steps.size()) {
      explanation.steps.push_back(describe(*run.executable));
      explanation.steps.back().temporary_bytes = steps.bytes_written[run.step];
    }
    explanation.steps[run.step].launch_count += launch_count(run.executable->plan);
    add_launches(explanation, run.executable->plan);
  }
}

void add_streaming(Explanation& explanation, const Bound& bound, const Cut& cut) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < cut.operands.size(); ++i) {
    if (cut.operands[i].streamed) names.push_back(describe_operand(*bound.job.signature, i));
  }
  explanation.chunks = chunk_count(bound, cut);
  explanation.reasons.push_back(formatted(
      "{} travel{} in {} chunks of up to {} bytes{}; the launches shown are for the first items",
      joined(names, ", "), names.size() == 1 ? "s" : "", explanation.chunks, cut.window_bytes,
      cut.row_length == 0 ? "" : formatted(", with {} positions of a row in each", cut.positions)));
}

}  // namespace

Explanation explain(const Prepared& prepared, Device device) {
  const Signature& signature = *prepared.bound.job.signature;
  Explanation explanation;
  explanation.function = instance_name(signature.name, signature.types);
  explanation.device = device.name();
  const auto& ragged = prepared.bound.job.ragged;
  explanation.may_fault = prepared.bound.job.may_fault();
  if (ragged) explanation.bytes_moved = (ragged->rows + 1) * ragged->offset_bytes;
  const Program& program = *prepared.program;
  program.steps.runs.empty() ? add_whole(explanation, program.whole, prepared.has_steps)
                             : add_steps(explanation, program.steps);
  if (prepared.streaming) add_streaming(explanation, prepared.bound, prepared.streaming->cut);
  for (int i = 0; i < std::ssize(signature.operands); ++i) {
    const Placement& placement = prepared.bound.placements[i];
    const std::string& name = signature.operands[i].name;
    const bool is_input = i < signature.input_count;
    explanation.bytes_moved += prepared.bound.job.bytes(i);
    if (!is_input) explanation.results.push_back({name, placement.type, placement.shape});
    if (placement.kind == Placement::Kind::staged &&
        !(prepared.streaming && prepared.streaming->cut.operands[i].streamed)) {
      explanation.reasons.push_back(formatted(
          "{} is copied {} a temporary array of {} bytes on {}", describe_operand(signature, i),
          is_input ? "to" : "from", placement.elements * size_of(placement.type), device.name()));
    }
  }
  return explanation;
}

}  // namespace vecc::detail
