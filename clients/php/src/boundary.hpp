#pragma once

#include "engine.hpp"
#include "log.hpp"

namespace memlease::php {

// In a catch block: raises the C++ exception as a PHP one. Returns whether it was a Bailout
// instead.
bool raise_in_php();

// Runs the body of a PHP method. No C++ exception leaves it.
template <typename Body>
void run_method(const Body& body) {
  bool fatal = false;
  try {
    body();
  } catch (...) {
    fatal = raise_in_php();
  }
  if (fatal) zend_bailout();
  log::flush();
}

}  // namespace memlease::php
