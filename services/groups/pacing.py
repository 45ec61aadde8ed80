"""Plans for groups and for single students, weighed by what the model expects and by who kept them before."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from services.core.reasons import WarningSign
from services.core.runs import Run
from services.core.weekly import (
    AS_KEPT,
    MIN_STUDENTS,
    ChartStep,
    Coursework,
    Group,
    GroupMethod,
    Lever,
    WeeklyPlan,
)
from services.groups import advice, menu
from services.groups.chart import greedy_steps
from services.groups.conduct import kept
from services.groups.precedent import look_back
from services.groups.problem import GroupProblem, spread
from services.groups.profiles import is_quiet, profiles, scoring_low
from services.groups.warren import paper_plan
from services.risk.projection import Goal, Projection
from services.risk.reasons import median
from services.risk.rule import warning_signs
from services.risk.scoring import Model, Scorer
from services.risk.standing import Standing

_MOST = 0.5  # of some students, for a warning sign to be theirs
_FEW_KEPT = 0.25  # a plan that a smaller share kept comes with an easier first step
_LEAST_KEPT = 0.05  # a plan that a smaller share kept is not given to a single student
_NEARLY_BEST = 0.9  # of the best plan's benefit
_SCORED_MEMBERS = 120
_SCORED_PRECEDENTS, _PROBED_MEMBERS = 1000, 8
_PLANS_AT_ONCE = 16
_ENOUGH_KEEPERS = 5


def shortest_nearly_best(plans: np.ndarray, benefits: np.ndarray) -> np.ndarray:
    """Choose the plan with the fewest asks among those whose benefit is within a tenth of the best.

    Between plans with as many asks, the greater benefit wins, and then the earlier plan.
    """
    asks = np.isfinite(plans).sum(axis=1)
    nearly_best = np.flatnonzero(benefits >= _NEARLY_BEST * benefits.max()).tolist()
    candidates = nearly_best or range(len(plans))  # none is, if all raise the risk
    return plans[min(candidates, key=lambda place: (asks[place], -benefits[place]))]


def _as_kept(problem: GroupProblem, plans: np.ndarray, done: np.ndarray) -> np.ndarray:
    """Replace each plan by what one student who kept it did: the median one, by the effect on risk.

    Hardly anyone does exactly the least asked, and hardly anyone is as good as the median at everything.
    """
    done = done[spread(len(done), _SCORED_PRECEDENTS)]
    members = spread(len(problem.members), _PROBED_MEMBERS)
    done = done[np.argsort(problem.risk_under(done, members, overwrite=True).mean(axis=1), kind="stable")]
    doing = plans.copy()
    for plan in doing:
        if len(keepers := done[(done >= plan).all(axis=1)]) >= _ENOUGH_KEEPERS:
            plan[:] = keepers[len(keepers) // 2]
    return doing


def _risk_doing(problem: GroupProblem, doing: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the risk of each of the members in `rows` under each row of `doing`.

    A real student's weeks, which set every lever, replace a member's own. A bare plan only raises them.
    """
    real, risks = np.isfinite(doing).all(axis=1), np.empty((len(doing), len(rows)))
    risks[real] = problem.risk_under(doing[real], rows, overwrite=True)
    risks[~real] = problem.risk_under(doing[~real], rows)
    return risks


class Pacer:
    """Plans for one class on one day. Students are rows of the standing."""

    def __init__(
        self,
        model: Model,
        standing: Standing,
        at_risk: np.ndarray,
        *,
        run: Run,
        earlier: Sequence[Run],
        locked: Collection[str],
    ) -> None:
        self._standing = standing
        self._calibrated = Scorer(model, standing).calibrated
        self._points = profiles(standing)
        self._precedent = look_back(model, run, standing, earlier)
        self._projection = Projection(model, standing, run.length, assessed=self._precedent.assessed)
        self._goal = Goal(self._projection)
        self._locked = {name.casefold() for name in locked}
        self._hand_in = self._precedent.assessed and Coursework.NEXT.value not in self._locked
        self._on_track = self._paces_on_track(at_risk)
        self._mark_on_track = np.fmax(median(standing.mark[~at_risk]), median(standing.mark))
        self._types = menu.open_types(self._on_track, self._locked)
        self._levers: list[Lever] = [*Coursework, *standing.types]
        self._signs = warning_signs(standing)
        self._signs["marks"] |= scoring_low(standing)

    def plan_group(
        self, group: Group, rows: np.ndarray, centres: np.ndarray, place: int, method: GroupMethod
    ) -> Group:
        """Give a group its plan. A plan's benefit is its fall in risk times the share who keep it."""
        sample = self._problem(rows[spread(len(rows), _SCORED_MEMBERS)])
        done = self._done_by_similar(centres, place)
        plans, shares = self._options(rows, done)
        tried = np.vstack([sample.plan_of({}), plans])
        risks = sample.risk_under(tried, np.arange(len(sample.members))).mean(axis=1)
        benefits = (risks[0] - risks[1:]) * shares
        if not len(plans) or not (benefits.any() or self._hand_in):
            return replace(group, plan=self._out_of_reach(rows), validity=0.0)
        plan = shortest_nearly_best(plans, benefits)
        if method == "paper" and self._types:
            plan = self._with_warrens_pace(sample, plan)
            if not np.isfinite(plan).any():
                return replace(group, plan=self._out_of_reach(rows), validity=0.0)
        chosen = self._weekly_plan(rows, plan)
        validity = float(self.reaches(chosen, rows, centres, place).mean())
        chart = self._chart(rows, plan, done) if self._calibrated else ()
        group = replace(group, plan=chosen, validity=validity, chart=chart)
        similar = self._precedent.known(self._precedent.like(centres, place), list(chosen.asks()))
        if similar is not None and (managed := kept(chosen, similar)) is not None:
            group = replace(group, similar=len(similar), managed=float(managed.mean()))
        if (group.managed or 0) < _FEW_KEPT and len(chosen.asks()) > 1:
            first = dict([next(iter(chosen.asks().items()))])
            group = replace(group, first_step=advice.plan_asking(first, self._projection.weeks, 0, None))
        return group

    def reaches(self, plan: WeeklyPlan, rows: np.ndarray, centres: np.ndarray, place: int) -> np.ndarray:
        """Find who would be out of risk if they kept the plan as students like the group's have kept it."""
        if not plan.within_reach:
            return np.zeros(len(rows), dtype=bool)
        problem = self._problem(rows)
        doing = _as_kept(problem, problem.plan_of(plan.asks())[None], self._done_by_similar(centres, place))
        return _risk_doing(problem, doing, np.arange(len(rows)))[0] < problem.threshold

    def scoring_low(self, rows: np.ndarray) -> bool:
        return bool((self._signs["marks"] | self._signs["accuracy"])[rows].mean() >= _MOST)

    def plan_students(self, rows: np.ndarray) -> dict[int, WeeklyPlan]:
        """Give each of some students who are alike the most often kept plan that reaches them."""
        done = self._done_by_similar(self._points[rows].mean(axis=0, keepdims=True), 0)
        plans, shares = self._options(rows, done)
        problem = self._problem(rows)
        doing = _as_kept(problem, plans[shares >= _LEAST_KEPT], done)
        strongest = doing.max(axis=0, initial=-np.inf, keepdims=True)
        left = np.flatnonzero(problem.risk_under(strongest, np.arange(len(rows)))[0] < problem.threshold)
        choice = np.full(len(rows), -1)
        for first in range(0, len(doing), _PLANS_AT_ONCE):
            reached = _risk_doing(problem, doing[first : first + _PLANS_AT_ONCE], left) < problem.threshold
            found = reached.any(axis=0)
            choice[left[found]], left = first + reached.argmax(axis=0)[found], left[~found]
        chosen = {at: self._weekly_plan(rows[choice == at], plans[at]) for at in set(choice) - {-1}}
        return {
            int(row): chosen.get(at) or self._out_of_reach(np.array([row]))
            for row, at in zip(rows, choice, strict=True)
        }

    def _done_by_similar(self, centres: np.ndarray, place: int) -> np.ndarray:
        return self._precedent.best_guess(centres, place)[self._levers].fillna(0).to_numpy(float)

    def _options(self, rows: np.ndarray, done: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """List the plans that suit these students and the share of `done` that kept each, highest first."""
        # Students who are active already are asked for better work, and not for more clicks.
        busy = self._hand_in and not is_quiet(self._points[rows])
        present = self._projection.present[self._types].iloc[rows]
        usual, higher = median(self._standing.mark[rows]), busy and self.scoring_low(rows)
        mark = menu.mark_to_aim_for(usual, self._mark_on_track, higher=higher)
        asks = menu.menu(
            {} if busy else menu.pace_levels(present, self._on_track),
            hand_in=self._hand_in,
            mark=mark if self._hand_in and Coursework.MARK.value not in self._locked else None,
            catch_up=self._signs["missing"][rows].mean() >= _MOST
            and Coursework.MISSED.value not in self._locked,
        )
        plans = np.array([*map(self._problem(rows).plan_of, asks)]).reshape(len(asks), len(self._levers))
        # Adding a half to each count lets plans that nobody has kept yet still be compared.
        shares = (np.array([(done >= plan).all(axis=1).sum() for plan in plans]) + 0.5) / (len(done) + 1)
        order = np.argsort(-shares, kind="stable")
        return plans[order], shares[order]

    def _chart(self, rows: np.ndarray, plan: np.ndarray, done: np.ndarray) -> tuple[ChartStep, ...]:
        """Chart the plan's steps. The next assessment comes first, since its mark depends on it."""
        problem = replace(self._problem(rows), model=self._projection)
        steps = greedy_steps(problem, plan, first=Coursework.NEXT)
        doing = _as_kept(problem, plan[None], done)
        as_kept = float(_risk_doing(problem, doing, np.arange(len(rows))).mean())
        return (*steps, ChartStep(AS_KEPT, None, None, as_kept)) if as_kept < steps[-1].risk else tuple(steps)

    def _with_warrens_pace(self, sample: GroupProblem, plan: np.ndarray) -> np.ndarray:
        """Keep the plan's asks for work, and take its activity minimums from Warren's algorithm."""
        work = {lever: at for lever, at in sample.minimums_of(plan).items() if isinstance(lever, Coursework)}
        members = sample.members.copy()
        members[list(work)] = list(work.values())
        pacing = replace(sample, members=members, levers=self._types)
        pace = np.floor(paper_plan(pacing))
        pace[pace <= pacing.values.min(axis=0)] = -np.inf
        return sample.plan_of(work | pacing.minimums_of(pace))

    def _weekly_plan(self, rows: np.ndarray, plan: np.ndarray) -> WeeklyPlan:
        problem = self._problem(rows)
        doing = problem.members.copy()
        doing[self._levers] = np.maximum(problem.values, plan)
        days = float(np.median(self._projection.active_days(doing)))
        sign = self._main_sign(rows)
        return advice.plan_asking(problem.minimums_of(plan), self._projection.weeks, days, sign)

    def _main_sign(self, rows: np.ndarray) -> WarningSign | None:
        """Return the gravest warning sign that most of the students show."""
        return next((sign for sign, shown in self._signs.items() if shown[rows].mean() >= _MOST), None)

    def _out_of_reach(self, rows: np.ndarray) -> WeeklyPlan:
        return advice.out_of_reach(self._main_sign(rows))

    def _paces_on_track(self, at_risk: np.ndarray) -> pd.DataFrame:
        """Return the paces of classmates on track or, with too few of them, of those who passed before.

        Classmates come first because counts drift between runs.
        """
        types = list(self._standing.types)
        present, before = self._projection.present[types], self._precedent.guessed[types]
        if (~at_risk).sum() >= MIN_STUDENTS // 2:
            return present[~at_risk]
        return before[self._precedent.passed] if self._precedent.passed.sum() >= MIN_STUDENTS else present

    def _problem(self, rows: np.ndarray) -> GroupProblem:
        members = self._projection.present.iloc[rows]
        return GroupProblem(self._goal, members, self._on_track, self._levers, self._projection.threshold)
