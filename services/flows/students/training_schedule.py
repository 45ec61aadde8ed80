"""Deciding which tracing models are due for training."""

from services.core.records import WorkKind
from services.flows.transaction import transaction
from services.store import jobs
from services.store.students import models


def schedule() -> None:
    # Growth rather than age: a new class is refitted often, and a large or finished one rarely.
    with transaction() as db:
        for course_id, answers in models.outgrown_curricula(db, growth=1.1, least=50):
            jobs.enqueue_course(db, WorkKind.TRAIN_TRACING, course_id, {"answers": answers})
