#pragma once

// What the parts of the simulated driver share. One lock guards it all.

#include <deque>
#include <map>
#include <mutex>

#include "tests/simulator/controls.hpp"
#include "tests/simulator/timeline.hpp"

namespace vecc::simulator {

/// Also its primary context.
struct Card {
  Model model;
  CUdevice ordinal = 0;
  const detail::Backend* backend = nullptr;  ///< So that LeakSanitizer can reach it.
  Resources live{};
  Activity activity{};
  CUresult sticky = CUDA_SUCCESS;
  CUresult next_kernel = CUDA_SUCCESS;
  double clock = 0;  ///< Seconds spent on kernels, which is what events measure.
  std::int64_t pool_bytes = 0;
  std::int64_t pool_reserved = 0;
};

struct State {
  std::mutex mutex;
  std::deque<Card> cards;
  Timeline timeline;
};

State& state();

/// Thrown for a call that breaks CUDA's rules.
struct Misuse {
  CUresult result;
  const char* why;
};

inline void require(bool condition, const char* why, CUresult result = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Misuse{result, why};
}

/// The card whose context is current on this thread.
Card& current_card();

inline void require_current(const Card* card) {
  require(card == &current_card(), "it belongs to another card", CUDA_ERROR_INVALID_HANDLE);
}

template <class Target, class Source>
CUresult give(Target* target, Source value) {
  *target = value;
  return CUDA_SUCCESS;
}

/// The live objects of one kind, each of which has a `card`. No handle is used twice.
template <class Handle, class Object, std::int64_t Resources::* count>
class Handles {
 public:
  static Handle add(Object object) {
    static std::uintptr_t next = 16;
    ++(object.card->live.*count);
    return all().emplace(reinterpret_cast<Handle>(next++), std::move(object)).first->first;
  }
  static Object& of_any_card(Handle handle) {
    require(all().contains(handle), "there is no such handle", CUDA_ERROR_INVALID_HANDLE);
    return all().at(handle);
  }
  static Object& at(Handle handle) {
    Object& object = of_any_card(handle);
    require_current(object.card);
    return object;
  }
  static CUresult remove(Handle handle) {
    --(at(handle).card->live.*count);
    all().erase(handle);
    return CUDA_SUCCESS;
  }

 private:
  static std::map<Handle, Object>& all() {
    static auto* const objects = new std::map<Handle, Object>;  // Globals use it at exit.
    return *objects;
  }
};

/// Adds to a stream of the current card, and returns the moment when the task is done.
Point enqueue(CUstream stream, Task task);
/// Returns the current card's sticky error, if it has one by then.
CUresult wait_for(const Point& point);

void add_stream_functions(detail::Driver& d);
void add_memory_functions(detail::Driver& d);
void add_kernel_functions(detail::Driver& d);

}  // namespace vecc::simulator
