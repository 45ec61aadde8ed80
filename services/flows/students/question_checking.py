"""The job that flags a course's questions and counts its answers, so that pages only read the result."""

import time
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from itertools import filterfalse
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.concept_map import QUIZ_PREFIX, is_quiz
from services.core.questions import start_of_week
from services.flows.batches import JobBatch
from services.flows.transaction import transaction
from services.screening.flags import flag_questions
from services.store import courses
from services.store.content import contents, question_checks, syllabus
from services.store.database import snapshot
from services.store.students import question_tallies, replanning

# While answers keep coming, a course rests between checks for this many times as long as one takes.
_REST_FACTOR, _LONGEST_REST_SECONDS = 10, 300


def run_job(batch: JobBatch) -> None:
    """Flag the course's questions, and then store the counts behind the Questions and Reteach pages."""
    course_id, started = batch.course_id, time.monotonic()
    _update_flags(course_id)
    with snapshot() as db:
        now = datetime.now(UTC).astimezone(ZoneInfo(courses.course_by_id(db, course_id).timezone))
        week_start, withheld = start_of_week(now), question_checks.load_withheld(db, course_id)
        parts = [
            (
                part,
                question_tallies.tally_answers(
                    db, part.enrolment_ids, week_start=week_start, withheld=withheld
                ),
            )
            for part in question_tallies.split_class(db, course_id)
        ]
        class_digest = question_tallies.digest_class(db, course_id)
    with batch.finish() as (db, _):
        question_tallies.save_tallies(db, course_id, parts)
        question_tallies.note_check(db, course_id, now.date(), class_digest)
        rest = min((time.monotonic() - started) * _REST_FACTOR, _LONGEST_REST_SECONDS)
        question_checks.put_off_check(db, course_id, timedelta(seconds=rest))


def schedule() -> None:
    """Queue a check wherever a new day has moved the week on, or the class or its sections have changed."""
    with snapshot() as db:
        stale = question_tallies.find_stale_courses(db)
    for course_id in stale:
        with transaction() as db:
            question_checks.queue_check(db, course_id)


def _update_flags(course_id: int) -> None:
    with snapshot() as db:
        answers, topics = question_tallies.sample_first_answers(db, course_id), _load_topics(db, course_id)
    flags = flag_questions(answers, topics)
    with transaction() as db:
        replanning.record_changes(db, question_checks.save_flags(db, course_id, flags))


def _load_topics(db: Connection, course_id: int) -> list[Collection[str]]:
    """Load the questions of each concept and of each assessment."""
    topics = defaultdict(list)
    for question, concepts in syllabus.load_question_map(db, course_id).items():
        for concept in filterfalse(is_quiz, concepts):
            topics[concept].append(question)
    for question, assessments in contents.load_contents(db, course_id).assessments_of.items():
        for assessment in assessments:
            topics[QUIZ_PREFIX + assessment].append(question)
    return list(topics.values())
