"""Storing imported answers, activity and scores, and bringing up to date all that rests on them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from sqlalchemy import Connection

from services.core.changes import CourseChange
from services.core.readings import Answered
from services.core.records import REWRITE, Course
from services.core.uploads import Upload
from services.core.written_times import as_written
from services.flows.content.reported_contents import merge_versions
from services.flows.inbound.marking import settle_marks
from services.store import courses
from services.store.content import placements, questions
from services.store.content.placements import Placement
from services.store.inbound import imported_facts, snapshots
from services.store.inbound.imported_facts import FactChanges
from services.store.inbound.imported_rows import FactKind, StudentRows
from services.store.inbound.last_activity import derive_last_activity
from services.store.people import enrolments, identities, memberships
from services.store.people.splitting import Regrouped
from services.store.students import replanning

FACT_KINDS: tuple[FactKind, ...] = get_args(FactKind)
_ROWS_AT_ONCE = 50_000


@dataclass
class TouchedFacts:
    """What has changed among a course's imported facts."""

    students: set[int] = field(default_factory=set)  # enrolments, as is the next
    answering: set[int] = field(default_factory=set)
    last_answered: dict[tuple[str | None, str], datetime] = field(
        default_factory=dict
    )  # by quiz and question
    unanswered: set[str] = field(default_factory=set)  # the questions that have lost an answer
    has_grades: bool = False  # a row of a Grades report has come or gone

    def add(self, changes: FactChanges) -> None:
        self.students |= changes.enrolment_ids
        if changes.kind != "activity":
            rows = (values for facts in (changes.before, changes.after) for values in facts.values())
            self.has_grades = self.has_grades or any(to_minute for *_, to_minute in rows)
        if changes.kind == "answers":
            self.answering |= changes.enrolment_ids
            self.unanswered.update(question for _, _, question, _ in changes.before)
            for (_, time, question, _), (_, quiz, *_) in changes.after.items():
                self.last_answered[quiz, question] = max(time, self.last_answered.get((quiz, question), time))


def rows_by_student(
    upload: Upload, import_id: int, enrolment_of: Mapping[str, int]
) -> Iterator[list[StudentRows]]:
    """Yield an upload's facts in batches, each of one kind and with all the rows of its students."""
    details = list(upload.answer_details)
    layouts: dict[FactKind, tuple[Collection[tuple], list[str]]] = {
        "answers": (upload.answers, ["time", "question", "correct", *details]),
        "activity": (upload.activity, ["time", "type", "count"]),
        "scores": (upload.scores, ["time", "assessment", "score", "max_score", "to_minute"]),
    }

    def written(kind: FactKind, row: tuple) -> tuple:
        time = as_written(row[1])
        if kind == "answers":
            return time, row[2], row[3], *[getattr(row, name) for name in details]
        return (time, row[2], row[3]) if kind == "activity" else (time, *row[2:5], upload.from_grades_report)

    for kind, (rows, fields) in layouts.items():
        rows_of = defaultdict(list)
        for row in rows:
            rows_of[row[0]].append(row)
        batch: list[StudentRows] = []
        size = 0
        for enrolment_id, student in sorted(
            (enrolment_of[key], key) for key in rows_of.keys() & enrolment_of
        ):
            if size >= _ROWS_AT_ONCE and enrolment_id != batch[-1].enrolment_id:
                yield batch
                batch, size = [], 0
            own = [written(kind, row) for row in rows_of.pop(student)]
            batch.append(StudentRows(import_id, kind, student, enrolment_id, fields, own))
            size += len(own)
        if batch:
            yield batch


def derive_all_facts(db: Connection, course: Course, enrolment_ids: Collection[int]) -> TouchedFacts:
    touched = TouchedFacts()
    for kind in FACT_KINDS:
        for changes in imported_facts.derive_facts(db, course, kind, enrolment_ids):
            touched.add(changes)
    return touched


def note_questions(db: Connection, course: Course, touched: TouchedFacts) -> set[CourseChange]:
    """Add the questions that were answered, and place each where its answers now say."""
    changes = questions.note_questions(
        db, {(course.id, question): None for _, question in touched.last_answered}
    )
    answered = {
        Placement(course.id, quiz, question): time
        for (quiz, question), time in touched.last_answered.items()
        if quiz
    }
    changes |= placements.note_answered(db, answered)
    return changes | placements.drop_unanswered(db, course.id, touched.unanswered, answered)


def follow_facts(
    db: Connection, course: Course, touched: TouchedFacts, *, settle: Collection[int] = ()
) -> None:
    """Update what rests on the facts that changed, and queue the students' plans.

    The marks of the students in `settle` are settled too, for which the caller holds the source's lock.
    """
    changes = note_questions(db, course, touched)
    remapped, moved = merge_versions(db, course.id)
    outranked = snapshots.drop_outranked(db, touched.students.union(settle))
    remarked = settle_marks(db, settle)
    derive_last_activity(db, touched.students)
    replanning.record_changes(db, changes | remapped)
    students = touched.answering.union(moved, remarked, outranked.get(Answered, ()))
    replanning.replan_students(db, students, REWRITE)


def follow_regrouping(db: Connection, regrouped: Regrouped) -> None:
    """Work out afresh the people whom aliases have joined or parted, in each of their courses."""
    for course_id, enrolment_ids in enrolments.group_by_course(db, regrouped.enrolment_ids).items():
        course = courses.course_by_id(db, course_id)
        memberships.derive_memberships(db, enrolment_ids)
        identities.derive_names(db, enrolment_ids)
        touched = derive_all_facts(db, course, enrolment_ids)
        touched.students.update(enrolment_ids)
        touched.answering.update(enrolment_ids)
        follow_facts(db, course, touched, settle=enrolment_ids)
    memberships.delete_unmentioned(db, regrouped.enrolment_ids)
    memberships.delete_unknown_people(db, regrouped.stand_ins)
