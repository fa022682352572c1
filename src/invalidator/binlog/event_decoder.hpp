#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "invalidator/binlog/compression.hpp"
#include "invalidator/binlog/event.hpp"
#include "invalidator/byte_reader.hpp"

namespace memlease::invalidator {

// Reads the events of MariaDB's and MySQL's binary logs, in the order that a server sends them.
// Every call may throw Unreadable.
class EventDecoder {
 public:
  // `bytes` must last until next_unpacked() gives none.
  Event decode(std::string_view bytes);

  // The next event from within the last, if that was a compressed transaction.
  std::optional<Event> next_unpacked();

 private:
  Event decode_body(unsigned type, ByteReader body, bool ignorable);
  Event statement(ByteReader body, std::size_t extra_header, bool compressed);
  Event rows(ByteReader body, Event::Change change, bool has_extra, bool compressed);

  bool has_checksums_ = false;
  std::optional<PackedTransaction> transaction_;
  std::string unpacked_;  // An event from within `transaction_`.
  std::string inflated_;  // The compressed part of an event of MariaDB's.
};

}  // namespace memlease::invalidator
