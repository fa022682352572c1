// The classic, lease and admin commands, on a listener that tells protocols apart.

#include "conversation.hpp"
#include "target.hpp"

void memlease::fuzz::run(std::string_view input) { converse(input, Protocol::kAuto); }
