"""Counting a class's answers by question and concept, and reading the counts for the sections in view.

Counts are kept for each set of students who have the same sections, so a page adds up a few rows.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, field, fields
from datetime import date, datetime
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column, ColumnElement, Connection, Select, Table, delete, exists, func, select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.sql.visitors import replacement_traverse

from services.core.questions import FirstAnswer, QuestionTally
from services.core.records import Course
from services.store.bulk import copy_rows
from services.store.inbound.counting import COUNTED_ANSWERS
from services.store.people.enrolments import present_students
from services.store.people.sections import in_view
from services.store.tables.courses import courses
from services.store.tables.people import enrolments, people
from services.store.tables.questions import SECTION_COLUMNS, question_checks, question_tallies, week_tallies

_KEPT_RESPONSES = 20  # for each question and set of sections
_FLAG_SAMPLE = 2000  # students; more would not change a flag
_SUMS = [each.name for each in fields(QuestionTally)]

# Of the parts of one problem, which share a time, a wrong one decides.
_EARLIEST_FIRST = "occurred_at, attempt, correct, part, response"
_REST = "(sum(correct::int) OVER {0} - correct::int)::float / nullif(count(*) OVER {0} - 1, 0)"
_FIRST_ANSWERS = f"""
    SELECT own.* FROM unnest(CAST(:ids AS bigint[])) AS asked, LATERAL (
        SELECT asked AS student, question, correct, CASE WHEN NOT correct THEN response END AS response,
            coalesce({_REST.format("(PARTITION BY quiz)")}, {_REST.format("()")}) AS rest
        FROM (
            SELECT DISTINCT ON (question) question, correct, response, coalesce(quiz, (
                SELECT min(placed.quiz) FROM quiz_questions placed
                WHERE (placed.course_id, placed.question) = (counted.course_id, counted.question)
            )) AS quiz
            FROM ({COUNTED_ANSWERS}) counted
            WHERE enrolment_id = asked AND question IS NOT NULL ORDER BY question, {_EARLIEST_FIRST}
        ) AS firsts
        OFFSET 0
    ) AS own
"""


class ClassPart(NamedTuple):
    """Students who have the same sections."""

    sections: Sequence[Sequence[str]]  # the values of `SECTION_COLUMNS`
    enrolment_ids: Sequence[int]


class WeekTally(NamedTuple):
    concept: str
    question: str | None  # None: the concept as a whole
    students: int
    missed: int


@dataclass
class AnswerTallies:
    """All that is counted over some students."""

    questions: dict[str, QuestionTally] = field(default_factory=lambda: defaultdict(QuestionTally))
    wrong_responses: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    answered_this_week: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    missed_this_week: Counter[tuple[str, str | None]] = field(default_factory=Counter)

    def add(self, other: "AnswerTallies") -> None:
        for question, tally in other.questions.items():
            self.questions[question] += tally
            self.wrong_responses[question].update(other.wrong_responses[question])
        self.answered_this_week.update(other.answered_this_week)
        self.missed_this_week.update(other.missed_this_week)


def sample_first_answers(db: Connection, course_id: int) -> list[FirstAnswer]:
    """Load the first attempts of the class or, in a very large one, of a fixed sample of those who answer."""
    has_answered = text(
        "EXISTS (SELECT FROM answer_counts WHERE enrolment_id = enrolments.id AND answers > 0)"
    )
    sample = _counted_students(course_id).where(has_answered).order_by(func.md5(people.c.key))
    ids = list(db.scalars(sample.limit(_FLAG_SAMPLE)))
    return [FirstAnswer(*row[:4]) for row in db.execute(text(_FIRST_ANSWERS), {"ids": ids})]


def split_class(db: Connection, course_id: int) -> list[ClassPart]:
    sections = enrolments.c[SECTION_COLUMNS]
    rows = _counted_students(course_id).with_only_columns(*sections, func.array_agg(enrolments.c.id))
    return [ClassPart(own, ids) for *own, ids in db.execute(rows.group_by(*sections))]


def tally_answers(
    db: Connection, enrolment_ids: Collection[int], *, week_start: datetime, withheld: Collection[str]
) -> AnswerTallies:
    """Count these students' first attempts, and what they missed this week outside the withheld questions."""
    tallies, ids = AnswerTallies(), list(enrolment_ids)
    statement = f"""
        SELECT question, response, count(*), count(*) FILTER (WHERE correct),
            count(rest), count(rest) FILTER (WHERE correct), coalesce(sum(rest), 0),
            coalesce(sum(rest * rest), 0), coalesce(sum(rest) FILTER (WHERE correct), 0)
        FROM ({_FIRST_ANSWERS}) AS firsts GROUP BY question, response
    """
    for question, response, *sums in db.execute(text(statement), {"ids": ids}):
        tally = QuestionTally(*sums)
        tallies.questions[question] += tally
        if response:
            tallies.wrong_responses[question][response] = tally.answers
    # Only a student's first answer of the week to each question counts, since a retry follows the feedback.
    statement = f"""
        SELECT concept, question, count(*), count(*) FILTER (WHERE missed)
        FROM unnest(CAST(:ids AS bigint[])) AS asked, LATERAL (
            SELECT concept, question, avg(correct::int) <= 0.5 AS missed FROM (
                SELECT DISTINCT ON (question, concepts) question, concepts, correct
                FROM ({COUNTED_ANSWERS}) counted
                WHERE enrolment_id = asked AND occurred_at >= :start
                    AND (question = ANY(:withheld)) IS NOT TRUE
                ORDER BY question, concepts, {_EARLIEST_FIRST}
            ) AS firsts, unnest(concepts) AS concept
            GROUP BY GROUPING SETS ((concept), (concept, question))
            HAVING question IS NOT NULL OR grouping(question) = 1
        ) AS own GROUP BY concept, question
    """
    values = {"ids": ids, "start": week_start, "withheld": list(withheld)}
    for concept, question, students, missed in db.execute(text(statement), values):
        tallies.answered_this_week[concept, question] = students
        tallies.missed_this_week[concept, question] = missed
    return tallies


def save_tallies(db: Connection, course_id: int, parts: Sequence[tuple[ClassPart, AnswerTallies]]) -> None:
    """Replace the course's counts: those of each part that is in any section, and those of the whole."""
    whole = AnswerTallies()
    for _part, tallies in parts:
        whole.add(tallies)
    stored: list[tuple[Sequence[Any], AnswerTallies]] = [([None] * len(SECTION_COLUMNS), whole)]
    stored += [(part.sections, tallies) for part, tallies in parts if any(part.sections)]
    for table, rows_of in ((question_tallies, _question_rows), (week_tallies, _week_rows)):
        db.execute(delete(table).filter_by(course_id=course_id))
        rows = ((course_id, *sections, *row) for sections, tallies in stored for row in rows_of(tallies))
        copy_rows(db, table.name, ", ".join(table.c.keys()), rows)


def digest_class(db: Connection, course_id: int) -> int:
    """Work out a number that changes when a student comes, goes or moves to another section."""
    place = func.concat(enrolments.c.id, *enrolments.c[SECTION_COLUMNS])
    return db.scalar(_counted_students(course_id).with_only_columns(func.sum(func.hashtext(place)))) or 0


def note_check(db: Connection, course_id: int, day: date, class_digest: int) -> None:
    values = {"day": day, "class_digest": class_digest}
    new = insert(question_checks).values(course_id=course_id, **values)
    db.execute(new.on_conflict_do_update(constraint=question_checks.primary_key, set_=values))


def find_stale_courses(db: Connection) -> list[int]:
    """Find the courses whose counts are out of date with no new answer: the week or the class has changed."""
    today = func.date(func.timezone(":" + courses.c.timezone, func.now()))
    has_week = exists().where(week_tallies.c.course_id == courses.c.id)
    checks = select(courses.c.id, question_checks.c.class_digest, (question_checks.c.day < today) & has_week)
    return [
        course_id
        for course_id, digest, is_new_day in db.execute(checks.join_from(courses, question_checks)).all()
        if is_new_day or digest != digest_class(db, course_id)
    ]


def load_question_tallies(db: Connection, course: Course) -> dict[str, QuestionTally]:
    rows = select(question_tallies.c.question, *(func.sum(question_tallies.c[name]) for name in _SUMS))
    rows = rows.where(_rows_in_view(question_tallies, course)).group_by(question_tallies.c.question)
    return {question: QuestionTally(*sums) for question, *sums in db.execute(rows)}


def load_wrong_responses(db: Connection, course: Course, keys: Collection[str]) -> dict[str, Counter[str]]:
    rows = select(*question_tallies.c["question", "wrong_responses"])
    rows = rows.where(_rows_in_view(question_tallies, course), question_tallies.c.question.in_(keys))
    found: dict[str, Counter[str]] = {key: Counter() for key in keys}
    for question, counts in db.execute(rows):
        found[question].update(counts)
    return found


def load_week_tallies(db: Connection, course: Course) -> list[WeekTally]:
    subject = week_tallies.c["concept", "question"]
    rows = select(*subject, func.sum(week_tallies.c.students), func.sum(week_tallies.c.missed))
    rows = rows.where(_rows_in_view(week_tallies, course)).group_by(*subject)
    return [WeekTally._make(row) for row in db.execute(rows)]


def _counted_students(course_id: int) -> Select:
    return present_students(course_id).where(people.c.opted_out_at.is_(None))


def _rows_in_view(table: Table, course: Course) -> ColumnElement[bool]:
    """Apply the condition for enrolments in view to a table of tallies, which has their section columns."""

    def own_column(element: Any, **_options: Any) -> Any:
        return table.c[element.name] if isinstance(element, Column) and element.table is enrolments else None

    of_course = table.c.course_id == course.id
    if course.sections is None and not course.is_limited:
        return of_course & table.c.roster_sections.is_(None)
    return of_course & replacement_traverse(in_view(course), {}, own_column)


def _question_rows(tallies: AnswerTallies) -> Iterator[Sequence[Any]]:
    for question, tally in tallies.questions.items():
        commonest = dict(tallies.wrong_responses[question].most_common(_KEPT_RESPONSES))
        yield question, *astuple(tally), orjson.dumps(commonest).decode()


def _week_rows(tallies: AnswerTallies) -> Iterator[Sequence[Any]]:
    for subject, students in tallies.answered_this_week.items():
        yield *subject, students, tallies.missed_this_week[subject]
