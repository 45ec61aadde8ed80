"""Simulated classes, in which effort and ability decide who passes."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.risk.training import train

RATES = {"forum": 0.8, "page": 2.0, "quiz": 1.0, "navigation": 3.0}


@dataclass(frozen=True)
class Cohort:
    """Frames with days in place of dates. Students are numbered from 0."""

    weeks: int
    roster: pd.DataFrame
    activity: pd.DataFrame
    scores: pd.DataFrame

    def before(self, day):
        left = self.roster["left"].where(self.roster["left"] < day)
        activity, scores = (rows[rows["day"] < day] for rows in (self.activity, self.scores))
        return Cohort(self.weeks, self.roster.assign(left=left, failed=np.nan), activity, scores)

    def without_activity(self, students, first, last=np.inf):
        gone = self.activity["student"].isin(students) & self.activity["day"].between(first, last)
        return replace(self, activity=self.activity[~gone])

    def with_fresh_start(self, students, first):
        """Have some students work every day from day `first`, and so pass unless they leave."""
        days = range(first, 7 * self.weeks)
        more = pd.MultiIndex.from_product([students, days, RATES], names=["student", "day", "type"])
        activity = pd.concat(
            [self.without_activity(students, first).activity, more.to_frame().assign(count=3)]
        )
        passes = self.roster.index.isin(students) & self.roster["left"].isna()
        roster = self.roster.assign(failed=self.roster["failed"].mask(passes, 0.0))
        return replace(self, activity=activity.reset_index(drop=True), roster=roster)

    def run(self):
        answers = pd.DataFrame(columns=["student", "day", "count", "right"], dtype=int)
        activity = self.activity.astype({"type": "category"})
        return Run(7 * self.weeks, self.roster.assign(joined=np.nan), activity, self.scores, answers)

    def load(self, service, course, start: date, **details):
        def moment(day):
            return "" if pd.isna(day) else f"{start + timedelta(int(day))}T12:00:00Z"

        tables = {
            "course": [
                {
                    "start": start,
                    "end": start + timedelta(7 * self.weeks - 1),
                    "curriculum": "maths",
                    **details,
                }
            ],
            "roster": [
                {
                    "student": f"s{row.Index}",
                    "left": moment(row.left),
                    "result": {0: "pass", 1: "fail"}.get(row.failed),
                }
                for row in self.roster.itertuples()
            ],
            "activity": [
                {"student": f"s{student}", "type": kind, "time": moment(day), "count": count}
                for student, day, kind, count in self.activity[["student", "day", "type", "count"]].to_numpy()
            ],
            "scores": [
                {
                    "student": f"s{row.student}",
                    "assessment": row.assessment,
                    "score": round(100 * row.mark),
                    "max": 100,
                    "time": moment(row.day),
                    "due": moment(row.due),
                }
                for row in self.scores.itertuples()
            ],
        }
        for kind, rows in tables.items():
            if rows:
                service.import_rows(kind, rows, course=course)


def simulate(students, *, seed, weeks=12, rates=RATES):
    random = np.random.default_rng(seed)
    days = np.arange(7 * weeks)
    effort, ability = random.beta(2.5, 3, students), random.normal(0, 1, students)
    stops = np.where(random.random(students) < 0.15, random.integers(7, 7 * weeks, students), np.inf)
    present = (random.random((students, len(days))) < effort[:, None]) & (days < stops[:, None])
    student, day = np.nonzero(present)
    activity = pd.concat(
        pd.DataFrame({"student": student, "day": day, "type": kind, "count": random.poisson(rate, len(day))})
        for kind, rate in rates.items()
    )
    scores = pd.DataFrame(
        {
            "student": own,
            "assessment": number,
            "day": due - 1,
            "mark": np.clip(0.7 + 0.1 * ability[own] + random.normal(0, 0.08), 0, 1).round(2),
            "due": float(due),
        }
        for number, due in enumerate(range(17, 7 * weeks, 21))
        for own in range(students)
        if due < stops[own] and random.random() < 0.75 + effort[own]
    )
    failed = (8 * (present.mean(axis=1) - 0.36) + 0.5 * ability + random.normal(0, 0.4, students) < 0) | (
        stops < 50
    )
    roster = pd.DataFrame({"left": np.where(stops < 20, stops + 30, np.nan), "failed": failed.astype(float)})
    return Cohort(weeks, roster, activity[activity["count"] > 0].reset_index(drop=True), scores)


def uniform(students, *, mark, weeks=12):
    """Everyone does the same each day, and gets the same marks."""
    grid = pd.MultiIndex.from_product(
        [range(students), range(7 * weeks), RATES], names=["student", "day", "type"]
    )
    scores = pd.DataFrame({"student": range(students), "assessment": 0, "day": 16, "mark": mark, "due": 17.0})
    roster = pd.DataFrame({"left": np.nan, "failed": np.nan}, index=range(students))
    return Cohort(weeks, roster, grid.to_frame(index=False).assign(count=2), scores)


@cache
def earlier():
    return simulate(250, seed=1)


@cache
def trained():
    return train([earlier().run()])
