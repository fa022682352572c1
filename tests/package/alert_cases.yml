rule_files: [../../config/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'memcached_commands_total{instance="gutter",command="get",status="hit"}', values: 0+600x20 }
      - { series: 'memcached_commands_total{instance="cache",command="get",status="hit"}', values: 0+600x20 }
      - { series: 'memlease_gutter{instance="gutter"}', values: 1+0x20 }
      - { series: 'memlease_gutter{instance="cache"}', values: 0+0x20 }
      - { series: 'memlease_lease_grants_total{instance="cache"}', values: 0+100x20 }
      - { series: 'memlease_lease_timeouts_total{instance="cache"}', values: 0+10x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GutterInUse
        exp_alerts:
          - exp_labels: { severity: warning, instance: gutter }
            exp_annotations:
              summary: gutter is taking the keys of a server that clients cannot reach.
      - eval_time: 20m
        alertname: LeasesTimeOut
        exp_alerts:
          - exp_labels: { severity: warning, instance: cache }
            exp_annotations:
              summary: Over 5% of the leases on cache never come back; loaders are slow or failing.
  - interval: 1m
    input_series:
      - { series: 'memlease_invalidator_healthy{instance="blind"}', values: 0+0x20 }
      - { series: 'memlease_invalidator_healthy{instance="well"}', values: 1+0x20 }
      - { series: 'memlease_invalidator_deletes_total{instance="blind",server="a"}', values: 0+100x20 }
      - { series: 'memlease_invalidator_delete_hits_total{instance="blind",server="a"}', values: 0+0x20 }
      - { series: 'memlease_invalidator_deletes_total{instance="well",server="a"}', values: 0+100x20 }
      - { series: 'memlease_invalidator_delete_hits_total{instance="well",server="a"}', values: 0+0x20 }
      - { series: 'memlease_invalidator_delete_hits_total{instance="well",server="b"}', values: 0+1x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: InvalidatorUnhealthy
        exp_alerts:
          - exp_labels: { severity: critical, instance: blind }
            exp_annotations:
              summary: blind may be leaving stale values; its /healthz names the cause.
      - eval_time: 20m
        alertname: InvalidatorFindsNothing
        exp_alerts:
          - exp_labels: { severity: warning, instance: blind }
            exp_annotations:
              summary: No delete of blind finds an item; its rules may misspell the keys.
