"""A course's students and what they did, as they were known at a given moment."""

import io
from collections import defaultdict
from datetime import date, datetime
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Date, case, cast, func, select, text
from sqlalchemy.dialects.postgresql import aggregate_order_by

from services.core.learning import RECENT_ANSWERS, keeps_failing
from services.core.records import Course
from services.core.results import has_failed
from services.core.runs import Run
from services.store.bulk import raw_cursor
from services.store.cohorts.calendar import load_calendar
from services.store.students.histories import counted_answers

_DAY = "(CAST({} AT TIME ZONE %(zone)s AS date) - %(start)s)"
_OWN = "enrolment_id = ANY(CAST(%(ids)s AS bigint[])) AND occurred_at < %(cutoff)s"

# Leaving and results are worked out again, because the enrolment's own columns know of later events.
_STUDENTS = f"""
    SELECT e.id, e.person_id, {_DAY.format("e.joined_at")} AS joined, {_DAY.format("gone.moment")} AS left,
        (SELECT result FROM standings
         WHERE enrolment_id = e.id AND result IS NOT NULL AND (event_id IS NULL OR occurred_at < %(cutoff)s)
         ORDER BY event_id IS NOT NULL, occurred_at DESC, result DESC LIMIT 1) AS result
    FROM enrolments e JOIN people ON people.id = e.person_id, LATERAL (
        SELECT CASE WHEN NOT bool_or(enrolled) THEN max(occurred_at) END AS moment FROM (
            SELECT DISTINCT ON (membership) enrolled, occurred_at FROM standings
            WHERE enrolment_id = e.id AND enrolled IS NOT NULL AND occurred_at < %(cutoff)s
                AND occurred_at >= coalesce((
                    SELECT max(occurred_at) FROM standings
                    WHERE enrolment_id = e.id AND event_id IS NULL AND occurred_at < %(cutoff)s), '-infinity')
            ORDER BY membership, occurred_at DESC, enrolled DESC) AS latest) AS gone
    WHERE e.course_id = %(course)s AND e.role = 'student' AND people.opted_out_at IS NULL
        AND (e.joined_at IS NULL OR e.joined_at < %(cutoff)s)
    ORDER BY md5(people.key) LIMIT %(most)s
"""
# An imported log and events can tell of the same actions, so of the two the fuller account of a day stands.
_ACTIVITY = f"""
    SELECT enrolment_id AS student, {_DAY.format("occurred_at")} AS day, type, least({2**31 - 1}, greatest(
        sum(count) FILTER (WHERE event_id IS NULL), sum(count) FILTER (WHERE event_id IS NOT NULL))) AS count
    FROM activity WHERE {_OWN} GROUP BY 1, 2, 3
"""
_SCORES = f"""
    SELECT DISTINCT ON (1, 2, 3) enrolment_id AS student, a.key AS assessment,
        {_DAY.format("occurred_at")} AS day,
        CASE WHEN score IS NOT NULL THEN greatest(0, least(1, score / max_score)) END AS mark,
        CASE WHEN coalesce(due_stated_at < %(cutoff)s, true) THEN {_DAY.format("due_at")} END AS due
    FROM scores JOIN assessments a ON a.id = assessment_id WHERE {_OWN} AND max_score > 0
    ORDER BY 1, 2, 3, score IS NULL, occurred_at DESC, 4 DESC
"""
_EARLIEST_DAY = -365  # keeps one stray timestamp from sizing every array


def load_run(db: Connection, course: Course, cutoff: datetime, *, sample: int | None = None) -> Run:
    """Load a run that is under way, indexed by enrolment and with no results.

    With `sample`, a finished run instead: at most that many students, indexed by person, with results.
    """
    assert course.review_dates
    start, end = course.review_dates
    values = {"course": course.id, "zone": course.sql_timezone, "start": start, "cutoff": cutoff}
    students = _frame(
        db, _STUDENTS, values | {"most": sample}, id="int64", joined=float, left=float, result=str
    )
    ids = pd.Index(students["id"])
    values["ids"] = "{" + ",".join(map(str, ids)) + "}"
    activity = _frame(db, _ACTIVITY, values, student="int64", day="int32", type="category", count="int32")
    scores = _frame(db, _SCORES, values, student="int64", assessment=str, day="int32", mark=float, due=float)
    scores["assessment"], scored = pd.factorize(scores["assessment"], sort=True)
    entries = load_calendar(db, course, start, cutoff)
    numbers = {key: n for n, key in enumerate(dict.fromkeys([*scored, *(each.work.key for each in entries)]))}
    calendar = {numbers[entry.work.key]: entry for entry in entries}
    answers = _answers(db, course, start, cutoff)
    for rows in (activity, scores, answers):
        rows["student"] = ids.get_indexer(rows["student"])
    activity, scores, answers = (
        rows[(rows["student"] >= 0) & (rows["day"] >= _EARLIEST_DAY)] for rows in (activity, scores, answers)
    )
    students["failed"] = _failed(students) if sample else float("nan")
    students = students.set_index("person_id" if sample else "id")[["joined", "left", "failed"]]
    return Run((end - start).days + 1, students, activity, scores, answers, calendar)


def _failed(students: pd.DataFrame) -> pd.Series:
    """Give each student 1 for a fail, 0 for a pass and NaN for unknown."""
    results = [None if pd.isna(result) else result for result in students["result"]]
    reported = set(results)
    failed = [
        has_failed(result, left=left, reported=reported)
        for result, left in zip(results, students["left"].notna(), strict=True)
    ]
    return pd.Series(failed, students.index, dtype=float)


def _frame(db: Connection, query: str, values: dict[str, Any], **types: Any) -> pd.DataFrame:
    """Read a query into a frame through COPY, which is several times faster for millions of rows."""
    csv = io.BytesIO()
    with (
        raw_cursor(db) as cursor,
        cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv, HEADER)", values) as copy,
    ):
        for block in copy:
            csv.write(block)
    csv.seek(0)
    return pd.read_csv(csv, dtype=types, keep_default_na=False, na_values=[""])


def _answers(db: Connection, course: Course, start: date, cutoff: datetime) -> pd.DataFrame:
    answer = counted_answers.c
    day = (cast(func.timezone(course.sql_timezone, answer.occurred_at), Date) - start).label("day")
    counts = (
        select(answer.enrolment_id, day, func.count(), func.count().filter(answer.correct))
        .where(answer.course_id == course.id, answer.occurred_at < cutoff)
        .group_by(answer.enrolment_id, text("day"))
    )
    return pd.DataFrame(db.execute(counts).all(), columns=["student", "day", "count", "right"], dtype="int64")


def weak_concepts(db: Connection, course: Course, cutoff: datetime) -> dict[int, list[str]]:
    """Find the concepts that each enrolment kept failing as of `cutoff`, the weakest first."""
    answer = counted_answers.c
    pairs = (
        select(counted_answers, func.unnest(answer.concepts).label("concept"))
        .where(answer.course_id == course.id, answer.occurred_at < cutoff)
        .subquery()
    )
    latest_first = (
        pairs.c.occurred_at,
        pairs.c.attempt,
        pairs.c.question.collate("C"),
        pairs.c.part,
        pairs.c.correct,
    )
    age = func.row_number().over(
        partition_by=[pairs.c.enrolment_id, pairs.c.concept], order_by=[c.desc() for c in latest_first]
    )
    aged = select(pairs.c.enrolment_id, pairs.c.concept, pairs.c.correct, age.label("age")).subquery()
    is_recent = aged.c.age <= RECENT_ANSWERS
    recent = func.array_agg(aggregate_order_by(aged.c.correct, aged.c.age.desc())).filter(is_recent)
    with_a_recent_mistake = (
        select(aged.c.enrolment_id, aged.c.concept, recent)
        .group_by(aged.c.enrolment_id, aged.c.concept)
        .having(func.bool_or(is_recent & ~aged.c.correct))
        .order_by(func.avg(case((aged.c.correct, 1), else_=0)), aged.c.concept.collate("C"))
    )
    concepts = defaultdict(list)
    for enrolment_id, concept, correct in db.execute(with_a_recent_mistake):
        if keeps_failing(correct):
            concepts[enrolment_id].append(concept)
    return dict(concepts)
