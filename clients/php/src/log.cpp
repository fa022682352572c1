#include "log.hpp"

#include <php.h>

#include "memlease/message_queue.hpp"

namespace memlease::php::log {
namespace {

MessageQueue messages;

}  // namespace

void queue(std::string_view message) { messages.push(message); }

void flush() {
  if (messages.empty()) return;
  for (const std::string& message : messages.take()) php_log_err(("memlease: " + message).c_str());
}

}  // namespace memlease::php::log
