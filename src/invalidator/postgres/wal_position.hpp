#pragma once

#include <iomanip>
#include <sstream>
#include <string>

#include "invalidator/postgres/catalog.hpp"
#include "invalidator/postgres/pgoutput.hpp"
#include "invalidator/source.hpp"

namespace memlease::invalidator {

// A Position of PostgreSQL's.
struct WalPosition {
  std::string history;  // The cluster and its timeline. In another, `lsn` means nothing.
  Lsn lsn = 0;
  Fingerprints fingerprints;  // Of the tables as they were last seen.

  // Throws LogGap.
  static WalPosition parse(const Position& text) {
    WalPosition position;
    std::istringstream stream(text);
    std::string kind;
    std::string lsn;
    stream >> kind >> position.history >> lsn;
    if (kind != "postgresql") throw LogGap("the saved position is not PostgreSQL's");
    position.lsn = parse_lsn(lsn);
    for (TableName name; stream >> std::quoted(name.schema) >> std::quoted(name.table);) {
      stream >> position.fingerprints[name];
    }
    return position;
  }

  Position to_string() const {
    std::ostringstream text;
    text << "postgresql " << history << ' ' << lsn_text(lsn);
    for (const auto& [name, fingerprint] : fingerprints) {
      text << ' ' << std::quoted(name.schema) << ' ' << std::quoted(name.table) << ' '
           << fingerprint;
    }
    return text.str();
  }
};

}  // namespace memlease::invalidator
