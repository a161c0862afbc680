#pragma once

// nanobind's guards abort the process if a daemon thread takes the GIL while Python exits, since
// Python then unwinds that thread. These leave it asleep, as Python 3.14 does itself.

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace vecc::python {

template <class Take>
auto take_gil(const Take& take) {
  try {
    return take();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

/// Lets other threads run, if this one holds the GIL.
class Unlocked {
 public:
  Unlocked() : state_(PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    if (state_ != nullptr) take_gil([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

class Locked {
 public:
  Locked() : state_(take_gil(PyGILState_Ensure)) {}
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace vecc::python
