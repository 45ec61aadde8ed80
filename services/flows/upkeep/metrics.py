"""Prometheus metrics. They are kept in PostgreSQL, so every web process reports the same."""

import math
from collections.abc import Iterator, Mapping, Sequence

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from sqlalchemy import Connection

from services.core.tallies import TallyKey
from services.flows.telemetry import PLAN_SECONDS
from services.flows.upkeep import background, operations
from services.queue import broker_answers
from services.store.database import snapshot
from services.store.outbound import outbox
from services.store.students import models
from services.store.totals import read_totals
from services.store.upkeep import backlog, monitoring

_YES_OR_NO = ("true", "false")
# Each counter's meaning and label. The values listed start at zero, or their first rise would be missed.
_COUNTERS: Mapping[str, tuple[str, str, Sequence[str]]] = {
    "intake_responses": ("Replies to senders.", "status", ("200", "400", "401", "413", "500", "503")),
    "failed_requests": ("Requests of any kind that met an error of ours.", "status", ("500", "503")),
    "interpreted_events": ("Live events that were read.", "outcome", ("accepted", "rejected")),
    "counterfactuals": ("Counterfactuals searched for.", "valid", _YES_OR_NO),
    "plans": ("Study plans worked out.", "reaches_goal", _YES_OR_NO),
    "deliveries": ("Attempts to deliver, by result.", "state", ("sent", "pending", "failed", "uncertain")),
    "scheduler_runs": (
        "Runs of the tasks that beat starts.",
        "task",
        ("openings", "weekly", "questions", "lms", "training", "retention"),
    ),
}


class Metrics:
    def collect(self) -> list[Metric]:
        background.save_tallies()
        broker = _gauge("broker_up", "Whether Redis answers.", broker_answers())
        with snapshot() as db:
            totals = read_totals(db)
            return [broker, *_gauges(db), _workers(db), *_counters(db, totals), _time_to_plan(totals)]


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"recourse_{name}", meaning, value)


def _gauges(db: Connection) -> Iterator[Metric]:
    counts, troubled = backlog.count_jobs(db), outbox.count_troubled(db)
    yield _gauge("pending_jobs", "Jobs due or running, uninterpreted events included.", counts.pending_jobs)
    yield _gauge("failed_jobs", "Jobs that used up their attempts.", counts.failed_jobs)
    yield _gauge("retrying_deliveries", "Deliveries waiting for another attempt.", troubled.get("pending", 0))
    yield _gauge(
        "failed_deliveries", "Deliveries that were refused or given up on.", troubled.get("failed", 0)
    )
    yield _gauge("uncertain_deliveries", "Messages that may not have arrived.", troubled.get("uncertain", 0))
    yield _gauge(
        "unreadable_secrets", "Stored secrets that no key decrypts.", background.unreadable_secrets(db)
    )
    damaged = len(models.list_lately_damaged(db))
    yield _gauge("damaged_models", "Tracing models found damaged in the last week.", damaged)
    if (validity := monitoring.group_validity(db)) is not None:
        yield _gauge("group_plan_validity", "The mean validity of the newest group plans.", validity)
    oldest = GaugeMetricFamily(
        "recourse_oldest_pending_job_seconds", "The longest present wait.", labels=["priority"]
    )
    for priority, seconds in backlog.oldest_pending_seconds(db).items():
        oldest.add_metric([priority], seconds)
    yield oldest


def _workers(db: Connection) -> Metric:
    workers = GaugeMetricFamily("recourse_workers", "Live worker processes.", labels=["queue", "device"])
    running = monitoring.count_workers(db)
    found = {(queue, device): count for queue, device, count in running if queue != background.BEAT}
    for labels, count in ({(queue, "cpu"): 0 for queue in operations.needed_queues(db)} | found).items():
        workers.add_metric(labels, count)
    return workers


def _counters(db: Connection, totals: Mapping[TallyKey, float]) -> Iterator[Metric]:
    for name, (meaning, label, usual) in _COUNTERS.items():
        counter = CounterMetricFamily(f"recourse_{name}", meaning, labels=[label])
        counted = {labels[0]: total for (each, labels), total in totals.items() if each == name}
        for value, total in (dict.fromkeys(usual, 0.0) | counted).items():
            counter.add_metric([value], total)
        yield counter
    by_source = CounterMetricFamily("recourse_source_events", "Events sent, by source.", labels=["source"])
    for source_id, source in monitoring.source_names(db).items():
        by_source.add_metric([source], totals.get(("source_events", (source_id,)), 0))
    yield by_source


def _time_to_plan(totals: Mapping[TallyKey, float]) -> Metric:
    buckets = [
        ("+Inf" if math.isinf(limit) else str(limit), totals.get(("planned_within", (str(limit),)), 0))
        for limit in PLAN_SECONDS
    ]
    meaning = "From receiving a live answer to storing the plans that include it."
    seconds = totals.get(("planning_seconds", ()), 0)
    return HistogramMetricFamily("recourse_time_to_plan_seconds", meaning, buckets, seconds)
