"""From a student's answers to their plans, in three jobs: trace, explain, size.

Each job hands the next the history that it read, so a chain stays consistent while new answers arrive.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from itertools import chain

import structlog
import torch
from sqlalchemy import Connection
from threadpoolctl import threadpool_limits

from services.core.advice import MAX_OPEN_PLANS
from services.core.records import REFRESH, JobRequest, WorkKind
from services.core.tallies import tally
from services.flows import telemetry
from services.flows.batches import JobBatch
from services.flows.students.diagnoses import Diagnosis
from services.flows.students.mastery import record_timelines, trace_timelines
from services.flows.students.plan_lifecycle import PlanningResult, follow_merges, put_assigned_first
from services.flows.students.plan_records import as_advice, store_plans
from services.flows.students.planners import PlannerSettings, planner_for
from services.flows.students.reaches import load_reaches
from services.flows.transaction import transaction
from services.store import courses, jobs
from services.store.content import concepts, question_checks
from services.store.database import snapshot
from services.store.students import histories, plans, replanning
from services.store.teaching import plan_actions
from services.tracing import choose_device

log = structlog.get_logger()


@cache
def tracing_device() -> torch.device:
    device = choose_device()
    log.info("Knowledge tracing and KTCF run on this device", device=str(device))
    return device


def use_one_thread() -> None:
    # Batches are small, and cores are better spent on more workers than on threads that wait for each other.
    torch.set_num_threads(1)
    threadpool_limits(1)


def trace(batch: JobBatch) -> None:
    """Store each student's mastery, and hand on the concepts that they need help with."""
    with snapshot() as db:
        course = courses.course_by_id(db, batch.course_id)
        planner, settings = planner_for(db, course, tracing_device())
        answers = histories.load_histories(db, batch.by_student)
        given, successors = plans.load_assigned_plans(db, answers), concepts.load_successors(db, course.id)
        excluded = plan_actions.excluded_concepts(db, course.id, answers)
    assigned = {key: follow_merges(given[key], successors, history) for key, history in answers.items()}
    redrawn = {key for key, job in batch.by_student.items() if job.options.redraw}
    timelines = trace_timelines(planner, course, answers, excluded, redrawn)
    with batch.finish() as (db, held):
        record_timelines(db, {key: timelines[key] for key in held}, redrawn)
        # Students with no need go on too: their plans must close after any older result still on its way.
        needs = {key: timelines[key][-1].trace.needs if timelines[key] else () for key in held}
        diagnoses = {
            key: Diagnosis(
                settings, answers[key], put_assigned_first(needs[key], assigned[key], answers[key])
            )
            for key in held
        }
        _hand_on(db, batch, WorkKind.EXPLAIN, diagnoses, held)
        # An import may have counted them under a map that changed before it committed.
        replanning.recount(db, held & redrawn)


def explain(batch: JobBatch) -> None:
    """Find a counterfactual for each need that gets a plan."""
    with snapshot() as db:
        planner, settings = planner_for(db, courses.course_by_id(db, batch.course_id), tracing_device())
    diagnoses = _current_diagnoses(batch, settings)
    found = planner.explain(
        [each.history for each in diagnoses.values()],
        [each.needs[:MAX_OPEN_PLANS] for each in diagnoses.values()],
    )
    if late := sum(each.timed_out for own in found for each in own):
        log.warning("The solver ran out of time; its best result so far is used", cases=late)
    explained = {
        key: replace(each, counterfactuals=own)
        for (key, each), own in zip(diagnoses.items(), found, strict=True)
    }
    with batch.finish() as (db, held):
        _start_again(db, batch, held - diagnoses.keys())
        _hand_on(db, batch, WorkKind.SIZE, explained, held)
    for each in chain(*found):
        tally("counterfactuals", "true" if each.valid else "false")


def size(batch: JobBatch) -> None:
    """Turn each counterfactual into steps of practice, and store the plans."""
    with snapshot() as db:
        course = courses.course_by_id(db, batch.course_id)
        planner, settings = planner_for(db, course, torch.device("cpu"))
        excluded = plan_actions.excluded_concepts(db, course.id, batch.by_student)
        reaches = load_reaches(db, course, batch.by_student)
        check_will_follow = question_checks.check_will_follow(db, course.id)
    # Every change to a student's answers comes here. In a transaction of its own, this holds up no other.
    if not check_will_follow and any(job.options != REFRESH for job in batch.jobs):
        with transaction() as db:
            question_checks.queue_check(db, course.id)
    diagnoses, job_of = _current_diagnoses(batch, settings), batch.by_student
    made = planner.plan(
        [each.history for each in diagnoses.values()],
        [each.counterfactuals for each in diagnoses.values()],
        [excluded[key] for key in diagnoses],
        [reaches[key] for key in diagnoses],
        [reaches[key].hosted for key in diagnoses],
    )
    with batch.finish() as (db, held):
        _start_again(db, batch, held - diagnoses.keys())
        results = {
            key: PlanningResult(
                each.history,
                each.needs,
                [as_advice(plan, each.history) for plan in own],
                reaches[key],
                excluded[key],
            )
            for (key, each), own in zip(diagnoses.items(), made, strict=True)
            if key in held
        }
        # A silent job may have read a live answer before that answer's own job, which finds nothing new.
        news = {key for key in results if job_of[key].options.announce}
        news |= replanning.awaiting_announcement(db, results.keys() - news)
        store_plans(db, course, settings.model_id, results, announce=news)
        telemetry.plans_stored(db, {key: job_of[key].events for key in results})
    for plan in chain(*made):
        tally("plans", "true" if plan.reaches_goal else "false")


def _current_diagnoses(batch: JobBatch, settings: PlannerSettings) -> dict[int, Diagnosis]:
    """Read the batch's diagnoses, less those made under another model, threshold or solver."""
    diagnoses = {key: Diagnosis.from_payload(job.payload) for key, job in batch.by_student.items()}
    return {key: each for key, each in diagnoses.items() if each.settings == settings}


def _start_again(db: Connection, batch: JobBatch, enrolment_ids: Collection[int]) -> None:
    """Send students back to be traced. They keep their priority, and their plans are still announced."""
    requests = {
        key: JobRequest(job.options, events=job.events)
        for key, job in batch.by_student.items()
        if key in enrolment_ids
    }
    jobs.enqueue_students(db, WorkKind.TRACE, requests)


def _hand_on(
    db: Connection,
    batch: JobBatch,
    stage: WorkKind,
    diagnoses: Mapping[int, Diagnosis],
    held: Collection[int],
) -> None:
    requests = {
        key: JobRequest(job.options, diagnoses[key].to_payload(), job.events)
        for key, job in batch.by_student.items()
        if key in held and key in diagnoses
    }
    jobs.enqueue_students(db, stage, requests)
