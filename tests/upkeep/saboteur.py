"""A Celery app for the fault suite: the real one, with a quick beat and with work that kills or stalls it."""

import os
import signal
import time
from pkgutil import resolve_name

from celery import signals

from services.core.records import WorkKind
from services.core.settings import home
from services.flows.inbound import interpret
from services.store import courses
from services.store.database import snapshot
from worker import app, tasks

DEADLY = "666"  # a course's id, and a student's
_trace, _read = tasks.HANDLERS[WorkKind.TRACE], interpret.read


def trace(batch):
    with snapshot() as db:
        if courses.course_by_id(db, batch.course_id).key == DEADLY:
            os.kill(os.getpid(), signal.SIGKILL)
    if (home() / "stall").exists():
        (home() / "stall").rename(home() / "stalled")
        time.sleep(600)
    resolve_name(_trace)(batch)


def read(event, directory):
    if (reading := _read(event, directory)).person == DEADLY:
        os.kill(os.getpid(), signal.SIGKILL)
    return reading


@signals.worker_process_init.connect
def sabotage(**_):
    tasks.HANDLERS[WorkKind.TRACE], interpret.read = f"{__name__}:trace", read


app.conf.include = [__name__]
app.conf.beat_schedule = {"lms": app.conf.beat_schedule["lms"] | {"schedule": 1}}
