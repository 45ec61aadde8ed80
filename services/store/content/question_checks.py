"""Questions' flags, teachers' choices about them, and the job that keeps the flags up to date."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Literal

from sqlalchemy import Connection, delete, select, text
from sqlalchemy.dialects.postgresql import insert

from services.core.changes import CourseChange, Effect, changes_to
from services.core.questions import FlagKind, QuestionFlag, QuestionStatus
from services.core.records import WorkKind
from services.store.bulk import insert_rows
from services.store.jobs import kinds_to_wake
from services.store.tables.content import questions
from services.store.tables.questions import question_choices, question_flags

QuestionChoice = Literal["cleared", "left_out"]
_CROWD = 20  # students waiting for a live plan, with whom a check would compete for the cores


def queue_check(db: Connection, course_id: int, *, at_once: bool = False) -> None:
    """Queue a check of a course's questions. One that is put off stays put off, unless `at_once`."""
    statement = """
        INSERT INTO jobs (kind, course_id, background) VALUES (:kind, :course, false)
        ON CONFLICT (kind, course_id, coalesce(enrolment_id, 0)) DO UPDATE
        SET requeued = true, attempts = 0, due_at = CASE WHEN :at_once THEN now() ELSE jobs.due_at END
        WHERE :at_once OR NOT jobs.requeued
    """
    values = {"kind": WorkKind.CHECK_QUESTIONS, "course": course_id, "at_once": at_once}
    if db.execute(text(statement), values).rowcount:
        kinds_to_wake(db).add(WorkKind.CHECK_QUESTIONS)


def check_will_follow(db: Connection, course_id: int) -> bool:
    """Say whether a check is yet to begin, or a crowd of students waits whose last batch will ask for one.

    Unlike `queue_check`, this does not wait for a running check to store its counts.
    """
    statement = """
        SELECT EXISTS (SELECT FROM jobs WHERE kind = :check AND course_id = :course AND attempts = 0)
        OR EXISTS (
            SELECT FROM jobs
            WHERE kind IN (:trace, :explain, :size) AND course_id = :course
                AND attempts = 0 AND NOT background
            OFFSET :crowd
        )
    """
    stages = {"trace": WorkKind.TRACE, "explain": WorkKind.EXPLAIN, "size": WorkKind.SIZE}
    values = {"check": WorkKind.CHECK_QUESTIONS, "course": course_id, "crowd": _CROWD}
    return db.scalar(text(statement), values | stages)


def put_off_check(db: Connection, course_id: int, delay: timedelta) -> None:
    """Delay the course's next check, if one is queued."""
    statement = "UPDATE jobs SET due_at = now() + :delay WHERE kind = :kind AND course_id = :course"
    db.execute(text(statement), {"kind": WorkKind.CHECK_QUESTIONS, "course": course_id, "delay": delay})


def forget_responses(db: Connection, enrolment_ids: Collection[int]) -> None:
    """Drop the responses that are tallied in these students' courses, and queue a recount."""
    statement = "SELECT DISTINCT course_id FROM enrolments WHERE id = ANY(CAST(:ids AS bigint[])) ORDER BY 1"
    for course_id in db.scalars(text(statement), {"ids": list(enrolment_ids)}).all():
        queue_check(db, course_id, at_once=True)  # first, as the worker also locks the job first
        emptying = "UPDATE question_tallies SET wrong_responses = '{}' WHERE course_id = :course"
        db.execute(text(emptying), {"course": course_id})


def load_statuses(db: Connection, course_id: int) -> dict[str, QuestionStatus]:
    """Load the questions that have a flag, or about which the teacher has made a choice."""
    statement = """
        SELECT question, kind, evidence, cleared IS TRUE, left_out IS TRUE
        FROM (SELECT * FROM question_flags WHERE course_id = :course) AS flags
        FULL JOIN (SELECT * FROM question_choices WHERE course_id = :course) AS choices USING (question)
    """
    return {
        question: QuestionStatus(QuestionFlag(FlagKind(kind), evidence) if kind else None, cleared, left_out)
        for question, kind, evidence, cleared, left_out in db.execute(text(statement), {"course": course_id})
    }


def load_withheld(db: Connection, course_id: int) -> frozenset[str]:
    """Load the questions that no plan may set."""
    return frozenset(key for key, status in load_statuses(db, course_id).items() if status.is_withheld)


def save_flags(db: Connection, course_id: int, flags: Mapping[str, QuestionFlag]) -> set[CourseChange]:
    """Replace the course's flags, and return a change for each question that gains or loses one."""
    removing = delete(question_flags).filter_by(course_id=course_id).returning(question_flags.c.question)
    before = set(db.scalars(removing))
    rows = ((course_id, question, flag.kind.value, flag.evidence) for question, flag in flags.items())
    insert_rows(db, question_flags, "course_id, question, kind, evidence", rows, "")
    return changes_to(course_id, Effect.QUESTION, before ^ flags.keys())


def save_choice(
    db: Connection, course_id: int, question: str, choice: QuestionChoice, *, chosen: bool
) -> set[CourseChange]:
    """Store or undo a teacher's choice about a question, and return what that changes."""
    new = insert(question_choices).values(course_id=course_id, question=question, **{choice: chosen})
    db.execute(new.on_conflict_do_update(constraint=question_choices.primary_key, set_={choice: chosen}))
    changes = changes_to(course_id, Effect.QUESTION, [question])
    if choice == "left_out":
        versions = db.scalars(select(questions.c.key).filter_by(course_id=course_id, same_as=question))
        changes |= changes_to(course_id, Effect.ANSWERS, [question, *versions])
    return changes
