#include "fills.hpp"

#include <string>
#include <vector>

#include "lookup.hpp"
#include "ring.hpp"
#include "wire.hpp"

namespace memlease::client {
namespace {

constexpr std::int64_t kNoteSeconds = 60;

std::string note_of(std::string_view key) { return digest_key("memlease:pass", key); }

Storage storage_for(const Fill& fill, std::chrono::seconds absent_ttl) {
  const bool leased = fill.lookup->state == Lookup::State::kGranted;
  Storage storage{.verb = leased ? Verb::kLeaseSet : Verb::kAdd,
                  .key = fill.lookup->key,
                  .exptime = kExpired,
                  .token = fill.lookup->token};
  if (fill.loaded == nullptr) return storage;
  const std::int64_t exptime = fill.loaded->expiry.exptime();
  if (fill.loaded->value) {
    storage.value = *fill.loaded->value;
    storage.flags = fill.loaded->flags;
    storage.exptime = exptime;
  } else if (absent_ttl.count() > 0) {
    storage.flags = kAbsentFlags;
    storage.exptime = Expiry(absent_ttl).exptime();
    if (exptime != 0) storage.exptime = std::min(storage.exptime, exptime);
  }
  return storage;
}

}  // namespace

std::size_t send_fills(Fleet& fleet, std::span<const Fill> fills, Note note) {
  const ClientOptions& options = fleet.config().client;
  std::vector<Storage> storages;
  std::vector<Request> requests;
  for (const Fill& fill : fills) {
    const Storage storage = storage_for(fill, options.absent_ttl);
    if (storage.verb == Verb::kAdd && storage.exptime == kExpired) continue;
    requests.push_back({fill.lookup->node, storages.size()});
    storages.push_back(storage);
  }

  // The note goes first, so that a waiter to whom the lease passes finds it.
  const auto write = [&](Channel& channel, std::span<const Request> share) {
    for (const Request& request : share) {
      const Storage& storage = storages[request.item];
      if (note == Note::kErase) write_delete(channel, note_of(storage.key));
      if (note == Note::kWrite) {
        write_storage(channel, {.key = note_of(storage.key), .exptime = kNoteSeconds});
      }
      write_storage(channel, storage);
    }
  };
  std::size_t stored = 0;
  const auto read = [&](Channel& channel, std::span<const Request> share) {
    for (const Request& request : share) {
      if (note == Note::kErase) read_deleted(channel);
      if (note == Note::kWrite) read_storage_refusal(channel);
      if (!read_storage_refusal(channel) && storages[request.item].exptime != kExpired) ++stored;
    }
  };
  exchange(requests, options.window, write, read);
  return stored;
}

bool has_note(const Lookup& lookup) {
  const std::string note = note_of(lookup.key);
  const std::string_view key = note;
  const ReadoutPtr readout = Readout::of({&key, 1});
  Request request{lookup.node, 0};
  ask(*readout, {&request, 1}, Question::kGet, 1);
  return readout->item(0).has_value();
}

}  // namespace memlease::client
