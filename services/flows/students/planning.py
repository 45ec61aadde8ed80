"""From a student's answers to their plans, in three jobs: trace, explain, size.

Each job hands the next the history that it read, so a chain stays consistent while new answers arrive.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from itertools import chain

import structlog
import torch
from pydantic import TypeAdapter
from sqlalchemy import Connection
from threadpoolctl import threadpool_limits

from services.core.advice import MAX_OPEN_PLANS
from services.core.learning import Answer, Counterfactual, History, Need
from services.core.records import Course, WorkKind
from services.core.tallies import tally
from services.counterfactual import Planner
from services.flows import telemetry
from services.flows.batches import JobBatch
from services.flows.students.mastery import record_timelines, trace_timelines
from services.flows.students.plan_records import PlanningResult, store_plans
from services.flows.students.planners import planner_for
from services.store import courses, jobs
from services.store.database import snapshot
from services.store.people import enrolments
from services.store.students import histories, replanning
from services.store.teaching import plan_actions
from services.tracing import choose_device

log = structlog.get_logger()

_SENT_KEPT = timedelta(days=14)


@dataclass(frozen=True)
class Diagnosis:
    course_revision: int
    history: Sequence[Answer]
    needs: Sequence[Need]
    counterfactuals: Sequence[Counterfactual] = ()


_DIAGNOSIS = TypeAdapter(Diagnosis)


@cache
def tracing_device() -> torch.device:
    device = choose_device()
    log.info("Knowledge tracing and KTCF run on this device", device=str(device))
    return device


def use_one_thread() -> None:
    # Batches are small, and cores are better spent on more workers than on threads that wait for each other.
    torch.set_num_threads(1)
    threadpool_limits(1)


def replan_course(batch: JobBatch) -> None:
    with batch.finish() as (db, _):
        replanning.replan_students(db, enrolments.person_keys(db, batch.course_id), backfill=True)


def trace(batch: JobBatch) -> None:
    with snapshot() as db:
        course = courses.course_by_id(db, batch.course_id)
        planner, _ = planner_for(db, course, tracing_device())
        answers = histories.load_histories(db, [job.enrolment_id for job in batch.jobs if job.enrolment_id])
        shared = plan_actions.last_shared(db, answers)
    timelines = trace_timelines(planner, course, answers, redraw=batch.backfill)
    with batch.finish() as (db, held):
        record_timelines(db, {key: timelines[key] for key in held}, redraw=batch.backfill)
        # Students with no need go on too: their plans must close after any older result still on its way.
        needs = {key: timelines[key][-1].trace.needs if timelines[key] else () for key in held}
        cases = {
            key: Diagnosis(
                course.revision, answers[key], _sent_kept_open(needs[key], key, answers[key], shared)
            )
            for key in held
        }
        _hand_on(db, WorkKind.EXPLAIN, cases, batch)


def explain(batch: JobBatch) -> None:
    _, planner, _, cases = _resume(batch, tracing_device())
    found = planner.explain(
        [case.history for case in cases.values()], [case.needs[:MAX_OPEN_PLANS] for case in cases.values()]
    )
    if late := sum(each.timed_out for own in found for each in own):
        log.warning("The solver ran out of time; its best result so far is used", cases=late)
    with batch.finish() as (db, held):
        solved = zip(cases.items(), found, strict=True)
        explained = {key: replace(case, counterfactuals=own) for (key, case), own in solved if key in held}
        _hand_on(db, WorkKind.SIZE, explained, batch)
    for each in chain(*found):
        tally("counterfactuals", "true" if each.valid else "false")


def size(batch: JobBatch) -> None:
    course, planner, model_id, cases = _resume(batch, torch.device("cpu"))
    with snapshot() as db:
        dropped = plan_actions.dropped_concepts(db, cases)
    made = planner.plan(
        [case.history for case in cases.values()],
        [case.counterfactuals for case in cases.values()],
        [dropped[key] for key in cases],
    )
    with batch.finish() as (db, held):
        planned = zip(cases.items(), made, strict=True)
        outcomes = {
            key: PlanningResult(case.history, case.needs, own) for (key, case), own in planned if key in held
        }
        store_plans(db, course, model_id, outcomes, backfill=batch.backfill)
        telemetry.plans_stored(db, {key: events for key, events in batch.events.items() if key in outcomes})
    for plan in chain(*made):
        tally("plans", "true" if plan.reaches_goal else "false")


def _sent_kept_open(
    needs: Sequence[Need], key: int, history: History, shared: Mapping[tuple[int, str], datetime]
) -> list[Need]:
    """Newer mistakes do not push out a plan that the student was sent and may be working on."""

    def was_sent(need: Need) -> bool:
        when = shared.get((key, need.concept))
        return when is not None and (when + _SENT_KEPT).timestamp() > history[-1].time

    chosen = sorted(needs, key=was_sent, reverse=True)[:MAX_OPEN_PLANS]
    return sorted(needs, key=lambda need: need not in chosen)


def _resume(
    batch: JobBatch, device: torch.device
) -> tuple[Course, Planner, int | None, dict[int, Diagnosis]]:
    """The batch's cases, less those from before a change to the course, which has queued them afresh."""
    with snapshot() as db:
        course = courses.course_by_id(db, batch.course_id)
        planner, model_id = planner_for(db, course, device)
    cases = {
        job.enrolment_id: _DIAGNOSIS.validate_python(job.payload) for job in batch.jobs if job.enrolment_id
    }
    return (
        course,
        planner,
        model_id,
        {k: case for k, case in cases.items() if case.course_revision == course.revision},
    )


def _hand_on(db: Connection, kind: WorkKind, cases: Mapping[int, Diagnosis], batch: JobBatch) -> None:
    payloads = {key: _DIAGNOSIS.dump_python(case, mode="json") for key, case in cases.items()}
    jobs.enqueue_students(db, kind, payloads, backfill=batch.backfill, events=batch.events)
