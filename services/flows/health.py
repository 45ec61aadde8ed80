"""What probes and Prometheus read."""

from services import queue
from services.store import jobs, schema
from services.store.database import snapshot


def readiness() -> dict[str, bool]:
    with snapshot() as db:
        current = schema.is_current(db)
    return {"schema": current, "broker": queue.broker_answers()}


def gauges() -> list[tuple[str, str, float]]:
    """Each figure's name, meaning and value."""
    with snapshot() as db:
        counts, oldest = jobs.count_jobs(db), jobs.oldest_pending_seconds(db)
    return [
        ("pending_jobs", "Jobs due or running, uninterpreted events included.", counts["pending_jobs"]),
        ("failed_jobs", "Jobs that used up their attempts.", counts["failed_jobs"]),
        ("oldest_pending_job_seconds", "How long the oldest pending job has waited.", oldest),
    ]
