"""The fairness report on finished courses. The attributes stay in memory, and only sort the results."""

import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from services.core.errors import InputError, NotEnoughDataError
from services.core.fairness import FairnessReport, FairnessRow
from services.core.progress import Progress, silently
from services.core.records import Course
from services.core.runs import Run
from services.core.weekly import MIN_STUDENTS
from services.files.attributes import Attributes, read_attributes
from services.flows.cohorts.reviewers import reviewer_for
from services.flows.course_calendar import dates_of, start_of, today_in
from services.groups import fairness
from services.groups.concepts import WeakConcepts
from services.store.cohorts import runs
from services.store.database import snapshot
from services.store.people import identities


def report(courses: Sequence[Course], path: Path, progress: Progress = silently) -> FairnessReport:
    """Review the courses again from what was known at the time, and compare that with their results."""
    given = read_attributes(path)
    finished = {course.id: (course, _finished_run(course)) for course in courses}
    with snapshot() as db:
        known = identities.find_people(db, courses[0].source_id, set(given.students))
    enrolled = {student for _, run in finished.values() for student in run.students.index}
    rows = {row: known[key] for row, key in enumerate(given.students) if known.get(key) in enrolled}
    if not rows:
        raise InputError(f"{path.name} names no student of these courses. Use the ids that the LMS shows.")
    attributes = _by_person(given, rows)

    tables: list[pd.DataFrame] = []
    for done, (course, run) in enumerate(finished.values()):
        progress("Reviewing the courses", done, len(finished))
        tables += _review_again(course, run)
    progress("Reviewing the courses", len(finished), len(finished))
    if (students := len({student for table in tables for student in table.index})) < MIN_STUDENTS:
        raise NotEnoughDataError(
            f"The report needs {MIN_STUDENTS} students with results, and found {students}. Add more courses."
        )
    reviews = pd.concat(tables)
    groups = list(fairness.report(reviews, attributes))
    notes = list(_notes(given, rows, reviews, groups))
    return FairnessReport(students, len(tables), notes, groups)


def _finished_run(course: Course) -> Run:
    if (end := dates_of(course)[1]) >= today_in(course):
        raise InputError(f"Course {course.key!r} runs until {end}. The report needs its final results.")
    with snapshot() as db:
        run = runs.load_run(db, course, datetime.now(UTC), sample=sys.maxsize)
    if not (run.students["failed"] == 0).any():
        raise NotEnoughDataError(
            f"Nobody is known to have passed course {course.key!r}. Import a roster with a `result` column."
        )
    return run


def _by_person(given: Attributes, rows: dict[int, int]) -> pd.DataFrame:
    """Index the attributes by person. A student may have several rows that do not contradict each other."""
    people_by_row = [rows.get(row) for row in range(len(given.students))]
    columns = {
        column: given.table.agreed(
            column, people_by_row, (value if row in rows else None for row, value in enumerate(values))
        )
        for column, values in given.values.items()
    }
    return pd.DataFrame(columns, dtype=object)


def _review_again(course: Course, run: Run) -> Iterator[pd.DataFrame]:
    for day in fairness.review_days(run):
        as_of = start_of(course, dates_of(course)[0] + timedelta(day))
        reviewer, _ = reviewer_for(course, run, as_of, WeakConcepts())
        yield fairness.outcomes(run, day, reviewer.findings())


def _notes(
    given: Attributes, rows: dict[int, int], reviews: pd.DataFrame, groups: list[FairnessRow]
) -> Iterator[str]:
    if unknown := [line for row, line in enumerate(given.table.lines) if row not in rows]:
        yield f"Rows that name no student of these courses: {len(unknown)}, from line {unknown[0]}."
    if unlisted := set(reviews.index) - set(rows.values()):
        yield f"Students who are not in the file, and count as {fairness.BLANK}: {len(unlisted)}."
    if reviews["risk_error"].isna().any():
        yield "Some reviews used the preset, which only ranks students, so they give no risk_error."
    if any(group.group.endswith(fairness.POOLED) for group in groups):
        yield f"Values of under {MIN_STUDENTS} students are pooled as {fairness.POOLED}. Try wider bands."
    if any(None in vars(group).values() for group in groups):
        yield f"Figures that cover under {MIN_STUDENTS} students, or would give those away, are withheld."
