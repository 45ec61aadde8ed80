"""What probes and Prometheus read."""

from services import queue
from services.store import jobs, outbox, schema
from services.store.database import snapshot


def readiness() -> dict[str, bool]:
    with snapshot() as db:
        current = schema.is_current(db)
    return {"schema": current, "broker": queue.broker_answers()}


def gauges() -> list[tuple[str, str, float]]:
    """Each figure's name, meaning and value."""
    with snapshot() as db:
        counts, oldest = jobs.count_jobs(db), jobs.oldest_pending_seconds(db)
        troubled = outbox.count_troubled(db)
    return [
        ("pending_jobs", "Jobs due or running, uninterpreted events included.", counts["pending_jobs"]),
        ("failed_jobs", "Jobs that used up their attempts.", counts["failed_jobs"]),
        ("oldest_pending_job_seconds", "How long the oldest pending job has waited.", oldest),
        (
            "retrying_deliveries",
            "Deliveries that are waiting for another attempt.",
            troubled.get("pending", 0),
        ),
        ("failed_deliveries", "Deliveries that were refused or given up on.", troubled.get("failed", 0)),
        ("uncertain_deliveries", "Messages that may or may not have arrived.", troubled.get("uncertain", 0)),
    ]
