#include "engine/executor.hpp"

#include "engine/commands.hpp"
#include "engine/lower_tiers.hpp"

namespace memlease {

Pause Executor::execute(const Request& request) {
  Client& client = request.client;
  if (plain_misses_ && client.commands_fetched_for == 0) [[likely]]
    return run(request);
  if (const Pause pause = lower_tiers::bring_in(work_, request)) return pause;
  const Pause pause = run(request);
  if (!pause && client.commands_fetched_for != 0) --client.commands_fetched_for;
  return pause;
}

Pause Executor::run(const Request& request) {
  const Pause pause = dispatch(request);
  if (work_.unpacker.holding()) [[unlikely]]
    packed_items::send_held(work_, request.command(), request.reply);
  return pause;
}

Pause Executor::dispatch(const Request& request) {
  const Command& command = request.command();
  switch (command.op) {
    case Op::kGet:
      // A touch or a test for existence is followed by no fill, and `mg N` is a lease of its own.
      if (AutoPatterns& patterns = work_.cache.auto_patterns;
          !patterns.empty() && request.client.persistent &&
          !command.has(Command::kNoValue | Command::kCreate)) {
        if (AutoPatterns::Pattern* pattern = patterns.find_for_read(command.key)) {
          return commands::auto_leased_get(work_, request, *pattern);
        }
      }
      return commands::get(work_, request);
    case Op::kLeaseGet:
      return commands::lease_get(work_, request);
    case Op::kLeaseWait:
      return commands::lease_wait(work_, request);
    case Op::kPut:
      return commands::put(work_, request);
    case Op::kDelete:
      return commands::remove(work_, request);
    case Op::kArithmetic:
      return commands::arithmetic(work_, request);
    default:
      assert(command.op == Op::kInspect);
      return commands::inspect(work_, request);
  }
}

Status Executor::flush(const Command& command) {
  work_.stats["cmd_flush"].add();
  if (!work_.options.flush_enabled) return Status::kFlushForbidden;
  const Time time = command.flush_delay != 0 ? work_.expiry_for(command.flush_delay) : work_.now;
  work_.cache.flush_at(time, work_.now);
  return Status::kOk;
}

void Executor::disconnect(Client& client) {
  begin();
  client.wait.reset();
  for (const auto& [hash, token] : std::exchange(client.unsent_grants, {})) {
    work_.cache.leases.table_for(hash).give_back(hash, token, false, work_.now);
  }
  client.auto_lease.reset();
}

bool Executor::arrive(std::string_view key, const std::optional<Fetched>& fetched) {
  begin();
  return lower_tiers::arrive(work_, key, fetched);
}

}  // namespace memlease
