#pragma once

#include <memory>

#include "engine/executor.hpp"
#include "session/host.hpp"
#include "session/task.hpp"

// The commands that look after the server, rather than a key. Each writes its reply, or returns the
// task that will.
namespace memlease::admin {

struct Context {
  Executor& executor;
  const Host& host;
  Client& client;
  Output& output;
  bool may_report_at_length;
};

// An Op::kAdmin, which only the text protocol has.
std::unique_ptr<Task> run(const Command& command, const Context& context);

// An Op::kStats.
std::unique_ptr<Task> text_stats(const Command& command, const Context& context);
std::unique_ptr<Task> binary_stats(const Command& command, const Context& context);

}  // namespace memlease::admin
