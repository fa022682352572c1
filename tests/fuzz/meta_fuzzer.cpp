// The meta commands. Its seeds and its dictionary are what set it apart from the text fuzzer.

#include "conversation.hpp"
#include "target.hpp"

void memlease::fuzz::run(std::string_view input) { converse(input, Protocol::kText); }
