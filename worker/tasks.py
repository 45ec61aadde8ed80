"""Thin tasks. Flows are named rather than imported, so that each worker loads only what its queues need."""

from functools import cache
from pkgutil import resolve_name

from services import queue
from services.core.records import Work
from services.core.tallies import tally
from services.flows.batches import Runner
from services.flows.upkeep import background
from worker import app

HANDLERS = {
    Work.REPLAN: "services.flows.students.planning:replan_course",
    Work.TRACE: "services.flows.students.planning:trace",
    Work.EXPLAIN: "services.flows.students.planning:explain",
    Work.SIZE: "services.flows.students.planning:size",
    Work.TRAIN_TRACING: "services.flows.students.tracing_training:run_job",
    Work.WEEKLY: "services.flows.cohorts.weekly:run_job",
    Work.ROSTER: "services.flows.lti.rosters:run_job",
}
SCHEDULERS = {
    "weekly": "services.flows.cohorts.weekly_schedule:schedule",
    "training": "services.flows.students.training_schedule:schedule",
    "lms": "services.flows.lms_schedule:schedule",
    "retention": "services.flows.upkeep.retention:expire",
}


@app.task(name="worker.drain")
def drain(name: str) -> None:
    background.attempt(lambda: run_batch(Work(name)))


@app.task(name="worker.schedule")
def schedule(name: str) -> None:
    def run() -> None:
        resolve_name(SCHEDULERS[name])()
        tally("scheduler_runs", name)

    background.attempt(run)


def run_batch(kind: Work) -> None:
    """Do one batch of one kind of work; the flow sends another wake-up if more is waiting."""
    queue.woken(kind)
    if kind is Work.INTERPRET:
        resolve_name("services.flows.inbound.interpret:interpret_batch")()
    elif kind is Work.DELIVER:
        resolve_name("services.flows.outbound.delivery:deliver_batch")()
    else:
        _runner(kind).run_batch()


@cache
def _runner(kind: Work) -> Runner:
    return Runner(kind, resolve_name(HANDLERS[kind]))
