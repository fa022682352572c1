# Prometheus alert rules, for jobs named memleased and memlease-invalidator that scrape --metrics.
groups:
  - name: memleased
    rules:
      - alert: CacheDown
        expr: up{job="memleased"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer; its keys fall on the gutter or the database."
      - alert: CacheRefusesConnections
        expr: increase(memcached_connections_rejected_total[5m]) > 0 or memcached_accepting_connections == 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is at its limit of connections or open files."
      - alert: CacheRefusesWrites
        expr: increase(memcached_item_no_memory_total[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is full under -M, or slow clients hold its memory."
      - alert: CacheTooSmall
        expr: rate(memcached_items_evicted_total[5m]) > 0 and memlease_oldest_segment_age_seconds < 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} evicts items within a minute of their write."
      - alert: LeasesTimeOut
        expr: rate(memlease_lease_timeouts_total[5m]) > 0.05 * rate(memlease_lease_grants_total[5m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the leases on {{ $labels.instance }} never come back; loaders are slow or failing."
      - alert: GutterInUse
        expr: sum without (command, status) (rate(memcached_commands_total{command="get"}[5m])) > 1 and memlease_gutter == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is taking the keys of a server that clients cannot reach."

  - name: memlease-invalidator
    rules:
      - alert: InvalidatorDown
        expr: up{job="memlease-invalidator"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is not running; cached rows are going stale."
      - alert: InvalidatorUnhealthy
        expr: memlease_invalidator_healthy == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} may be leaving stale values; its /healthz names the cause."
      - alert: InvalidatorFindsNothing
        expr: >
          sum without (server) (increase(memlease_invalidator_deletes_total[1h])) > 1000
          and sum without (server) (increase(memlease_invalidator_delete_hits_total[1h])) == 0
        labels: { severity: warning }
        annotations:
          summary: "No delete of {{ $labels.instance }} finds an item; its rules may misspell the keys."
      - alert: InvalidatorLags
        expr: memlease_invalidator_lag_seconds > 30
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} behind its database."
      - alert: InvalidationsUndelivered
        expr: memlease_invalidator_backlog_age_seconds > 30
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.server }} has not acknowledged its deletes."
      - alert: InvalidatorClearedTables
        expr: increase(memlease_invalidator_keyless_changes_total{cause!="cascade"}[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A change that gave no keys ({{ $labels.cause }}) cleared whole tables from the cache."
