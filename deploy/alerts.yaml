# Prometheus alerting rules, as examples to tune. For the Prometheus Operator, this is a PrometheusRule's spec.
# `namespace` is the label that your scrape gives the daemon's pods; it tells installations apart.
groups:
  - name: watchkeeper
    rules:
      - alert: WatchkeeperAbsent
        expr: absent(watchkeeper_build_info)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Watchkeeper is being scraped.

      - alert: WatchkeeperNoLeader
        expr: max by (namespace, workflow) (watchkeeper_leader) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica may write for {{ $labels.workflow }}. `watchkeeper status` says why.

      - alert: WatchkeeperNotSynced
        expr: min by (namespace, machine) (watchkeeper_synced) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.machine }} cannot list what it manages. `watchkeeper doctor` says why."

      - alert: WatchkeeperWatchDown
        expr: max by (namespace, kind) (watchkeeper_watches{health="down"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Changes to {{ $labels.kind }} are not being seen.

      - alert: WatchkeeperWritesFailing
        # 404 and 409 are routine: the target changed, and is read again.
        expr: sum by (namespace, machine, effect) (rate(watchkeeper_effects_total{status!~"2..|404|409"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.machine }} keeps failing at {{ $labels.effect }}."

      - alert: WatchkeeperActorsFaulted
        expr: max by (namespace, machine) (watchkeeper_actors{state="pending.faulted"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The code of {{ $labels.machine }} throws for {{ $value }} objects.

      - alert: WatchkeeperDeletionStuck
        expr: max by (namespace, machine, state) (watchkeeper_longest_in_state_seconds{state=~"finalizing.*"}) > 900
        labels: { severity: warning }
        annotations:
          summary: An object of {{ $labels.machine }} has been in {{ $labels.state }} for {{ $value | humanizeDuration }}.

      - alert: WatchkeeperLongPending
        expr: max by (namespace, machine, state) (watchkeeper_longest_in_state_seconds{state=~"pending.*"}) > 3600
        labels: { severity: info }
        annotations:
          summary: An object of {{ $labels.machine }} has been in {{ $labels.state }} for {{ $value | humanizeDuration }}.

      - alert: WatchkeeperBacklog
        expr: max by (namespace, queue) (watchkeeper_queue_depth{queue=~"observe|effect|status"}) > 500
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} actors are waiting in the {{ $labels.queue }} queue."

      - alert: WatchkeeperStoreFailing
        expr: watchkeeper_store_failing == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot write its state file. Its volume may be full."
