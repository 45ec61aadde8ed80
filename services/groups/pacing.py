"""Weekly paces for groups and for single students, with the evidence for them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from services.core.runs import Run
from services.core.weekly import MIN_STUDENTS, MISSED_WORK, NAVIGATION, Advice, ChartStep, Group, GroupMethod
from services.groups import advice
from services.groups.chart import greedy_steps
from services.groups.individual import individual_plans
from services.groups.precedent import look_back, share_at_pace
from services.groups.problem import Problem, spread
from services.groups.profiles import scoring_low
from services.groups.search import levels_reached, search
from services.groups.warren import paper_plan
from services.risk.model import RiskModel
from services.risk.projection import CAUGHT_UP, Goal, Projection
from services.risk.rule import warning_signs
from services.risk.standing import Standing

_USUAL = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.675, 0.75)
_STRETCH = (0.25, 0.4, 0.5, 0.6, 0.675, 0.75, 0.825, 0.9)


class _Ask(NamedTuple):
    quantiles: tuple[float, ...]  # of the paces of students on track
    catch_up: bool


_ASKS = (
    _Ask(_USUAL, False),
    _Ask(_USUAL, True),
    _Ask(_STRETCH, False),
    _Ask(_STRETCH, True),
)  # mildest first
_WORTH_ASKING_MORE = 0.1  # of the group
# Reaching the last few members would raise the pace for all. They get their own plans.
_COVERAGE = 0.8
_TRIFLE = 0.05  # a minimum that moves less of the group than this is not worth asking for
_MOST = 0.5
_FEW = 0.25
_WORTH_A_STEP = 0.25  # of the whole plan's fall in risk
_SEARCHED_MEMBERS = 120
_MAX_LEVERS = 12


def _without_trifles(problem: Problem, plan: np.ndarray) -> np.ndarray:
    good_enough = problem.measure(plan).validity - _TRIFLE
    while (asked := np.flatnonzero(np.isfinite(plan))).size > 1:
        shorter = np.where(np.arange(len(plan)) == asked[:, None], -np.inf, plan)
        risks = problem.risk_under(shorter, np.arange(len(problem.members)))
        validities = (risks < problem.threshold).mean(axis=1)
        if validities.max() <= max(good_enough, 0):
            break
        plan = shorter[validities.argmax()]
    return plan


class Pacer:
    """Plans for one class on one day. Students are rows of the standing."""

    def __init__(
        self,
        model: RiskModel,
        standing: Standing,
        at_risk: np.ndarray,
        *,
        run: Run,
        earlier: Sequence[Run],
        locked: Collection[str],
    ) -> None:
        self._projection = Projection(model, standing, run.length)
        self._goal = Goal(self._projection)
        self._precedent = look_back(model, run, standing, earlier, self._projection.weeks)
        self._types = self._projection.types
        self._passing = self._passing_paces(at_risk) // 1
        closed = {name.casefold() for name in (*locked, *NAVIGATION)}
        self._signs = warning_signs(standing)
        self._signs["marks"] |= scoring_low(standing)
        self._may_catch_up = (standing.missing > 0) & (MISSED_WORK not in closed)
        used = self._passing.quantile(_STRETCH[-1]).sort_values(ascending=False, kind="stable")
        open_columns = [
            column for column in used.index[used >= 1] if self._types[column].casefold() not in closed
        ]
        self._levers = open_columns[:_MAX_LEVERS]

    def plan_group(self, group: Group, rows: np.ndarray, method: GroupMethod) -> Group:
        """Asks for missed work, or for an unusual pace, only while most of the group stays at risk."""
        best = replace(group, plan=self._out_of_reach(rows), validity=0.0)
        for ask in _ASKS if method == "search" else _ASKS[:2]:  # the paper's method picks its own levels
            if (best.validity or 0) < _MOST and (
                not ask.catch_up or self._may_catch_up[rows].mean() >= _MOST
            ):
                planned = self._plan_group(group, rows, method, ask)
                if (planned.validity or 0) >= (best.validity or 0) + _WORTH_ASKING_MORE:
                    best = planned
        return best

    def add_precedent(self, group: Group, rows: np.ndarray, centres: np.ndarray, place: int) -> Group:
        similar = self._precedent.like(centres, place)
        minimums = group.plan.minimums
        if group.plan.catch_up:
            group = replace(group, caught_up=self._precedent.share_caught_up(similar))
        if not minimums:
            return group
        if (paces := self._precedent.paces_in(similar, list(minimums))) is not None:
            group = replace(group, similar=len(paces), managed=share_at_pace(paces, minimums))
        if (group.managed or 0) >= _FEW:
            return group
        return replace(group, first_step=self._first_step(group, rows, similar))

    def reaches(self, plan: Advice, rows: np.ndarray) -> np.ndarray:
        risks = self._risks_under(plan, self._problem(rows, plan.catch_up))
        return (risks < self._projection.threshold) & plan.within_reach

    def scoring_low(self, rows: np.ndarray) -> bool:
        return bool((self._signs["marks"] | self._signs["accuracy"])[rows].mean() >= _MOST)

    def plan_students(self, rows: np.ndarray) -> dict[int, Advice]:
        plans: dict[int, Advice] = {}
        for ask in _ASKS:
            left = rows[~np.isin(rows, list(plans))]
            plans |= self._plan_students(left[self._may_catch_up[left]] if ask.catch_up else left, ask)
        return {int(row): plans.get(row) or self._out_of_reach(np.array([row])) for row in rows}

    def _risks_under(self, plan: Advice, problem: Problem) -> np.ndarray:
        asked = {column: plan.minimums[name] for column, name in self._types.items() if name in plan.minimums}
        return problem.risk_under(problem.plan_of(asked)[None], np.arange(len(problem.members)))[0]

    def _out_of_reach(self, rows: np.ndarray) -> Advice:
        common = (sign for sign, shown in self._signs.items() if shown[rows].mean() >= _MOST)
        return advice.out_of_reach(next(common, None))

    def _passing_paces(self, at_risk: np.ndarray) -> pd.DataFrame:
        """Classmates on track, since counts drift between runs; with too few, those who passed before."""
        present = self._projection.present[list(self._types)]
        if (~at_risk).sum() >= MIN_STUDENTS // 2:
            return present[~at_risk]
        before = self._precedent.paces[self._precedent.passed].reindex(columns=list(self._types.values()))
        before = before.dropna(how="all").fillna(0).set_axis(present.columns, axis=1)
        return before if len(before) >= MIN_STUDENTS else present

    def _problem(self, rows: np.ndarray, catch_up: bool) -> Problem:
        members = self._projection.present.iloc[rows].assign(**{CAUGHT_UP: float(catch_up)})
        return Problem(self._goal, members, self._passing, self._levers, self._projection.threshold)

    def _unscaled(self, problem: Problem) -> Problem:
        return replace(problem, model=self._projection)

    def _plan_group(self, group: Group, rows: np.ndarray, method: GroupMethod, ask: _Ask) -> Group:
        catch_up = ask.catch_up
        sample = self._problem(rows[spread(len(rows), _SEARCHED_MEMBERS)], catch_up)
        if method == "paper" and self._levers:
            plan = paper_plan(sample)
            plan[plan <= sample.values.min(axis=0)] = -np.inf
        else:
            plan = search(sample, levels_reached(sample, ask.quantiles), _COVERAGE)
            plan = _without_trifles(sample, plan)
        problem = self._problem(rows, catch_up)
        validity = problem.measure(plan).validity

        start, *steps = greedy_steps(self._unscaled(problem), plan)
        steps = [replace(step, lever=self._types[str(step.lever)]) for step in steps]
        minimums = {str(step.lever): round(step.after or 0) for step in steps}
        if catch_up:
            as_they_are = greedy_steps(self._unscaled(self._problem(rows, False)), problem.plan_of({}))[0]
            start, steps = as_they_are, [ChartStep(MISSED_WORK, None, None, start.risk), *steps]
        days = float(np.median(self._active_days(problem, plan)))
        said = advice.pace_advice(minimums, self._projection.weeks, days, catch_up)
        return replace(group, plan=said, validity=validity, chart=(start, *steps))

    def _plan_students(self, rows: np.ndarray, ask: _Ask) -> dict[int, Advice]:
        if not len(rows):
            return {}
        problem = self._problem(rows, ask.catch_up)
        found = individual_plans(problem, levels_reached(problem, ask.quantiles))
        days = self._active_days(problem, np.array([problem.plan_of({}) if p is None else p for p in found]))
        return {
            int(row): advice.pace_advice(
                {self._types[column]: round(count) for column, count in problem.minimums_of(plan).items()},
                self._projection.weeks,
                own_days,
                ask.catch_up,
            )
            for row, plan, own_days in zip(rows, found, days, strict=True)
            if plan is not None
        }

    def _active_days(self, problem: Problem, plans: np.ndarray) -> np.ndarray:
        paces = problem.members.copy()
        paces[self._levers] = np.maximum(problem.values, plans)
        return self._projection.active_days(paces)

    def _first_step(self, group: Group, rows: np.ndarray, similar: np.ndarray) -> Advice | None:
        """Of the single changes that a quarter of similar students made, the one that lowers risk most."""
        problem = self._problem(rows, catch_up=False)
        now = problem.members[self._levers].median().rename(self._types).to_dict()
        steps = [
            advice.first_step_advice(kind, count)
            for kind in now
            if (paces := self._precedent.paces_in(similar, [kind])) is not None
            and (count := int(paces[kind].quantile(1 - _FEW))) >= now[kind] + 1
        ]
        if (group.caught_up or 0) >= _FEW:
            steps.append(advice.FIRST_CATCH_UP)
        start, end = group.chart[0].risk, group.chart[-1].risk
        gains = [
            start - self._risks_under(step, self._unscaled(self._problem(rows, step.catch_up))).mean()
            for step in steps
        ]
        if gains and max(gains) >= _WORTH_A_STEP * (start - end):
            return steps[int(np.argmax(gains))]
        # Similar students did next to nothing, so ask for a third of the way on the strongest lever.
        kind, asked = next(iter(group.plan.minimums.items()))
        count = math.ceil(now[kind] + (asked - now[kind]) / 3)
        return advice.first_step_advice(kind, count) if now[kind] < count < asked else None
