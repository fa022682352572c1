#pragma once

#include <Python.h>
#include <unistd.h>

namespace memlease::python {

// Lets other Python threads run while it lives. Unlike pybind11's, it is safe in a daemon thread.
class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) {}
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;

  ~GilReleased() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // Python is exiting, and ends this thread by unwinding it, which would abort the process.
      while (true) pause();
    }
  }

 private:
  PyThreadState* const state_;
};

template <typename Action>
auto without_gil(const Action& action) {
  const GilReleased released;
  return action();
}

}  // namespace memlease::python
