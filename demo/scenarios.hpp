// Five things that go wrong with a look-aside cache, each run without and with its remedy.
#pragma once

#include "demo/mysql_server.hpp"

namespace memlease::demo {

struct Outcome {
  int reads = 0;
  int database_reads = 0;
  int stale_reads = 0;        // Older than a write that had returned before the read began.
  int stale_values_left = 0;  // In either cluster, once everything has settled.
};

// A primary with the shop's table, and its replica. Scenarios can share them, one at a time.
struct Databases {
  Databases();

  MysqlServer primary;
  MysqlServer replica;
};

enum class Remedy { kWithout, kWith };

Outcome herd_on_a_hot_key(Databases& databases, Remedy leases);
Outcome killed_server(Databases& databases, Remedy gutter);
Outcome cold_cluster(Databases& databases, Remedy warm_up);
Outcome write_in_plain_sql(Databases& databases, Remedy invalidator);
Outcome write_from_replica_region(Databases& databases, Remedy markers_and_invalidator);

}  // namespace memlease::demo
