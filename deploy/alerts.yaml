# Prometheus rules; docs/runbook.md has a section for each.
# Every web process reports the whole service's figures, so replicas are combined with max and never with sum.
groups:
  - name: recourse
    rules:
      - alert: RecourseDown
        expr: absent(recourse_pending_jobs)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No web process can be scraped, or PostgreSQL is away.
      - alert: RecourseRequestsFailing
        expr: max(increase(recourse_failed_requests_total[10m])) > 5
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Requests are failing with errors of ours.
      - alert: RecourseIntakeRefused
        expr: max by (status) (increase(recourse_intake_responses_total{status=~"4.."}[15m])) > 10
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Senders are being refused with status {{ $labels.status }}.
      - alert: RecourseSourceSilent
        expr: >-
          (max by (source) (increase(recourse_source_events_total[24h])) == 0
            and max by (source) (recourse_source_events_total) > 0)
          or (max by (source) (increase(recourse_source_events_total[1h])) == 0
            and max by (source) (increase(recourse_source_events_total[1h] offset 1w)) > 100)
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Source {{ $labels.source }} has sent nothing for a day, or for an hour that is usually busy.
      - alert: RecourseEventsRejected
        expr: >-
          max(increase(recourse_interpreted_events_total{outcome="rejected"}[1h]))
          > 100 + max(increase(recourse_interpreted_events_total{outcome="accepted"}[1h]))
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Most events cannot be used.
      - alert: RecourseBrokerDown
        expr: max(recourse_broker_up) == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Redis is away. Events are stored, and nothing is planned.
      - alert: RecourseNoWorker
        expr: max by (queue) (sum without (device) (recourse_workers)) == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: Queue {{ $labels.queue }} has no worker.
      - alert: RecourseSchedulerStopped
        expr: max by (task) (increase(recourse_scheduler_runs_total{task="lms"}[30m])) == 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Beat has started nothing for half an hour.
      - alert: RecourseLiveWorkLate
        expr: max(recourse_oldest_pending_job_seconds{priority="live"}) > 300
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A live answer has waited over five minutes for its plan.
      - alert: RecourseBackgroundWorkLate
        expr: max(recourse_oldest_pending_job_seconds{priority="background"}) > 6 * 3600
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Training, a weekly review or a backfill has waited over six hours.
      - alert: RecoursePlansSlow
        expr: histogram_quantile(0.95, max by (le) (rate(recourse_time_to_plan_seconds_bucket[15m]))) > 60
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: One plan in twenty takes over a minute.
      - alert: RecourseJobsFailed
        expr: max(recourse_failed_jobs) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Jobs have used up their attempts.
      - alert: RecourseValidityLow
        expr: >-
          max(increase(recourse_counterfactuals_total{valid="false"}[6h]))
          > 200 + 4 * max(increase(recourse_counterfactuals_total{valid="true"}[6h]))
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: Under a fifth of counterfactuals are valid.
      - alert: RecourseGpuLost
        expr: >-
          max(recourse_workers{device="cuda-missing"}) > 0
          or (max(max_over_time(recourse_workers{device="cuda"}[1d])) > 0 unless max(recourse_workers{device="cuda"}) > 0)
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: A worker that should have a GPU has none, or one that ran within the last day is gone.
      - alert: RecourseModelDamaged
        expr: max(recourse_damaged_models) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: A stored tracing model is damaged, and an earlier one has taken its place.
      - alert: RecourseDeliveriesTroubled
        expr: >-
          max(recourse_retrying_deliveries) > 0
          or max(increase(recourse_deliveries_total{state=~"failed|uncertain"}[2h])) > 0
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: Messages or webhooks are not arriving.
      - alert: RecourseWrongKey
        expr: max(recourse_unreadable_secrets) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: RECOURSE_SECRET_KEY cannot decrypt what is stored.
