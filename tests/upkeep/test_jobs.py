"""The queue's promises, with handlers that stand in for real work."""

from uuid import uuid4

import pytest
from sqlalchemy import text

from services.core.errors import RecourseError
from services.core.records import LIVE, REWRITE, WorkKind
from services.flows.batches import JobRunner
from services.flows.transaction import transaction
from services.store import jobs
from services.store.students import replanning


@pytest.fixture
def classes(service):
    """The enrolments of two courses of four students, with nothing queued."""
    service.add_source()
    for course in "ab":
        service.import_rows("roster", [{"student": student} for student in range(4)], course=course)
    service.settle()
    return [
        ids
        for (ids,) in service.sql(
            "SELECT array_agg(id ORDER BY id) FROM enrolments GROUP BY course_id ORDER BY 1"
        )
    ]


def queue(enrolments, options=LIVE):
    with transaction() as db:
        replanning.replan_students(db, enrolments, options)


def run_out(service, handler, batch_size=8):
    """Each batch's enrolments, with waits for retries skipped."""
    seen = []

    def record(batch):
        seen.append(sorted(job.enrolment_id for job in batch.jobs))
        handler(batch)

    runner = JobRunner(WorkKind.TRACE, record)
    while service.run("status")["pending_jobs"]:
        service.sql("UPDATE jobs SET due_at = least(due_at, now())")
        runner.batch_size = batch_size
        runner.run_batch()
    return seen


def test_courses_take_turns_and_live_work_comes_before_backfill(service, classes):
    first, second = classes
    queue(second[2:], REWRITE)
    queue(first)
    queue(second[:2])
    batches = run_out(service, lambda batch: None, batch_size=2)
    assert [set(batch) <= set(first) for batch in batches] == [True, False, True, False]
    assert batches[-1] == second[2:]


def test_a_failed_batch_is_retried_singly_and_a_bad_job_gives_up_alone(service, classes):
    bad, *good = classes[0]

    def handler(batch):
        if any(job.enrolment_id == bad for job in batch.jobs):
            raise RecourseError("This one is bad.")

    queue(classes[0])
    batches = run_out(service, handler)
    assert batches[0] == classes[0]
    assert sorted(batches[1:]) == [[bad]] * (jobs.MAX_ATTEMPTS - 1) + [[each] for each in good]
    assert [(job["course"], job["error"]) for job in service.run("jobs", "failed")] == [
        ("a", "This one is bad.")
    ]
    assert service.run("jobs", "retry") == {"queued": 1}
    assert run_out(service, lambda batch: None) == [[bad]]


def test_outages_use_up_no_attempts(service, classes):
    outages = iter(range(jobs.MAX_ATTEMPTS + 1))

    def handler(batch):
        if next(outages, None) is not None:
            with transaction() as db:
                db.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))

    queue(classes[0])
    assert run_out(service, handler) == [classes[0]] * (jobs.MAX_ATTEMPTS + 2)
    assert service.run("jobs", "failed") == []


def test_a_change_during_a_job_runs_it_again(service, classes):
    changes = [classes[0][:1]]
    queue(classes[0])
    assert run_out(service, lambda batch: changes and queue(changes.pop())) == [classes[0], classes[0][:1]]


def test_a_worker_that_lost_its_lease_cannot_store_its_result(service, classes):
    slow, successor = uuid4(), uuid4()
    queue(classes[0])
    with transaction() as db:
        assert len(jobs.claim(db, WorkKind.TRACE, ticket=slow, seconds=60, limit=9, after_course=0)) == 4
        assert jobs.claim(db, WorkKind.TRACE, ticket=successor, seconds=60, limit=9, after_course=0) == []
    service.sql("UPDATE jobs SET leased_until = now() - interval '1 s'")
    with transaction() as db:
        [taken] = jobs.claim(db, WorkKind.TRACE, ticket=successor, seconds=60, limit=9, after_course=0)
        assert taken.id not in jobs.finish(db, slow)
        assert jobs.finish(db, successor) == {taken.id}


def test_what_a_job_owes_outlasts_a_failure_and_ends_with_a_success(service, classes):
    turns = []

    def handler(batch):
        turns.append((batch.jobs[0].options.announce, batch.jobs[0].options.redraw))
        if len(turns) == 1:
            raise RecourseError("Not this time.")
        if len(turns) == 2:
            queue(classes[0][:1], REWRITE)

    queue(classes[0][:1], LIVE)
    run_out(service, handler)
    assert turns == [(True, False), (True, False), (False, True)]
