#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace memlease {

// One number that `stats` and /metrics report.
struct StatInfo {
  enum Kind : std::uint8_t {
    kCounter,
    kGauge,
    kCpuTime,  // Counted in microseconds, and shown in seconds.
  };
  // It is reported only if this is in use.
  enum Feature : std::uint8_t { kAlways, kTls, kTlsSessionCache, kWarmUp };

  std::string_view name;
  Kind kind;
  // Its Prometheus name, or "<command> <status>" for a row of memcached_commands_total, or none.
  std::string_view metric;
  std::string_view help;
  Feature feature = kAlways;
};

// clang-format off
inline constexpr auto kStats = std::to_array<StatInfo>({
  {"pid", StatInfo::kGauge, "", "Process id."},
  {"uptime", StatInfo::kGauge, "memcached_uptime_seconds", "Seconds since the start."},
  {"time", StatInfo::kGauge, "memcached_time_seconds", "The server's Unix time."},
  {"pointer_size", StatInfo::kGauge, "", "Bits in a pointer."},
  {"rusage_user", StatInfo::kCpuTime, "memcached_process_user_cpu_seconds_total", "User CPU time."},
  {"rusage_system", StatInfo::kCpuTime, "memcached_process_system_cpu_seconds_total", "System CPU time."},
  {"threads", StatInfo::kGauge, "memlease_threads", "Worker threads."},

  {"max_connections", StatInfo::kGauge, "memcached_max_connections", "The limit set by -c."},
  {"curr_connections", StatInfo::kGauge, "memcached_current_connections", "Open client connections."},
  {"total_connections", StatInfo::kCounter, "memcached_connections_total", "Connections accepted."},
  {"rejected_connections", StatInfo::kCounter, "memcached_connections_rejected_total", "Connections refused at the limit."},
  {"connection_structures", StatInfo::kGauge, "", "The same as curr_connections."},
  {"accepting_conns", StatInfo::kGauge, "memcached_accepting_connections", "0 while the process is out of descriptors."},
  {"listen_disabled_num", StatInfo::kCounter, "memcached_connections_listener_disabled_total", "Times that accepting paused for lack of descriptors."},
  {"conn_yields", StatInfo::kCounter, "memcached_connections_yielded_total", "Times that a busy connection let others go first."},
  {"idle_kicks", StatInfo::kCounter, "memlease_idle_kicks_total", "Connections closed by idle_timeout."},
  {"stall_kicks", StatInfo::kCounter, "memlease_stall_kicks_total", "Stalled transfers cut off because others needed their memory."},
  {"bytes_read", StatInfo::kCounter, "memcached_read_bytes_total", "Bytes received."},
  {"bytes_written", StatInfo::kCounter, "memcached_written_bytes_total", "Bytes sent."},
  {"auth_cmds", StatInfo::kCounter, "memlease_auth_attempts_total", "Attempts to authenticate."},
  {"auth_errors", StatInfo::kCounter, "memlease_auth_errors_total", "Those that failed."},
  {"ssl_handshake_errors", StatInfo::kCounter, "memlease_tls_handshake_errors_total", "TLS handshakes that failed or timed out.", StatInfo::kTls},
  {"ssl_new_sessions", StatInfo::kCounter, "memlease_tls_new_sessions_total", "TLS handshakes that resumed no session.", StatInfo::kTlsSessionCache},
  {"time_since_server_cert_refresh", StatInfo::kGauge, "memlease_tls_certificate_age_seconds", "Seconds since the certificate was loaded.", StatInfo::kTls},

  {"cmd_get", StatInfo::kCounter, "", "Keys read, by lease commands too."},
  {"cmd_set", StatInfo::kCounter, "set hit", "Storage commands, with cas and lease-set."},
  {"cmd_flush", StatInfo::kCounter, "flush hit", "flush_all commands."},
  {"cmd_touch", StatInfo::kCounter, "", "Keys touched."},
  {"cmd_meta", StatInfo::kCounter, "", "me commands."},
  {"cmd_delete_prefix", StatInfo::kCounter, "delete_prefix hit", "delete_prefix commands."},
  {"get_hits", StatInfo::kCounter, "get hit", "Reads that found a value."},
  {"get_misses", StatInfo::kCounter, "get miss", "Reads that did not."},
  {"get_expired", StatInfo::kCounter, "memlease_get_expired_total", "Reads that found an expired item."},
  {"get_flushed", StatInfo::kCounter, "memlease_get_flushed_total", "Reads that found a flushed item."},
  {"delete_hits", StatInfo::kCounter, "delete hit", "Deletes that found an item."},
  {"delete_misses", StatInfo::kCounter, "delete miss", "Deletes that did not."},
  {"incr_hits", StatInfo::kCounter, "incr hit", "Increments that found an item."},
  {"incr_misses", StatInfo::kCounter, "incr miss", "Increments that did not."},
  {"decr_hits", StatInfo::kCounter, "decr hit", "Decrements that found an item."},
  {"decr_misses", StatInfo::kCounter, "decr miss", "Decrements that did not."},
  {"cas_hits", StatInfo::kCounter, "cas hit", "Compare-and-swaps that matched."},
  {"cas_misses", StatInfo::kCounter, "cas miss", "Compare-and-swaps that found no item."},
  {"cas_badval", StatInfo::kCounter, "cas badval", "Compare-and-swaps that found another CAS."},
  {"touch_hits", StatInfo::kCounter, "touch hit", "Touches that found an item."},
  {"touch_misses", StatInfo::kCounter, "touch miss", "Touches that did not."},
  {"store_too_large", StatInfo::kCounter, "memcached_item_too_large_total", "Writes refused for their size."},
  {"store_no_memory", StatInfo::kCounter, "memcached_item_no_memory_total", "Writes refused for lack of memory."},

  {"limit_maxbytes", StatInfo::kGauge, "memcached_limit_bytes", "The memory limit."},
  {"total_malloced", StatInfo::kGauge, "memcached_malloced_bytes", "Item memory in use, with dead bytes."},
  {"hash_bytes", StatInfo::kGauge, "memlease_index_bytes", "Memory of the index."},
  {"bytes", StatInfo::kGauge, "memcached_current_bytes", "Memory of the current items."},
  {"curr_items", StatInfo::kGauge, "memcached_current_items", "Items in the cache."},
  {"total_items", StatInfo::kCounter, "memcached_items_total", "Items stored."},
  {"evictions", StatInfo::kCounter, "memcached_items_evicted_total", "Live items removed to make room."},
  {"evicted_unfetched", StatInfo::kCounter, "memlease_evicted_unfetched_total", "Evicted items that were never read."},
  {"evicted_nonzero", StatInfo::kCounter, "", "Evicted items that had a lifetime."},
  {"evicted_time", StatInfo::kGauge, "", "Seconds for which the item last evicted had not been used."},
  {"reclaimed", StatInfo::kCounter, "memcached_items_reclaimed_total", "Expired or flushed items freed."},
  {"expired_unfetched", StatInfo::kCounter, "memlease_expired_unfetched_total", "Freed items that were never read."},
  {"oldest_segment_age", StatInfo::kGauge, "memlease_oldest_segment_age_seconds", "Seconds since the memory that is next to be evicted was written."},
  {"compacted_bytes", StatInfo::kCounter, "memlease_compacted_bytes_total", "Item bytes moved to make room."},

  {"packed_items", StatInfo::kGauge, "memlease_packed_items", "Items that are compressed."},
  {"packed_bytes_saved", StatInfo::kGauge, "memlease_packed_saved_bytes", "Memory that this saves."},
  {"packed_hits", StatInfo::kCounter, "memlease_packed_hits_total", "Reads that unpacked a value."},
  {"packed_promotions", StatInfo::kCounter, "memlease_packed_promotions_total", "Items stored unpacked again, because they were read often or changed."},
  {"packed_damaged", StatInfo::kCounter, "memlease_packed_damaged_total", "Packed values that could not be read, and were misses."},
  {"packing_seconds", StatInfo::kCpuTime, "memlease_packing_cpu_seconds_total", "CPU time of the thread that packs and trains."},
  {"dictionaries", StatInfo::kGauge, "memlease_dictionaries", "Compression dictionaries in memory."},
  {"dictionary_changes", StatInfo::kCounter, "memlease_dictionary_changes_total", "Times that another dictionary was taken into use."},

  {"cmd_lease_get", StatInfo::kCounter, "memlease_lease_gets_total", "Keys read by lease-get and lease-wait."},
  {"cmd_lease_set", StatInfo::kCounter, "memlease_lease_sets_total", "lease-set commands."},
  {"lease_grants", StatInfo::kCounter, "memlease_lease_grants_total", "Leases granted."},
  {"lease_hot_misses", StatInfo::kCounter, "memlease_lease_hot_misses_total", "Misses answered without a lease, because another reader is filling."},
  {"lease_waits", StatInfo::kCounter, "memlease_lease_waits_total", "Requests held for a fill."},
  {"lease_fills", StatInfo::kCounter, "memlease_lease_fills_total", "Fills stored."},
  {"lease_fills_refused", StatInfo::kCounter, "memlease_lease_fills_refused_total", "Fills not stored: stale, unknown or held off."},
  {"lease_voided", StatInfo::kCounter, "memlease_lease_voided_total", "Leases voided."},
  {"lease_timeouts", StatInfo::kCounter, "memlease_lease_timeouts_total", "Leases that never came back."},
  {"curr_leases", StatInfo::kGauge, "memlease_current_leases", "Open leases."},
  {"curr_lease_waiters", StatInfo::kGauge, "memlease_current_lease_waiters", "Keys that held requests are waiting for."},
  {"curr_hold_offs", StatInfo::kGauge, "memlease_current_hold_offs", "Keys that are held off."},
  {"hold_offs_refused", StatInfo::kCounter, "memlease_hold_offs_refused_total", "Deletes whose hold-off was not kept, because there were too many."},
  {"gutter", StatInfo::kGauge, "memlease_gutter", "1 if role is gutter."},

  {"warm_active", StatInfo::kGauge, "memlease_warm_active", "1 until the warm-up ends.", StatInfo::kWarmUp},
  {"warm_hits", StatInfo::kCounter, "memlease_warm_hits_total", "Values fetched from the peer and kept.", StatInfo::kWarmUp},
  {"warm_misses", StatInfo::kCounter, "memlease_warm_misses_total", "Fetches that the peer had no value for.", StatInfo::kWarmUp},
  {"warm_overtaken", StatInfo::kCounter, "memlease_warm_overtaken_total", "Fetched values dropped because a write came first.", StatInfo::kWarmUp},
  {"warm_errors", StatInfo::kCounter, "memlease_warm_errors_total", "Fetches that the peer did not answer.", StatInfo::kWarmUp},
  {"warm_deletes", StatInfo::kCounter, "memlease_warm_deletes_total", "Deletes that the peer acknowledged.", StatInfo::kWarmUp},

  {"log_watchers", StatInfo::kGauge, "memlease_watchers", "Connections running watch."},
  {"log_watcher_skipped", StatInfo::kCounter, "memlease_watcher_skipped_total", "Lines that a slow watcher missed."},
});
// clang-format on

// A row of kStats, found by name when the program is compiled.
struct Stat {
  consteval Stat(const char* name) {
    while (kStats.at(row).name != name) ++row;
  }

  std::size_t row = 0;
};

}  // namespace memlease
