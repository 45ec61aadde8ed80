"""Keeps work that a student need not do, or need not do yet, from counting against them."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from services.core.runs import Run
from services.core.snapshots import StudentAccess
from services.core.weekly import AsOf
from services.risk.standing import expected_work


def excuse(run: Run, as_of: AsOf, access: Mapping[int, StudentAccess]) -> Run:
    """Excuse students from work that the LMS does not ask of them, or that is due later for them.

    Where the class is expected to have done the work, they count as having handed it in at the usual time,
    with no mark. Those who have done nothing at all do not, or they would seem to have started.
    """
    if not access:
        return run
    expected = run.calendar.keys() & set(expected_work(run, as_of.days))
    entries = (run.calendar[number] for number in expected)
    overdue = {entry.work.key for entry in entries if entry.due is None or entry.due < as_of.days}
    own_keys = {
        run.students.index.get_loc(student): {*own.excused, *(own.due_from(as_of.cutoff) & overdue)}
        for student, own in access.items()
    }
    calendar = {
        number: replace(
            entry, excused=frozenset(student for student, keys in own_keys.items() if entry.work.key in keys)
        )
        for number, entry in run.calendar.items()
    }
    started = {
        student for rows in (run.activity, run.answers, run.scores) for student in rows["student"].unique()
    }
    rows = []
    for number in sorted(expected):
        work = run.scores[(run.scores["assessment"] == number) & (run.scores["day"] < as_of.days)]
        usual_day = int(work.groupby("student")["day"].min().median())
        students = (calendar[number].excused & started).difference(work["student"])
        rows += [{"student": each, "assessment": number, "day": usual_day} for each in sorted(students)]
    scores = pd.concat([run.scores, pd.DataFrame(rows)], ignore_index=True) if rows else run.scores
    return replace(run, scores=scores, calendar=calendar)
