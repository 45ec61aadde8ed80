"""The weekly review under a risk model: who is at risk, their groups, and each group's plan."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from services.core.runs import Run
from services.core.weekly import Findings, Group, GroupMethod, StudentRisk, WeeklyPlan
from services.groups.advice import out_of_reach
from services.groups.concepts import WeakConcepts
from services.groups.pacing import Pacer
from services.groups.profiles import clusters_by_kind, nearest, profiles, typical_member
from services.risk.reasons import ClassMeasures, main_reasons
from services.risk.scoring import Model, Scorer
from services.risk.standing import standing_on


class ModelReview:
    """Reviews a course as it stood at the start of `day`. It must have a student by then."""

    def __init__(
        self,
        run: Run,
        day: int,
        model: Model,
        earlier: Sequence[Run],
        *,
        weak: WeakConcepts,
        locked: Collection[str] = (),
        method: GroupMethod = "search",
    ) -> None:
        self._run, self._model, self._earlier = run, model, earlier
        self._weak, self._locked, self._method = weak, locked, method
        self._standing = standing_on(run, day)
        self._ids = run.students.index.to_numpy()[self._standing.students]
        self._scorer = Scorer(model, self._standing)
        self._points = profiles(self._standing)
        self._at_risk = self._scorer.at_risk

    def findings(self) -> Findings:
        flagged = np.flatnonzero(self._at_risk)
        clusters = clusters_by_kind(self._standing, self._points, flagged)
        centres = np.array([self._points[rows].mean(axis=0) for rows in clusters.values()])
        measures = ClassMeasures(self._standing)
        groups, unreached = [], [np.setdiff1d(flagged, [row for rows in clusters.values() for row in rows])]
        for place, (kind, rows) in enumerate(clusters.items()):
            members = tuple(self._ids[rows].tolist())
            centre = tuple(centres[place].tolist())
            group = Group(kind, typical_member(measures, rows), members, out_of_reach(None), centre)
            group = self._pacer.plan_group(group, rows, centres, place, self._method)
            groups.append(replace(group, plan=self._with_concepts(group.plan, rows)))
            unreached.append(rows[~self._pacer.reaches(group.plan, rows, centres, place)])
        return Findings(
            self._scorer.basis,
            self._risks(np.arange(len(self._ids)), unreached),
            tuple(groups),
            self._scorer.shown(self._scorer.threshold),
            self._scorer.quality,
        )

    def newcomers(
        self, groups: Sequence[Group], known: Collection[int]
    ) -> list[tuple[StudentRisk, int | None]]:
        """List the students at risk who are not among `known`, each with the nearest group's position."""
        rows = np.flatnonzero(self._at_risk & ~np.isin(self._ids, list(known)))
        if not groups:
            return [(risk, None) for risk in self._risks(rows, [rows])]
        centres = np.array([group.centre for group in groups])
        places = nearest(self._points[rows], centres)
        joining = {place: rows[places == place] for place in np.unique(places)}
        unreached = [
            own[~self._pacer.reaches(groups[place].plan, own, centres, place)]
            for place, own in joining.items()
        ]
        return list(zip(self._risks(rows, unreached), places.tolist(), strict=True))

    @cached_property
    def _pacer(self) -> Pacer:
        return Pacer(
            self._model,
            self._standing,
            self._at_risk,
            run=self._run,
            earlier=self._earlier,
            locked=self._locked,
        )

    def _with_concepts(self, plan: WeeklyPlan, rows: np.ndarray) -> WeeklyPlan:
        return self._weak.add_to(plan, self._ids[rows].tolist()) if self._pacer.scoring_low(rows) else plan

    def _risks(self, rows: np.ndarray, unreached: list[np.ndarray]) -> tuple[StudentRisk, ...]:
        """Return the rows' risks, with a plan of their own for the `unreached`, who come group by group."""
        features = self._scorer.features(self._standing)
        reasons = main_reasons(self._scorer.model, self._standing, features, self._at_risk)
        plans = {
            row: self._with_concepts(plan, np.array([row]))
            for alike in filter(len, unreached)
            for row, plan in self._pacer.plan_students(alike).items()
        }
        return tuple(
            StudentRisk(
                int(self._ids[row]),
                self._scorer.shown(self._scorer.scores[row]),
                bool(self._at_risk[row]),
                reasons[row],
                plans.get(row),
                float(self._scorer.scores[row]),
            )
            for row in rows.tolist()
        )
