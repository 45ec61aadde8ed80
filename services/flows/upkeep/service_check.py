"""What is wrong with the service itself, whatever the source."""

from collections.abc import Iterator

from sqlalchemy import Connection

from services.flows.upkeep import background, operations
from services.store.database import snapshot
from services.store.students import models
from services.store.upkeep import backlog, monitoring


def list_problems() -> list[str]:
    with snapshot() as db:
        problems = [*_process_problems(db), *_stored_problems(db)]
    fault = operations.writing_fault()
    return [fault, *problems] if fault else problems


def _process_problems(db: Connection) -> Iterator[str]:
    from services.queue import broker_answers  # Celery is slow to import

    if not broker_answers():
        yield "Redis does not answer. Events are stored, and nothing is planned."
    running = monitoring.count_workers(db)
    served = {queue for queue, *_ in running}
    if idle := sorted(operations.needed_queues(db) - served):
        yield f"Queues with no worker: {', '.join(idle)}. Start `celery -A worker worker -Q QUEUE`."
    if background.BEAT not in served:
        yield (
            "Beat is not running, so there are no weekly reviews, digests, training, polling or retention. "
            "Start `celery -A worker beat`."
        )
    if without := sorted({queue for queue, device, _ in running if device == background.GPU_MISSING}):
        yield f"Queues whose worker should have a GPU, and has none: {', '.join(without)}. See its log."


def _stored_problems(db: Connection) -> Iterator[str]:
    if failed := backlog.count_jobs(db).failed_jobs:
        yield f"Jobs that used up their attempts: {failed:,}. See `recourse jobs failed`."
    if damaged := models.list_lately_damaged(db):
        yield (
            f"Tracing models whose stored weights are damaged: {', '.join(map(str, damaged))}. "
            "They are out of use. Check PostgreSQL's disk."
        )
