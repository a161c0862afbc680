// The driver's streams and events.

#include <ranges>

#include "tests/simulator/state.hpp"

namespace vecc::simulator {
namespace {

struct SimulatedStream {
  Card* card;
  std::shared_ptr<Lane> lane;
  bool blocking;  // Whether it takes turns with the legacy stream.
  unsigned long long id;
};

struct SimulatedEvent {
  Card* card;
  bool timed;
  Point point{};
  std::shared_ptr<double> time{};
  int queries = 0;
};

using Streams = Handles<CUstream, SimulatedStream, &Resources::streams>;
using Events = Handles<CUevent, SimulatedEvent, &Resources::events>;

/// A card's streams, the legacy one first. Those that were destroyed stay until they are done.
std::vector<SimulatedStream>& streams_of(Card& card) {
  static auto* const streams = new std::map<Card*, std::vector<SimulatedStream>>;
  std::vector<SimulatedStream>& own = (*streams)[&card];
  if (own.empty()) own.push_back({&card, std::make_shared<Lane>(), false, 0});
  return own;
}

SimulatedStream new_stream(bool blocking) {
  static unsigned long long made = 0;
  Card& card = current_card();
  std::vector<SimulatedStream>& streams = streams_of(card);
  std::erase_if(streams, [](const SimulatedStream& stream) {
    return stream.id != 0 && stream.lane.use_count() == 1;
  });
  streams.push_back({&card, std::make_shared<Lane>(), blocking, ++made});
  return streams.back();
}

bool is_default(CUstream handle) {
  return handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

SimulatedStream find_stream(CUstream handle) {
  if (!is_default(handle)) return Streams::at(handle);
  Card& card = current_card();
  if (handle != CU_STREAM_PER_THREAD) return streams_of(card).front();
  thread_local std::map<Card*, SimulatedStream> own;
  if (!own.contains(&card)) own.emplace(&card, new_stream(true));
  return own.at(&card);
}

CUresult synchronize_context() {
  // The newest stream goes first, as its work is the likeliest to have been meant to go last.
  for (const SimulatedStream& stream : streams_of(current_card()) | std::views::reverse) {
    wait_for(end_of(stream.lane));
  }
  return current_card().sticky;
}

CUresult record_event(CUevent handle, CUstream stream) {
  SimulatedEvent& event = Events::at(handle);
  const auto time = std::make_shared<double>();
  event.point = enqueue(stream, {[time, card = event.card] { *time = card->clock; }, true});
  event.time = time;
  event.queries = 0;
  return CUDA_SUCCESS;
}

CUresult query_event(CUevent handle) {
  SimulatedEvent& event = Events::at(handle);
  // Looking guarantees nothing, but a loop that polls must end.
  if (!event.point.is_reached() && ++event.queries < 4) return CUDA_ERROR_NOT_READY;
  return wait_for(event.point);
}

CUresult time_events(float* milliseconds, CUevent first, CUevent second) {
  const SimulatedEvent& start = Events::at(first);
  const SimulatedEvent& end = Events::at(second);
  require(start.timed && end.timed && start.time && end.time, "an event has no time",
          CUDA_ERROR_INVALID_HANDLE);
  if (!start.point.is_reached() || !end.point.is_reached()) return CUDA_ERROR_NOT_READY;
  return give(milliseconds, static_cast<float>((*end.time - *start.time) * 1e3));
}

}  // namespace

Point enqueue(CUstream stream, Task task) {
  const SimulatedStream own = find_stream(stream);
  for (const SimulatedStream& other : streams_of(*own.card)) {
    if ((own.id == 0 && other.blocking) || (own.blocking && other.id == 0))
      task.after.push_back(end_of(other.lane));
  }
  state().timeline.add(own.lane, std::move(task));
  return end_of(own.lane);
}

CUresult wait_for(const Point& point) {
  state().timeline.reach(point);
  return current_card().sticky;
}

void add_stream_functions(detail::Driver& d) {
  d.context_synchronize = synchronize_context;
  d.stream_create = [](CUstream* stream, unsigned flags) {
    return give(stream, Streams::add(new_stream((flags & CU_STREAM_NON_BLOCKING) == 0)));
  };
  d.stream_destroy = Streams::remove;
  d.stream_id = [](CUstream stream, unsigned long long* id) {
    return give(id, (is_default(stream) ? find_stream(stream) : Streams::of_any_card(stream)).id);
  };
  d.stream_context = [](CUstream stream, CUcontext* context) {
    Card* card = is_default(stream) ? &current_card() : Streams::of_any_card(stream).card;
    return give(context, reinterpret_cast<CUcontext>(card));
  };
  d.stream_synchronize = [](CUstream stream) { return wait_for(enqueue(stream, {})); };
  d.stream_wait = [](CUstream stream, CUevent event, unsigned) {
    enqueue(stream, {.eager = true, .after = {Events::of_any_card(event).point}});
    return CUDA_SUCCESS;
  };
  d.event_create = [](CUevent* event, unsigned flags) {
    return give(event, Events::add({&current_card(), (flags & CU_EVENT_DISABLE_TIMING) == 0}));
  };
  d.event_destroy = Events::remove;
  d.event_record = record_event;
  d.event_query = query_event;
  d.event_synchronize = [](CUevent event) { return wait_for(Events::at(event).point); };
  d.event_elapsed = time_events;
  // Nothing is ever captured.
  d.capture_mode = [](CUstreamCaptureMode*) { return CUDA_SUCCESS; };
  d.capture_status = [](CUstream, CUstreamCaptureStatus* status) {
    return give(status, CU_STREAM_CAPTURE_STATUS_NONE);
  };
  d.capture_info = [](CUstream, CUstreamCaptureStatus* status, auto...) {
    return give(status, CU_STREAM_CAPTURE_STATUS_NONE);
  };
}

}  // namespace vecc::simulator
