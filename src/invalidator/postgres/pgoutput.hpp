// The messages of logical replication with pgoutput, protocol version 2.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "invalidator/key_template.hpp"

namespace memlease::invalidator {

using Lsn = std::uint64_t;
using Oid = std::uint32_t;
using Xid = std::uint32_t;

struct PublishedColumn {
  std::string name;  // In lower case.
  bool in_identity = false;
  bool is_bytea = false;
};

struct Datum {
  enum class Kind { kNull, kUnchanged, kText };  // An unchanged TOAST value is left out.

  Kind kind = Kind::kNull;
  std::string_view text;
};

// Its views are into the bytes that it was decoded from.
struct Message {
  enum class Kind {
    kOther,
    kKeepalive,
    kBegin,
    kCommit,
    // A large transaction is sent in blocks while it runs, and its outcome follows.
    kBlockStart,
    kBlockEnd,
    kBlocksCommit,
    kBlocksAbort,
    kRelation,
    kInsert,
    kUpdate,
    kDelete,
    kTruncate,
  };

  Kind kind = Kind::kOther;
  Lsn end = 0;  // kKeepalive: all commits before it have been sent. A commit: its end.
  Xid xid = 0;  // kBegin, kBlockStart, kBlocksCommit and kBlocksAbort.
  Oid relation = 0;
  std::vector<PublishedColumn> columns;  // kRelation.
  std::vector<Datum> before;             // Empty if an update left the replica identity alone.
  std::vector<Datum> after;
  std::vector<Oid> truncated;

  // Reads what the server sends while it streams. Throws Unreadable.
  static Message decode(std::string_view bytes, bool in_block);

  // A column's value in the old or the new row of a change to a table of that `layout`. It is
  // unknown if the log does not tell. Throws Unreadable.
  Text old_value(const std::vector<PublishedColumn>& layout, const std::string& column) const;
  Text new_value(const std::vector<PublishedColumn>& layout, const std::string& column) const;
};

// Tells the server how far the log has been read, and how far it may be dropped. Asks for a
// keepalive in return.
std::string encode_progress(Lsn read, Lsn released);

// "16/B374D848". Parsing throws LogGap.
std::string lsn_text(Lsn lsn);
Lsn parse_lsn(std::string_view text);

}  // namespace memlease::invalidator
