"""The weekly review under a risk model: who is at risk, their groups, and each group's plan."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from services.core.records import GroupMethod
from services.core.runs import Run
from services.core.weekly import Findings, Group, PersonalPlan, StudentRisk
from services.groups.advice import out_of_reach
from services.groups.concepts import WeakConcepts
from services.groups.planner import Alike, WeeklyPlanner
from services.groups.profiles import (
    clusters_by_kind,
    gravest_kind,
    kinds_of,
    nearest_kind,
    profiles,
    typical_member,
)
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
        self._run, self._day, self._earlier = run, day, earlier
        self._weak, self._locked, self._method = weak, locked, method
        self._standing = standing_on(run, day)
        self._ids = run.students.index.to_numpy()[self._standing.students]
        self._scorer = Scorer(model, self._standing)
        self._points = profiles(self._standing)
        self._kinds = kinds_of(self._standing)
        self._at_risk = self._scorer.at_risk

    def findings(self) -> Findings:
        flagged = np.flatnonzero(self._at_risk)
        measures = ClassMeasures(self._standing)
        groups: list[Group] = []
        group_of: dict[int, int] = {}  # a row's position among the groups
        for kind, rows in clusters_by_kind(self._standing, self._points, flagged).items():
            members = tuple(self._ids[rows].tolist())
            centre = tuple(self._points[rows].mean(axis=0).tolist())
            group = Group(kind, typical_member(measures, rows), members, out_of_reach(None), centre)
            group_of |= dict.fromkeys(rows.tolist(), len(groups))
            groups.append(self._planner.plan_group(group, rows, self._method))
        return Findings(
            self._scorer.basis,
            self._risks(np.arange(len(self._ids)), groups, group_of),
            tuple(groups),
            self._scorer.shown(self._scorer.threshold),
            self._scorer.quality,
        )

    def newcomers(
        self, groups: Sequence[Group], known: Collection[int]
    ) -> list[tuple[StudentRisk, int | None]]:
        """List the students at risk who are not among `known`.

        Each comes with the position of the nearest group whose name is true of them, if there is one.
        """
        rows = np.flatnonzero(self._at_risk & ~np.isin(self._ids, list(known)))
        centres = {group.kind: [np.array(group.centre)] for group in groups if group.centre}
        places = {group.kind: place for place, group in enumerate(groups)}
        group_of = {
            row: places[kind]
            for row in rows.tolist()
            if (kind := nearest_kind(self._kinds, row, self._points[row], centres))
        }
        return list(zip(self._risks(rows, groups, group_of), map(group_of.get, rows.tolist()), strict=True))

    @cached_property
    def _planner(self) -> WeeklyPlanner:
        return WeeklyPlanner(
            self._scorer,
            self._standing,
            run=self._run,
            day=self._day,
            earlier=self._earlier,
            weak=self._weak,
            locked=self._locked,
        )

    def _risks(
        self, rows: np.ndarray, groups: Sequence[Group], group_of: Mapping[int, int]
    ) -> tuple[StudentRisk, ...]:
        """Return the rows' risks. Those at risk whom their group's plan does not reach get their own."""
        features = self._scorer.features(self._standing)
        reasons = main_reasons(self._scorer.model, self._standing, features, self._at_risk)
        shared: dict[int, PersonalPlan] = {}
        for place in set(group_of.values()):
            members = np.array([row for row, own in group_of.items() if own == place])
            shared |= self._planner.plan_members(groups[place], members)
        own_plans = self._own_plans([row for row in rows[self._at_risk[rows]].tolist() if row not in shared])
        return tuple(
            StudentRisk(
                int(self._ids[row]),
                self._scorer.shown(self._scorer.scores[row]),
                bool(self._at_risk[row]),
                reasons[row],
                own_plans[row].plan if row in own_plans else None,
                float(self._scorer.scores[row]),
                shared.get(row) or own_plans.get(row),
            )
            for row in rows.tolist()
        )

    def _own_plans(self, rows: Sequence[int]) -> dict[int, PersonalPlan]:
        """Plan for students whom no group's plan reaches, taking those of one kind together."""
        rows_by_kind = defaultdict(list)
        for row in rows:
            rows_by_kind[gravest_kind(self._kinds, row)].append(row)
        plans: dict[int, PersonalPlan] = {}
        for kind, alike in rows_by_kind.items():
            plans |= self._planner.plan_students(Alike(kind, np.array(alike)))
        return plans
