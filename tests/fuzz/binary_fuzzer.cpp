// The binary protocol.

#include "conversation.hpp"
#include "target.hpp"

void memlease::fuzz::run(std::string_view input) { converse(input, Protocol::kBinary); }
