# promtool test rules deploy/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: A healthy service on two replicas raises nothing
    interval: 1m
    input_series:
      - { series: 'recourse_pending_jobs{instance="a"}', values: 3x120 }
      - { series: 'recourse_broker_up{instance="a"}', values: 1x120 }
      - { series: 'recourse_broker_up{instance="b"}', values: 1x120 }
      - { series: 'recourse_workers{queue="gpu",device="cpu"}', values: 0x120 }
      - { series: 'recourse_workers{queue="gpu",device="cuda"}', values: 1x120 }
      - { series: 'recourse_oldest_pending_job_seconds{priority="live"}', values: 2x120 }
      - { series: 'recourse_oldest_pending_job_seconds{priority="background"}', values: 900x120 }
      - { series: 'recourse_source_events_total{source="new"}', values: 0x120 }
      - { series: 'recourse_source_events_total{source="moodle"}', values: 0+50x120 }
      - { series: 'recourse_scheduler_runs_total{task="lms"}', values: 0+1x120 }
      - { series: 'recourse_time_to_plan_seconds_bucket{le="60.0"}', values: 0+10x120 }
      - { series: 'recourse_time_to_plan_seconds_bucket{le="+Inf"}', values: 0+10x120 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 2h, exp_samples: [] }

  - name: A source that stops at a busy hour is noticed long before a day has passed
    interval: 4m
    input_series:
      - { series: 'recourse_source_events_total{source="busy"}', values: 0+40x2700 108000x100 }
      - { series: 'recourse_source_events_total{source="quiet"}', values: 0+1x2700 2700x100 }
    promql_expr_test:
      - expr: count by (source) (ALERTS{alertname="RecourseSourceSilent",alertstate="firing"})
        eval_time: 182h
        exp_samples: [{ labels: '{source="busy"}', value: 1 }]

  - name: A worker that never had its GPU is noticed
    interval: 1m
    input_series:
      - { series: 'recourse_workers{queue="gpu",device="cuda-missing"}', values: 1x20 }
    promql_expr_test:
      - expr: count(ALERTS{alertname="RecourseGpuLost",alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: Every alert fires on its own fault
    interval: 1m
    input_series:
      - { series: 'recourse_failed_requests_total{status="500"}', values: 0+2x120 }
      - { series: 'recourse_intake_responses_total{status="401"}', values: 0+2x120 }
      - { series: 'recourse_source_events_total{source="moodle"}', values: 50x120 }
      - { series: 'recourse_interpreted_events_total{outcome="rejected"}', values: 0+9x120 }
      - { series: 'recourse_interpreted_events_total{outcome="accepted"}', values: 0+1x120 }
      - { series: recourse_broker_up, values: 0x120 }
      - { series: 'recourse_workers{queue="gpu",device="cpu"}', values: 0x120 }
      - { series: 'recourse_workers{queue="gpu",device="cuda"}', values: 1x10 }
      - { series: 'recourse_scheduler_runs_total{task="lms"}', values: 7x120 }
      - { series: 'recourse_oldest_pending_job_seconds{priority="live"}', values: 0+60x120 }
      - { series: 'recourse_oldest_pending_job_seconds{priority="background"}', values: 20000+60x120 }
      - { series: 'recourse_time_to_plan_seconds_bucket{le="60.0"}', values: 0+5x120 }
      - { series: 'recourse_time_to_plan_seconds_bucket{le="300.0"}', values: 0+10x120 }
      - { series: 'recourse_time_to_plan_seconds_bucket{le="+Inf"}', values: 0+10x120 }
      - { series: recourse_damaged_models, values: 1x120 }
      - { series: recourse_failed_jobs, values: 1x120 }
      - { series: 'recourse_counterfactuals_total{valid="false"}', values: 0+20x120 }
      - { series: 'recourse_counterfactuals_total{valid="true"}', values: 0+1x120 }
      - { series: recourse_retrying_deliveries, values: 4x120 }
      - { series: recourse_unreadable_secrets, values: 1x120 }
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 2h
        exp_samples: [{ labels: "{}", value: 17 }]
