"""Making plans follow their course: its edits, its calendar, and how far its class has come."""

from services.core.changes import Effect, changes_to
from services.core.reach import visited_by_class
from services.core.records import JobRequest, WorkKind
from services.flows.batches import JobBatch
from services.flows.transaction import transaction
from services.store import jobs
from services.store.content import contents, suggestion_inputs
from services.store.students import replanning, visits


def replan_course(batch: JobBatch) -> None:
    """Take a course's recorded changes, and queue the students whom they touch."""
    course_id = batch.course_id
    with batch.finish() as (db, _):
        keys = replanning.take_changes(db, course_id)
        keys[Effect.PRACTICE] |= contents.concepts_asked_in(
            db, course_id, keys[Effect.ASSESSMENT], keys[Effect.QUESTION]
        )
        touched = replanning.find_touched_students(db, course_id, keys)
        jobs.enqueue_students(
            db, WorkKind.TRACE, {key: JobRequest(options) for key, options in touched.items()}
        )
        replanning.recount(db, [key for key, options in touched.items() if options.redraw])
        if keys[Effect.QUESTION]:  # earlier answers to them may now show that the class has been there
            replanning.queue_class_check(db, course_id)
        if keys[Effect.WORDING] or keys[Effect.ASSESSMENT] or keys[Effect.QUESTION]:
            suggestion_inputs.queue_suggesting(db, course_id)


def follow_class(batch: JobBatch) -> None:
    """Work out what the class has come to, and record the difference as a change to the course."""
    course_id = batch.course_id
    with transaction() as db:
        known = contents.load_contents(db, course_id)
        before = known.visited_by_class
        now = visited_by_class([known.locate(*row) for row in visits.sample_visits(db, course_id)])
        if now != before:
            changes = changes_to(course_id, Effect.ASSESSMENT, now.assessments ^ before.assessments)
            changes |= changes_to(course_id, Effect.QUESTION, now.questions ^ before.questions)
            replanning.record_changes(db, changes)
            contents.save_class_progress(db, course_id, now)


def follow_the_clock() -> None:
    """Record a change for each assessment that has just opened or closed."""
    with transaction() as db:
        replanning.record_changes(db, contents.take_openings_and_closings(db))
