#include "updates.hpp"

#include "exchange.hpp"
#include "text.hpp"
#include "writes.hpp"

namespace memlease::client {
namespace {

// One change, in its three parts.
struct Update {
  FunctionRef<void(Channel&)> write;
  // Sets the verdict for a reply that is particular to the command, or else returns false.
  FunctionRef<bool(std::string_view reply, Outcome&)> understand;
  FunctionRef<Report(const Node& home)> update_others;
};

Outcome run(Fleet& fleet, std::string_view key, const Update& update) {
  Node& home = fleet.home(key);
  if (!home.readable()) return {{home.about(home.last_failure())}, Verdict::kUnreachable};

  Outcome outcome;
  const auto write = [&update](Channel& channel, auto /*share*/) { update.write(channel); };
  const auto read = [&](Channel& channel, auto /*share*/) {
    const std::string_view reply = channel.read_line();
    if (reply == "NOT_FOUND") {
      outcome.verdict = Verdict::kMissing;
    } else if (!update.understand(reply, outcome)) {
      if (!reply.starts_with("SERVER_ERROR")) throw_unexpected(reply);
      outcome = {{home.about("it refused: " + quote(reply))}, Verdict::kRefused};
    }
  };
  Request request{&home, 0};
  const auto update_others = [&] {
    if (!fleet.placement().has_several_places()) return;
    Report others = update.update_others(home);
    if (outcome.ok()) outcome.error = std::move(others.error);
  };
  // A change that was interrupted, or that went unanswered, may still have been made.
  try {
    for (const Failure& failure : exchange({&request, 1}, 1, write, read)) {
      outcome = {{home.about(failure.reason)}, Verdict::kUnreachable};
    }
  } catch (...) {
    update_others();
    throw;
  }
  if (outcome.done() || outcome.verdict == Verdict::kUnreachable) update_others();
  return outcome;
}

auto remove_others(Fleet& fleet, const std::string_view& key) {
  return [&fleet, &key](const Node& home) { return remove_everywhere(fleet, {&key, 1}, &home); };
}

}  // namespace

Outcome store_at_home(Fleet& fleet, const Storage& storage) {
  const auto understand = [&storage](std::string_view reply, Outcome& outcome) {
    if (reply == "STORED") {
      outcome.verdict = Verdict::kDone;
    } else if (reply == "NOT_STORED" || reply == "EXISTS") {
      outcome.verdict = storage.verb == Verb::kReplace ? Verdict::kMissing : Verdict::kExists;
    } else {
      return false;
    }
    return true;
  };
  const auto write = [&storage](Channel& channel) { write_storage(channel, storage); };
  return run(fleet, storage.key, {write, understand, remove_others(fleet, storage.key)});
}

Outcome count_at_home(Fleet& fleet, std::string_view verb, std::string_view key,
                      std::uint64_t delta) {
  const auto understand = [&key](std::string_view reply, Outcome& outcome) {
    if (reply.starts_with("CLIENT_ERROR cannot increment or decrement")) {
      outcome = {{"the value of " + quote(key) + " is not a counter"}, Verdict::kRefused};
      return true;
    }
    const auto number = to_number<std::uint64_t>(take_word(reply));
    if (number) outcome = {{}, Verdict::kDone, *number};
    return number.has_value();
  };
  const auto write = [&](Channel& channel) { write_command(channel, verb, key, delta); };
  return run(fleet, key, {write, understand, remove_others(fleet, key)});
}

Outcome touch_at_home(Fleet& fleet, std::string_view key, Expiry expiry) {
  const auto understand = [](std::string_view reply, Outcome& outcome) {
    if (reply == "TOUCHED") outcome.verdict = Verdict::kDone;
    return reply == "TOUCHED";
  };
  const auto write = [&](Channel& channel) {
    write_command(channel, "touch", key, expiry.exptime());
  };
  const auto touch_others = [&](const Node& home) {
    return touch_everywhere(fleet, key, expiry, &home);
  };
  return run(fleet, key, {write, understand, touch_others});
}

}  // namespace memlease::client
