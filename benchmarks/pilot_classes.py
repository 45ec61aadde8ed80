"""Real classes as a pilot would see them, from a day in mid-course."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks.datasets import load_dbe_kt22
from benchmarks.support import data_dir
from benchmarks.weekly_runs import Pair, review_of, run_of
from services.core.pilots import DEFAULT_WAIT_WEEKS, ClassRecord
from services.groups.conduct import adherence_of

WAIT_DAYS = 7 * DEFAULT_WAIT_WEEKS
OULAD_START = 56  # the day of the course
# The day after each term's exam week, when the wait ends. The other terms have few students before it starts.
DBE_TERMS = {"2020 S2": "2020-11-09", "2021 S1": "2021-05-17", "2021 S2": "2021-11-08"}
TERM_DAYS = 126

_ANSWERS = ["student", "question", "assessment", "day", "right", "graded", "asked_on"]
_WORK = ["student", "assessment", "day", "mark", "graded", "asked_on"]
_ACTIVITY = ["student", "day", "count"]


@dataclass(frozen=True)
class RealClass:
    source: str
    name: str
    record: ClassRecord
    risk_scores: np.ndarray
    passed: np.ndarray | None = None
    adherence: np.ndarray | None = None  # "kept", "others" or neither, for the weekly plan of the first day
    practice: pd.DataFrame = field(default_factory=pd.DataFrame)  # student, question, day


def oulad_class(pair: Pair) -> RealClass:
    """Take those who are enrolled at the start, with the service's own review of them."""
    run, findings = run_of(pair[0], pair[2]), review_of(pair, OULAD_START)
    present = np.flatnonzero(run.enrolled_on(OULAD_START))
    students = run.students.iloc[present]
    work = run.scores.assign(day=run.scores["day"] - OULAD_START, graded=True, asked_on=np.nan)
    activity = run.activity.assign(day=run.activity["day"] - OULAD_START).query("day < 0")
    record = ClassRecord(len(run.students), _empty(_ANSWERS), work[_WORK], activity[_ACTIVITY])
    scores = {each.student: each.score for each in findings.risks}
    return RealClass(
        "OULAD",
        f"{pair[0]} {pair[2]}",
        part_of(record, present),
        students.index.map(scores).to_numpy(float),
        passed=1 - students["failed"].to_numpy(),
        adherence=students.index.map(
            adherence_of(run, OULAD_START, findings.groups, findings.risks)
        ).to_numpy(),
    )


def dbe_classes() -> Iterator[RealClass]:
    """Take those who have answered by the start. There is no weekly review, no coursework and no result."""
    histories = load_dbe_kt22(data_dir()).histories
    log = pd.DataFrame(
        [(key, a.question, a.concepts[0], a.correct, a.time) for key, own in histories.items() for a in own],
        columns=["student", "question", "concept", "right", "time"],
    )
    log = log.sort_values("time").drop_duplicates(["student", "question"])
    for name, end in DBE_TERMS.items():
        rows = log.assign(day=(log["time"] - pd.Timestamp(end).timestamp()) / 86400 + WAIT_DAYS)
        rows = rows[rows["day"].between(WAIT_DAYS - TERM_DAYS, WAIT_DAYS)]
        rows = rows[rows["student"].isin(rows.loc[rows["day"] < 0, "student"])]
        students, keys = pd.factorize(rows["student"])
        questions = pd.factorize(rows["question"])[0]
        rows = rows.assign(
            student=students, question=questions, assessment=questions, graded=True, asked_on=np.nan
        )
        record = ClassRecord(len(keys), rows[_ANSWERS], _empty(_WORK), _empty(_ACTIVITY))
        yield RealClass("DBE-KT22", name, record, np.full(len(keys), np.nan), practice=_stand_in_plans(rows))


def _stand_in_plans(answers: pd.DataFrame) -> pd.DataFrame:
    """Each week, ask every student for three new questions on the concept of their latest mistake."""
    questions = answers[["question", "concept"]].drop_duplicates().sort_values("question")
    plans = []
    for day in range(0, WAIT_DAYS, 7):
        known = answers[answers["day"] < day]
        latest = known[~known["right"]].drop_duplicates("student", keep="last")[["student", "concept"]]
        offered = latest.merge(questions).merge(known[["student", "question", "day"]], how="left")
        plans.append(offered[offered["day"].isna()].groupby("student").head(3).assign(day=day))
    return pd.concat(plans).drop_duplicates(["student", "question"])[["student", "question", "day"]]


def part_of(record: ClassRecord, students: np.ndarray) -> ClassRecord:
    tables = record.answers, record.work, record.activity
    return ClassRecord(len(students), *(rows_of(table, students) for table in tables))


def rows_of(table: pd.DataFrame, students: np.ndarray) -> pd.DataFrame:
    """Keep these students' rows, and number them by their place among `students`."""
    places = pd.Index(students).get_indexer(table["student"])
    return table.assign(student=places)[places >= 0]


def _empty(columns: list[str]) -> pd.DataFrame:
    types = {
        name: int if name == "student" else bool if name in ("right", "graded") else float for name in columns
    }
    return pd.DataFrame(columns=columns).astype(types)
