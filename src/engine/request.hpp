#pragma once

#include <concepts>
#include <span>

#include "command/command.hpp"
#include "engine/client.hpp"
#include "store/upload.hpp"

namespace memlease {

// Refers to a function that takes a command's result. That may point into an item, and so is good
// only during the call.
class Reply {
 public:
  template <std::invocable<const Result&> Function>
  Reply(const Function& function)
      : function_(&function), call_([](const void* erased, const Result& result) {
          (*static_cast<const Function*>(erased))(result);
        }) {}

  void operator()(const Result& result) const { call_(function_, result); }

 private:
  const void* function_;
  void (*call_)(const void*, const Result&);
};

// A command to run, with its surroundings.
struct Request {
  const Command& command() const { return commands.front(); }

  // The first has a key and its hash. The others are those behind it in its batch.
  std::span<const Command> commands;
  Client& client;
  Reply reply;
  Upload* upload = nullptr;  // A put's value, if that is not in the command.
  // How far the input reaches, as Command::end counts, with what is yet to be read.
  std::size_t input_end = 0;
};

}  // namespace memlease
