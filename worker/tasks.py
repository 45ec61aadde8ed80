"""Thin tasks. Flows are named rather than imported, so that each worker loads only what its queues need."""

from functools import cache
from pkgutil import resolve_name

from services import queue
from services.core.records import WorkKind
from services.core.tallies import tally
from services.flows.batches import JobRunner
from services.flows.upkeep import background
from worker import app

HANDLERS = {
    WorkKind.REPLAN: "services.flows.students.course_changes:replan_course",
    WorkKind.FOLLOW_CLASS: "services.flows.students.course_changes:follow_class",
    WorkKind.CHECK_QUESTIONS: "services.flows.students.question_checking:run_job",
    WorkKind.SUGGEST: "services.flows.content.suggesting:run_job",
    WorkKind.TRACE: "services.flows.students.planning:trace",
    WorkKind.EXPLAIN: "services.flows.students.planning:explain",
    WorkKind.SIZE: "services.flows.students.planning:size",
    WorkKind.TRAIN_TRACING: "services.flows.students.tracing_training:run_job",
    WorkKind.WEEKLY: "services.flows.cohorts.weekly_review:run_job",
    WorkKind.ROSTER: "services.flows.lti.rosters:run_job",
    WorkKind.FETCH: "services.flows.inbound.fetching:run_job",
}
SCHEDULERS = {
    "openings": "services.flows.students.course_changes:follow_the_clock",
    "weekly": "services.flows.cohorts.weekly_schedule:schedule",
    "questions": "services.flows.students.question_checking:schedule",
    "training": "services.flows.students.training_schedule:schedule",
    "lms": "services.flows.upkeep.lms_schedule:schedule",
    "fetches": "services.flows.inbound.fetching:queue_due",
    "course_lists": "services.flows.inbound.connecting:follow_course_lists",
    "model_cards": "services.flows.teaching.model_card:recount_large_courses",
    "pilots": "services.flows.pilot.running:follow_the_clock",
    "pilot_results": "services.flows.pilot.counting:recount_due",
    "retention": "services.flows.upkeep.retention:expire",
}


@app.task(name="worker.drain")
def drain(name: str) -> None:
    background.attempt(lambda: run_batch(WorkKind(name)))


@app.task(name="worker.schedule")
def schedule(name: str) -> None:
    def run() -> None:
        resolve_name(SCHEDULERS[name])()
        tally("scheduler_runs", name)

    background.attempt(run)


def run_batch(kind: WorkKind) -> None:
    """Do one batch of one kind of work; the flow sends another wake-up if more is waiting."""
    queue.woken(kind)
    if kind is WorkKind.INTERPRET:
        resolve_name("services.flows.inbound.interpret:interpret_batch")()
    elif kind is WorkKind.DELIVER:
        resolve_name("services.flows.outbound.delivery:deliver_batch")()
    else:
        _runner(kind).run_batch()


@cache
def _runner(kind: WorkKind) -> JobRunner:
    return JobRunner(kind, resolve_name(HANDLERS[kind]))
