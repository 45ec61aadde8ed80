"""Storing an upload in a course: all of it or none, and the same however often."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from services.core.errors import InputError
from services.core.language import _
from services.core.readings import Activity, Answered, Assessment, Scored
from services.core.records import REWRITE, Course
from services.core.uploads import ActivityRow, AnswerRow, ScoreRow, Upload
from services.flows.content.assessment_edits import save_assessments
from services.flows.content.linking import save_course
from services.flows.content.reported_contents import merge_versions
from services.flows.content.syllabus_edits import save_syllabus
from services.flows.inbound.marking import settle_marks
from services.flows.people.class_lists import save_roster
from services.flows.transaction import transaction
from services.store import courses, sources
from services.store.content import assessments, placements, questions
from services.store.inbound import facts, marks, snapshots
from services.store.people import enrolments, erasures, identities
from services.store.students import replanning


@dataclass(frozen=True)
class MarkChanges:
    """What a Grades report did to the answers that count."""

    changed_marks: int  # from right to wrong, or from wrong to right
    added_marks: int  # of answers that were unmarked or unknown


def apply_upload(source_id: int, course_key: str, upload: Upload) -> MarkChanges | None:
    """Store an upload, and create its course if that is new. For a Grades report, returns what it did."""
    with transaction() as db:
        if upload.from_grades_report:  # it corrects events, so it must not miss those being interpreted
            sources.lock_source(db, source_id)
        if upload.by_teacher:
            _refuse_mixed_ids(db, courses.ensure_course(db, source_id, course_key), upload)
        # A long import of facts must not hold up the source's live events, and needs no lock.
        if upload.answers or upload.activity or upload.scores or upload.from_grades_report:
            course = courses.ensure_course(db, source_id, course_key)
            enrolment_of = _enrol(db, course, upload)
            if upload.from_grades_report:
                return _save_grades(db, course, upload, enrolment_of)
            _save_facts(db, course, upload, enrolment_of)
        else:
            sources.lock_source(db, source_id)
            _save_setup(db, courses.ensure_course(db, source_id, course_key), upload)
    return None


def _refuse_mixed_ids(db: Connection, course: Course, upload: Upload) -> None:
    """Refuse a teacher's file that names outsiders both by address and by id.

    If an outsider's address and a guessed id became one row, that would show whose id it is.
    The refusal depends only on what the teacher knows already, so it shows nothing itself.
    """
    keys = {member.id for member in upload.roster} | {row.student for row in _facts(upload)}
    outsiders = enrolments.lock_outsiders(db, course.id, keys)
    addresses = {key for key in outsiders if "@" in key}
    if addresses and (others := outsiders - addresses):
        raise InputError(
            _(
                "The LMS has placed neither %(address)r nor %(id)r in this course, and its "
                "files may name such people by email address or by id, but not by both. "
                "Use one kind, or ask an operator to import this file.",
                address=min(addresses),
                id=min(others),
            )
        )


def _facts(upload: Upload) -> list[AnswerRow | ActivityRow | ScoreRow]:
    return [*upload.answers, *upload.activity, *upload.scores]


def _save_setup(db: Connection, course: Course, upload: Upload) -> None:
    if upload.roster:
        save_roster(db, course, upload.roster, upload.roster_columns, by_teacher=upload.by_teacher)
    changes = save_assessments(db, course, upload) | save_syllabus(db, course, upload)
    changes |= merge_versions(db, course.id)[0]
    if upload.course:
        if upload.course.timezone not in (None, course.timezone):
            enrolments.derive_standings(db, facts.move_to_zone(db, course, upload.course.timezone))
        changes |= save_course(db, course, upload.course)
    replanning.record_changes(db, changes)
    # An edited question's name, an alias or a time zone can show that a grade and an event are one answer.
    if upload.questions or upload.question_map or upload.roster or upload.course:
        replanning.replan_students(db, settle_marks(db, marks.with_grades(db, course.id)), REWRITE)


def _save_grades(
    db: Connection, course: Course, upload: Upload, enrolment_of: Mapping[str, int]
) -> MarkChanges:
    students, quizzes = set(enrolment_of.values()), {row.quiz for row in upload.answers if row.quiz}
    before = marks.counted_marks(db, students, quizzes)
    _save_facts(db, course, upload, enrolment_of)
    replanning.replan_students(db, settle_marks(db, students), REWRITE)
    after = marks.counted_marks(db, students, quizzes)
    return MarkChanges(
        changed_marks=sum(before[key] != after[key] for key in before.keys() & after.keys()),
        added_marks=len(after.keys() - before.keys()),
    )


def _save_facts(db: Connection, course: Course, upload: Upload, enrolment_of: Mapping[str, int]) -> None:
    if upload.by_teacher:
        enrolments.keep_roster_keys(db, enrolment_of)
    if upload.activity:
        rows = (
            (enrolment_of[row.student], *row[1:]) for row in upload.activity if row.student in enrolment_of
        )
        facts.import_facts(db, Activity, rows)
    keys = {row.assessment for row in upload.scores} | {row.quiz for row in upload.answers if row.quiz}
    assessment_of = assessments.ensure_assessments(db, [(course.id, key) for key in keys])
    if upload.scores:
        due_dates = (Assessment(key, due_at=due_at) for key, due_at in upload.due_dates.items())
        assessments.describe_assessments(db, ((course.id, None, each) for each in due_dates))
        scores = (
            (
                enrolment_of[row.student],
                row.time,
                assessment_of[course.id, row.assessment],
                row.score,
                row.max_score,
                upload.from_grades_report,
            )
            for row in upload.scores
            if row.student in enrolment_of
        )
        facts.import_facts(db, Scored, scores, ("to_minute",))
    if upload.answers:
        _save_answers(db, course, upload, enrolment_of)
    outranked = snapshots.drop_outranked(db, enrolment_of.values())
    replanning.replan_students(db, outranked.get(Answered, ()), REWRITE)


def _save_answers(db: Connection, course: Course, upload: Upload, enrolment_of: Mapping[str, int]) -> None:
    changed = facts.import_facts(db, Answered, _numbered(upload, enrolment_of), upload.answer_details)
    changes = questions.note_questions(db, {(course.id, row.question): None for row in upload.answers})
    answered = placements.latest_times(
        ((course.id, row.quiz, row.question), row.time) for row in upload.answers if row.quiz
    )
    changes |= placements.note_answered(db, answered)
    if changed and "quiz" in upload.answer_details:
        changes |= placements.drop_unanswered(
            db, course.id, {row.question for row in upload.answers}, answered
        )
    remapped, moved = merge_versions(db, course.id)
    replanning.record_changes(db, changes | remapped)
    replanning.replan_students(db, changed | moved, REWRITE)


def _enrol(db: Connection, course: Course, upload: Upload) -> dict[str, int]:
    """Enrol the upload's students, and return each one's enrolment. The erased get none."""
    first_seen: dict[str, datetime] = {}
    for row in _facts(upload):
        if row.student not in first_seen or row.time < first_seen[row.student]:
            first_seen[row.student] = row.time
    erasures.lock_for_import(db, course.source_id)
    students = first_seen.keys() - erasures.find_erased(db, course.source_id, first_seen)
    person_of = identities.ensure_people(db, course.source_id, students)
    latest_first = sorted(students, key=first_seen.__getitem__, reverse=True)  # two ids can be one person
    places = {(course.id, person_of[key]): first_seen[key] for key in latest_first}
    enrolment_of = enrolments.ensure_enrolments(db, places, confirm=not upload.by_teacher)
    return {key: enrolment_of[course.id, person_of[key]] for key in students}


def _numbered(upload: Upload, enrolment_of: Mapping[str, int]) -> Iterator[tuple[Any, ...]]:
    """Number answers to one question at one time as separate attempts, in the file's order."""
    earlier: Counter[tuple[int, datetime, str]] = Counter()
    for row in upload.answers:
        if row.student in enrolment_of:
            key = enrolment_of[row.student], row.time, row.question
            yield *key, earlier[key], row.correct, *[getattr(row, name) for name in upload.answer_details]
            earlier[key] += 1
