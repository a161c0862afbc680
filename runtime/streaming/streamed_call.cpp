// The items are taken a box at a time.
//
// Where rows are whole, a box is one task: its lane sends it, runs it and fetches its results.
//
// Where they are cut, a box has a task for each range of each pass. Lanes still send and fetch, but
// the kernels run in order on one stream, whose scratch memory carries the totals. Operands without
// such rows stay on the device for all the tasks of their box.

#include "runtime/streaming/streamed_call.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"
#include "runtime/streaming/pipeline.hpp"

namespace vecc::detail {
namespace {

constexpr std::int64_t to_the_end = std::numeric_limits<std::int64_t>::max();

using Origin = std::vector<std::int64_t>;

std::int64_t range_count(const Cut& cut) {
  return cut.row_length == 0 ? 1 : divide_up(cut.row_length, cut.positions);
}

/// One stage of one of the program's runs, or all of a run that has no ranges.
struct Pass {
  std::size_t run = 0;
  std::optional<int> stage;
  bool walks_rows = false;
  std::int64_t first_task = 0;
};

/// Device memory for one operand's window, and where on the host its contents came from.
struct Room {
  AnyArray memory;
  const void* holds = nullptr;
  Dims shape{};
};
using Rooms = std::vector<Room>;

class Streamer {
 public:
  explicit Streamer(const StreamedCall& call)
      : call_(call),
        cut_(call.streaming.cut),
        signature_(*call.bound.job.signature),
        backend_(call.backend),
        first_(box(0)),
        ranges_(range_count(cut_)),
        boxes_(chunk_count(call.bound, cut_) / ranges_) {
    // The call waits for all of its work, so the lanes need not order their uses of these.
    for (int i = 0; i < std::ssize(call.bindings); ++i) {
      if (call.bindings[i].owner != nullptr)
        backend_.claim(*call.bindings[i].owner, i >= signature_.input_count, call.options.stream);
    }
    const bool downloads = call.bound.placements[signature_.input_count].host_strides.has_value();
    backend_.await_for_host_work(call.options.stream, downloads);
  }

  void run() {
    // Half of what is free is left for scratch memory, and for others.
    const Program& program = *first_.program;
    // Where rows are cut, the lanes share one program's memory.
    const std::int64_t program_bytes =
        program.steps.temporary_bytes + program.executable(0).plan.scratch_bytes;
    const std::int64_t spare =
        (backend_.free_bytes() / 2) - (cut_.row_length == 0 ? 0 : program_bytes);
    const std::int64_t lane_bytes = cut_.window_bytes + (cut_.row_length == 0 ? program_bytes : 0);
    const std::int64_t most =
        cut_.window_bytes > backend_.tuning.chunk_bytes ? 1 : most_lanes(backend_);
    const auto lanes = static_cast<int>(
        std::clamp<std::int64_t>(spare / std::max<std::int64_t>(lane_bytes, 1), 1, most));
    lane_rooms_.assign(lanes, Rooms(cut_.operands.size()));
    if (cut_.row_length == 0) {
      const auto prepare = [this](std::int64_t task, Lane& lane) {
        return prepare_box(task, lane);
      };
      return Pipeline{backend_, boxes_, lanes, false, prepare, call_.options.progress}.run();
    }

    list_passes();
    Lane& kernels = kernels_.emplace(backend_, 0);
    temporaries_ = program.allocate_temporaries(backend_, kernels.stream());
    box_rooms_ = rooms(kernels.stream(), [&](std::size_t i) { return !has_cut_rows(i); });
    // Rows that are read again need not travel again, if there is room.
    if (std::ranges::count(passes_, true, &Pass::walks_rows) > 1 &&
        (ranges_ + lanes) * lane_bytes <= spare) {
      for (std::int64_t range = 0; range < ranges_; ++range)
        kept_rooms_.push_back(
            rooms(kernels.stream(), [&](std::size_t i) { return has_cut_rows(i) && is_input(i); }));
    }
    const auto prepare = [this](std::int64_t task, Lane& lane) {
      return prepare_range(task, lane);
    };
    Pipeline{backend_, boxes_ * box_tasks_, lanes, true, prepare, call_.options.progress}.run();
    kernels.finish();
  }

 private:
  struct Box {
    Origin origin;
    std::vector<std::int64_t> offsets;
    Job job;
    std::shared_ptr<const Program> program;
  };

  [[nodiscard]] bool is_input(std::size_t operand) const {
    return std::cmp_less(operand, signature_.input_count);
  }
  [[nodiscard]] bool has_cut_rows(std::size_t operand) const {
    return cut_.operands[operand].row_axis >= 0;
  }

  [[nodiscard]] Box box(std::int64_t number) const {
    Box box;
    box.origin.resize(cut_.items.size());
    for (const std::size_t axis : cut_.order) {
      const std::int64_t count = divide_up(call_.bound.job.axes[axis].extent, cut_.items[axis]);
      box.origin[axis] = number % count * cut_.items[axis];
      number /= count;
    }
    box.job = job_at(call_.bound, cut_, box.origin, box.offsets);
    box.program = call_.streaming.program_for(box.job);
    return box;
  }

  [[nodiscard]] Window window(const Box& box, std::size_t operand, std::int64_t first) const {
    return chunk_window(call_.on_host[operand], call_.bound.shapes.operands[operand], cut_, box.job,
                        operand, box.origin, first);
  }

  /// No window is larger than the first.
  Room& furnished(Room& room, std::size_t operand, const Stream& stream) const {
    if (room.memory.buffer() != nullptr) return room;
    const Window largest = window(first_, operand, 0);
    try {
      room.memory = AnyArray::empty(largest.type, {largest.elements()}, Device(backend_), stream);
    } catch (const Error& error) {
      throw Error(formatted("cannot call '{}': {} cannot be cut any smaller: {}", signature_.name,
                            describe_operand(signature_, operand), error.what()));
    }
    return room;
  }

  template <class Wanted>
  Rooms rooms(const Stream& stream, const Wanted& wanted) const {
    Rooms made(cut_.operands.size());
    for (std::size_t i = 0; i < made.size(); ++i) {
      if (cut_.operands[i].streamed && wanted(i)) furnished(made[i], i, stream);
    }
    return made;
  }

  [[nodiscard]] std::vector<Binding> resident_bindings(const Box& box) const {
    std::vector<Binding> bindings;
    bindings.reserve(call_.bindings.size());
    for (const Binding& whole : call_.bindings)
      bindings.push_back({whole.base + box.offsets[bindings.size()]});
    return bindings;
  }

  static Binding binding_of(const Room& room, std::int64_t skipped_bytes = 0) {
    return {reinterpret_cast<std::uint64_t>(room.memory.address()) - skipped_bytes,
            &room.memory.buffer()};
  }

  std::function<void()> prepare_box(std::int64_t task, Lane& lane) {
    Box items = box(task);
    std::vector<Binding> bindings = resident_bindings(items);
    Rooms& own = lane_rooms_[lane.number()];
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!cut_.operands[i].streamed) continue;
      bindings[i] = binding_of(furnished(own[i], i, lane.stream()));
      if (!is_input(i)) continue;
      const Window part = window(items, i, 0);
      // Along an axis that it is broadcast on, an input's window stays the same.
      const bool stays = own[i].holds == part.host.address() && own[i].shape == part.shape;
      own[i].holds = part.host.address();
      own[i].shape = part.shape;
      if (stays) continue;
      lane.stage(part, unordered(own[i].memory));
      lane.send();  // The bus need not wait for the other inputs.
    }
    return [this, &lane, &own, items = std::move(items), bindings = std::move(bindings)] {
      items.program->run(bindings, backend_, lane.stream(), lane.pulse);
      for (std::size_t i = signature_.input_count; i < own.size(); ++i) {
        if (cut_.operands[i].streamed) lane.fetch(window(items, i, 0), unordered(own[i].memory));
      }
    };
  }

  /// Every box has the same passes, since the cut decides which variants spread.
  void list_passes() {
    const Program& program = *first_.program;
    for (std::size_t run = 0; run < program.runs(); ++run) {
      const Signature& part = program.executable(run).signature;
      const auto ranges = ranges_for(cut_, part);
      if (!ranges) {
        passes_.push_back({run, std::nullopt});
        continue;
      }
      const std::vector<Signature::Phase> phases = phases_of(part, {.spreads = ranges->spreads});
      for (int stage = 0; stage < std::ssize(phases); ++stage)
        passes_.push_back({run, stage, phases[stage].extent == cut_.row_extent});
      const auto walks = [&](const Signature::Operand& output) {
        const int axis = output.cut_axis[ranges->spreads ? 1 : 0];
        return axis >= 0 && output.core[axis] == cut_.row_extent;
      };
      passes_.push_back(
          {run, static_cast<int>(phases.size()), std::ranges::any_of(part.outputs(), walks)});
    }
    for (Pass& pass : passes_)
      pass.first_task = std::exchange(box_tasks_, box_tasks_ + (pass.walks_rows ? ranges_ : 1));
  }

  /// Tasks start in order, so nearly all of them want the latest one.
  std::shared_ptr<const Box> box_of_ranges(std::int64_t number) {
    const std::scoped_lock lock(latest_mutex_);
    if (latest_number_ != number) latest_ = std::make_shared<Box>(box(number));
    latest_number_ = number;
    return latest_;
  }

  std::function<void()> prepare_range(std::int64_t task, Lane& lane) {
    const std::shared_ptr<const Box> shared = box_of_ranges(task / box_tasks_);
    const Box& items = *shared;
    task %= box_tasks_;
    const Pass& pass = *std::prev(std::ranges::upper_bound(passes_, task, {}, &Pass::first_task));
    const std::int64_t range = task - pass.first_task;
    const std::int64_t first = range * cut_.positions;
    const bool is_first_walk = &pass == &*std::ranges::find(passes_, true, &Pass::walks_rows);

    std::vector<Binding> bindings = resident_bindings(items);
    std::vector<std::pair<Window, AnyArray>> results;
    for (std::size_t i = 0; i < bindings.size(); ++i) {
      if (!cut_.operands[i].streamed || (has_cut_rows(i) && !pass.walks_rows)) continue;
      const Room* room = &box_rooms_[i];
      bool moves = task == (is_input(i) ? 0 : box_tasks_ - 1);
      std::int64_t skipped = 0;
      if (has_cut_rows(i)) {
        const bool is_kept = is_input(i) && !kept_rooms_.empty();
        room = is_kept ? &kept_rooms_[range][i]
                       : &furnished(lane_rooms_[lane.number()][i], i, lane.stream());
        moves = is_input(i) ? is_first_walk || !is_kept : &pass == &passes_.back();
        skipped = first * items.job.operands[i].core_strides[cut_.operands[i].row_axis];
      }
      bindings[i] = binding_of(*room, skipped);
      if (moves && is_input(i)) lane.stage(window(items, i, first), room->memory);
      if (moves && !is_input(i)) results.emplace_back(window(items, i, first), room->memory);
    }

    Portion portion;
    if (pass.stage)
      portion = {*pass.stage, first,
                 pass.walks_rows && range + 1 < ranges_ ? first + cut_.positions : to_the_end};
    return [this, &lane, &pass, portion, program = items.program, bindings = std::move(bindings),
            results = std::move(results)] {
      program->run_portion(pass.run, portion, bindings, temporaries_, backend_, kernels_->stream());
      for (const auto& [part, memory] : results) lane.fetch(part, memory);
    };
  }

  const StreamedCall& call_;
  const Cut& cut_;
  const Signature& signature_;
  Backend& backend_;
  Box first_;
  std::int64_t ranges_;
  std::int64_t boxes_;
  std::vector<Rooms> lane_rooms_;

  // Where rows are cut.
  std::vector<Pass> passes_;
  std::int64_t box_tasks_ = 0;
  std::mutex latest_mutex_;
  std::int64_t latest_number_ = -1;
  std::shared_ptr<const Box> latest_;
  Rooms box_rooms_;
  std::vector<Rooms> kept_rooms_;  // For each range, or none.
  std::shared_ptr<Buffer> temporaries_;
  std::optional<Lane> kernels_;
};

}  // namespace

void StreamedCall::run() const { Streamer(*this).run(); }

std::int64_t chunk_count(const Bound& bound, const Cut& cut) {
  std::int64_t count = range_count(cut);
  for (std::size_t axis = 0; axis < cut.items.size(); ++axis)
    count *= divide_up(bound.job.axes[axis].extent, cut.items[axis]);
  return count;
}

}  // namespace vecc::detail
