# Example Prometheus rules for hookonce. They assume a scrape job named hookonce.
# Gauges that are read from the store are the same on every node, hence max.
groups:
  - name: hookonce
    rules:
      - alert: HookonceUnreachable
        expr: up{job="hookonce"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped, and may be missing webhooks."

      - alert: HookonceNotReady
        expr: hookonce_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers webhooks with 503."

      - alert: HookonceDiskFilling
        expr: predict_linear(hookonce_disk_free_bytes[6h], 86400) < hookonce_disk_min_free_bytes
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "At this rate, {{ $labels.instance }} stops taking webhooks within a day."

      - alert: HookonceTargetDown
        expr: max by (target) (hookonce_breaker_open unless hookonce_paused == 1) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Target {{ $labels.target }} is down, and its deliveries are held."

      - alert: HookonceDeadDeliveries
        expr: max by (target) (hookonce_deliveries{status="dead"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Target {{ $labels.target }} has {{ $value }} dead deliveries to replay or discard."

      - alert: HookonceOldBacklog
        expr: max by (target) (hookonce_backlog_age_seconds unless hookonce_paused == 1) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The oldest event for {{ $labels.target }} arrived {{ $value | humanizeDuration }} ago."

      - alert: HookonceOrphans
        expr: max by (target) (hookonce_orphans) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Deliveries to {{ $labels.target }} are held, as their source or target has left the settings."

      - alert: HookonceWrongSecret
        expr: >-
          sum by (source) (increase(hookonce_refused_total{cause=~"mismatch|stale"}[15m])) >= 3
          unless sum by (source) (increase(hookonce_received_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Source {{ $labels.source }} refuses every signature. Check its secret and the clock."

      - alert: HookonceSourceSilent
        expr: max by (subject) (hookonce_concern{cause="silent"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "Source {{ $labels.subject }} has been silent for longer than its expect_every."

      - alert: HookonceSlowAcknowledgements
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(hookonce_acknowledgement_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over a second to answer some webhooks."

      - alert: HookonceReloadFailed
        expr: hookonce_last_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs on its old settings, and the new ones would fail at a restart."
