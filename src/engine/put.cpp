#include "engine/commands.hpp"

namespace memlease::commands {
namespace {

bool joins(const Command& command) {
  return command.mode == Mode::kAppend || command.mode == Mode::kPrepend;
}

bool is_cas(const Command& command) {
  return command.has(Command::kCompare) && !joins(command) && command.mode != Mode::kAdd;
}

// Whether the put may go ahead, given the item that it sees.
Status check(const Workspace& work, const KeyHandle& key, const Command& command, const Item* old) {
  const bool compares = command.has(Command::kCompare);
  const std::uint64_t cas = old != nullptr && compares ? work.shown_cas(key.cas()) : 0;
  if (is_cas(command)) {
    if (old == nullptr) return Status::kNotFound;
    const bool accepted =
        command.cas == cas || (command.has(Command::kInvalidate) && command.cas < cas);
    if (command.cas == 0 || !accepted) return Status::kExists;
  } else if (command.mode == Mode::kAdd) {
    if (old != nullptr) return Status::kNotStored;
  } else if (old == nullptr) {
    if (!joins(command) || !command.has(Command::kCreate)) return Status::kNotStored;
  } else if (joins(command)) {
    if (compares && command.cas != 0 && command.cas != cas) return Status::kExists;
    const std::size_t joined = old->value_size() + command.body_size;
    if (work.options.too_large(command.key.size(), joined, old->flags())) return Status::kNotStored;
  }
  const bool fills = old == nullptr || old->kind() != ItemKind::kNormal;
  return fills && work.held_off(command) ? Status::kNotStored : Status::kOk;
}

// Stores the value, by the rules of the command's mode alone.
Attempt store(Workspace& work, KeyHandle& key, const Command& command, Content content,
              Result& result) {
  const Item* old = Workspace::visible(key, command);
  const bool compares = is_cas(command);
  if (command.mode != Mode::kSet || compares) result.status = check(work, key, command, old);
  if (result.status != Status::kOk) {
    if (compares) work.stats[old == nullptr ? Stat("cas_misses") : Stat("cas_badval")].add();
    if (old == nullptr && !compares) work.outdate_hidden_item(key, command);
    return Attempt::kFinished;
  }

  Attributes attributes = work.new_attributes(
      command, work.expiry_for(joins(command) ? command.create_exptime : command.exptime));
  if (joins(command) && old != nullptr) {
    attributes = work.kept_attributes(command, *old);
    content.join = command.mode == Mode::kAppend ? Content::Join::kAppend : Content::Join::kPrepend;
  } else if (compares && command.cas != key.cas()) {
    // An outdated value is stored as invalid, and lives no longer than the one that it replaces.
    attributes.expires = old->expires();
    attributes.kind = ItemKind::kInvalid;
    attributes.refresh_taken = old->refresh_taken();
  }

  result.value.size = command.body_size;
  if (attributes.expires <= work.now) [[unlikely]] {
    work.bury(key);
    result.cas = work.shown_cas(attributes.cas.value_or(key.unused_cas()));
  } else {
    if (!key.store(attributes, content)) return Attempt::kNeedsRoom;
    result.cas = work.shown_cas(key.cas());
    if (content.join != Content::Join::kReplace) result.value.size = key.item()->value().size;
  }
  work.stats["total_items"].add();
  if (compares) work.stats["cas_hits"].add();
  return Attempt::kFinished;
}

// A fill that is not stored is still new enough for those who came before its lease was voided.
Offer unstored_offer(const Workspace& work, KeyHandle& key, const Command& command,
                     const Content& content) {
  const Attributes attributes = work.new_attributes(command, work.expiry_for(command.exptime));
  return {content.value(), attributes.flags, key.unused_cas(),
          std::min(attributes.expires, attributes.cap)};
}

[[gnu::noinline]] Attempt fill(Workspace& work, KeyHandle& key, const Request& request,
                               const Content& content, Result& result) {
  const Command& command = request.command();
  const Time expires = work.expiry_for(command.exptime);
  const bool accepted = work.leases_of(command).accepts_fill(command.token);
  if (expires <= work.now) {
    work.end_write(key, request, {Write::kRefusedFill, command.token}, false);
  } else if (accepted) {
    if (!key.store(work.new_attributes(command, expires), content)) return Attempt::kNeedsRoom;
    result.cas = work.shown_cas(key.cas());
    result.value.size = command.body_size;
    work.end_write(key, request, {Write::kFill, command.token}, true);
    work.stats["total_items"].add();
    work.stats["lease_fills"].add();
  } else {
    const Offer offer = unstored_offer(work, key, command, content);
    work.end_write(key, request, {Write::kRefusedFill, command.token}, false, &offer);
  }
  work.stats["cmd_lease_set"].add();
  if (!accepted) work.stats["lease_fills_refused"].add();
  result.status = accepted ? Status::kOk : Status::kNotStored;
  return Attempt::kFinished;
}

// Nothing unless the put follows a miss on its connection, under auto-lease.
[[gnu::noinline]] std::optional<AutoLease::Fill> as_auto_fill(Workspace& work,
                                                              const Request& request,
                                                              const Value& value) {
  const Command& command = request.command();
  const AutoLease& auto_lease = *request.client.auto_lease;
  const bool may_fill = command.op == Op::kPut && !command.has(Command::kCompare) &&
                        (command.mode == Mode::kSet || command.mode == Mode::kAdd);
  if (!may_fill || !auto_lease.has_missed(command.hash)) return std::nullopt;
  KeyLeases leases = work.leases_of(command);
  return auto_lease.judge(leases, command, value, work.now);
}

// A `set` is answered as if it were stored and evicted at once, so no other value may outlive it.
void drop_auto_fill(Workspace& work, KeyHandle& key, const Request& request, const Content& content,
                    const AutoLease::Fill& fill, Result& result) {
  const Command& command = request.command();
  const Offer offer = unstored_offer(work, key, command, content);
  const Item* item = key.item();
  const bool already_there =
      item != nullptr && item->kind() == ItemKind::kNormal && !item->packed() &&
      item->expires() <= offer.expires &&
      digest_of(item->value(), item->flags()) == digest_of(offer.value, offer.flags);
  if (command.mode == Mode::kAdd) {
    result.status = Status::kNotStored;
  } else if (!already_there) {
    work.bury(key);
  }
  result.cas = work.shown_cas(offer.cas);
  result.value.size = command.body_size;
  work.end_write(key, request, {Write::kDroppedFill, fill.token}, false,
                 fill.answers_waiters ? &offer : nullptr);
  work.stats["lease_fills_refused"].add();
  ++work.cache.auto_patterns.find(command.key)->dropped_fills;
}

[[gnu::noinline]] Attempt auto_fill(Workspace& work, KeyHandle& key, const Request& request,
                                    const Content& content, const AutoLease::Fill& fill,
                                    Result& result) {
  const Command& command = request.command();
  const bool deletes = work.expiry_for(command.exptime) <= work.now;
  if (fill.fresh || deletes) {
    if (store(work, key, command, content, result) == Attempt::kNeedsRoom)
      return Attempt::kNeedsRoom;
    const bool stored = result.status == Status::kOk && !deletes;
    work.end_write(key, request, {deletes ? Write::kChange : Write::kAutoFill, fill.token}, stored);
    if (stored) work.stats["lease_fills"].add();
  } else {
    drop_auto_fill(work, key, request, content, fill, result);
  }
  request.client.auto_lease->note_fill(command, fill, work.now);
  return Attempt::kFinished;
}

}  // namespace

[[gnu::flatten]] Pause put(Workspace& work, const Request& request) {
  const Command& command = request.command();
  if (command.fault != Status::kOk) [[unlikely]]
    return refuse_write(work, request, command.fault);
  if (work.options.too_large(command.key.size(), command.body_size, command.flags)) [[unlikely]]
    return refuse_write(work, request, Status::kTooLarge);

  Result result;
  const auto attempt = [&](KeyHandle& key, const Content& content) {
    if (command.mode == Mode::kFill) return fill(work, key, request, content, result);
    if (request.client.auto_lease) [[unlikely]] {
      if (const auto judged = as_auto_fill(work, request, content.value())) {
        return auto_fill(work, key, request, content, *judged, result);
      }
    }
    if (store(work, key, command, content, result) == Attempt::kNeedsRoom)
      return Attempt::kNeedsRoom;
    work.end_write(key, request, {command.mode == Mode::kSet ? Write::kSet : Write::kChange},
                   result.status == Status::kOk);
    return Attempt::kFinished;
  };
  if (const Room room = work.with_content(command, request.upload, attempt); room != Room::kMade)
      [[unlikely]] {
    const Pause pause = work.await_room(room, request.client);
    return pause ? pause : refuse_write(work, request, Status::kNoMemory);
  }
  work.stats["cmd_set"].add();
  request.client.blocked_since.reset();
  return work.answer(request, result);
}

[[gnu::noinline]] Pause refuse_write(Workspace& work, const Request& request, Status reason) {
  const Command& command = request.command();
  if (reason == Status::kTooLarge) work.stats["store_too_large"].add();
  if (reason == Status::kNoMemory) work.stats["store_no_memory"].add();
  KeyHandle key = work.lock(command);
  Write write;
  if (command.mode == Mode::kFill) {
    work.stats["cmd_lease_set"].add();
    work.stats["lease_fills_refused"].add();
    write = {Write::kRefusedFill, command.token};
  } else {
    // The client meant to replace the old value, so that must not be served again.
    const bool overwrites = command.has(Command::kMeta) ||
                            (command.mode == Mode::kSet && !command.has(Command::kCompare));
    if (overwrites && reason != Status::kBadData) key.remove();
    if (const auto judged =
            request.client.auto_lease ? as_auto_fill(work, request, {}) : std::nullopt) {
      write.token = judged->token;
      request.client.auto_lease->note_fill(command, *judged, work.now);
    }
  }
  work.end_write(key, request, write, false);
  return work.answer(request, {.status = reason});
}

}  // namespace memlease::commands
