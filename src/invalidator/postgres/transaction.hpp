#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "invalidator/postgres/catalog.hpp"
#include "invalidator/postgres/key_spool.hpp"
#include "invalidator/translator.hpp"

namespace memlease::invalidator {

using Layouts = std::map<Oid, std::vector<PublishedColumn>>;

// What the changes of one transaction have come to, so far.
struct Transaction {
  Xid xid = 0;
  Invalidations keys;
  Tables tables;              // The mapped tables that it changes.
  std::set<Oid> passed_over;  // Relations that were not mapped when their rows came.
  bool truncates = false;

  // Only of one that is sent before its commit.
  Layouts layouts;
  std::optional<KeySpool> spool;

  // Adds an insert, update or delete of a row with that `layout`.
  void add_change(const Message& change, const std::vector<PublishedColumn>& layout,
                  const Catalog& catalog, const Translator& translator);
  void add_truncation(const Message& truncation, const Catalog& catalog,
                      const Translator& translator);

  // At its commit. A relation that joins a mapped table only later changes that table's
  // fingerprint, which clears it.
  void add_late_joiners(const Catalog& catalog, const Translator& translator);
};

}  // namespace memlease::invalidator
