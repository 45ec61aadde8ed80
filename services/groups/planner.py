"""Turns counterfactuals into plans, each with a first step, and fits them to every student."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from services.core.group_kinds import GroupKind
from services.core.reasons import WarningSign
from services.core.records import GroupMethod
from services.core.runs import Run
from services.core.weekly import ANSWERING, PLAN_WEEKS, Group, PersonalPlan, WeeklyPlan
from services.groups import advice
from services.groups.concepts import WeakConcepts
from services.groups.coursework import WorkSchedule
from services.groups.pacing import Asks, Pacer
from services.groups.precedent import Precedents
from services.groups.profiles import profiles, scoring_low
from services.risk.behind import has_started
from services.risk.projection import chance_if_unchanged
from services.risk.scoring import Scorer
from services.risk.standing import Standing
from services.risk.warning_signs import warning_signs

_MOST = 0.5  # of some students: for a warning sign to be theirs, a plan to be theirs, or a step to be kept
_HARDLY_ANY = 0.02  # where so few who had stopped kept a plan, a note alone is unlikely to do
_MAX_OWN_SEARCHES = 3  # among the members whom one group's plan does not reach


@dataclass(frozen=True)
class Alike:
    """Students of one kind, as rows of the standing."""

    kind: GroupKind
    rows: np.ndarray

    @property
    def have_not_started(self) -> bool:
        return self.kind is GroupKind.NEVER_STARTED


class WeeklyPlanner:
    """Plans for one class on one day. Students are rows of the standing."""

    def __init__(
        self,
        scorer: Scorer,
        standing: Standing,
        *,
        run: Run,
        day: int,
        earlier: Sequence[Run],
        weak: WeakConcepts,
        locked: Collection[str],
    ) -> None:
        self._scorer, self._standing, self._weak = scorer, standing, weak
        self._ids = run.students.index.to_numpy()[standing.students]
        self._points = profiles(standing)
        self._work = WorkSchedule(run, day, standing, earlier)
        self._pacer = Pacer(scorer, standing, run.length, self._work, locked)
        self._precedents = Precedents(scorer.model, run, day, standing, earlier)
        self._signs = warning_signs(standing)
        self._signs["recency"] |= ~has_started(standing)
        low = scoring_low(standing)
        self._signs["marks"] |= low & ~np.isnan(standing.mark)
        self._signs["accuracy"] |= low & ~np.isnan(standing.accuracy)

    def plan_group(self, group: Group, rows: np.ndarray, method: GroupMethod) -> Group:
        """Give a group its plan, with what to expect of it. One that fails most members is not given."""
        asks, members = self._pacer.find_asks(rows, method), Alike(group.kind, rows)
        validity = float(self._pacer.reaches(asks, rows).mean())
        shared = self._plan(asks, members) if validity >= _MOST else self._out_of_reach(members)
        group = replace(
            group,
            plan=self._with_concepts(shared.plan, rows),
            first_step=shared.first_step,
            first_step_managed=self._share_who_kept(shared.first_step, members)
            if shared.first_step
            else None,
            validity=validity if shared.plan.within_reach else 0.0,
            validity_if_unchanged=float(chance_if_unchanged(self._scorer, asks.weeks)[rows].mean()),
        )
        if not shared.plan.within_reach:
            return group
        if record := self._precedents.track_record(shared.plan, group.kind, np.array(group.centre)):
            refer = group.plan.get_in_touch and record.kept < _HARDLY_ANY
            group = replace(
                group, plan=replace(group.plan, refer=refer), similar=record.students, managed=record.kept
            )
        if not self._scorer.calibrated:
            return group
        return replace(
            group,
            chart=self._pacer.chart(asks, rows),
            chart_threshold=self._pacer.threshold_after(asks.weeks),
        )

    def plan_members(self, group: Group, rows: np.ndarray) -> dict[int, PersonalPlan]:
        """Fit a group's plan to those of the students whom it takes out of risk."""
        asks = Asks(group.plan.asks(), min(group.plan.weeks or PLAN_WEEKS, self._pacer.weeks_left))
        if not set(group.plan.minimums) <= set(self._standing.types):  # its activity has been withdrawn
            return {}
        return self._fit_to_reached(PersonalPlan(group.plan, group.first_step), asks, rows)

    def plan_students(self, students: Alike) -> dict[int, PersonalPlan]:
        """Give each of the students a plan that takes them out of risk, or say that none does."""
        plans: dict[int, PersonalPlan] = {}
        left = students
        for _ in range(_MAX_OWN_SEARCHES):
            asks = self._pacer.find_asks(left.rows)
            if not self._pacer.reaches(asks, left.rows).any():
                break
            plans |= self._fit_to_reached(self._plan(asks, left), asks, left.rows)
            left = replace(left, rows=np.setdiff1d(left.rows, list(plans)))
            if not len(left.rows):
                return plans
        last_resort = self._out_of_reach(left)
        return plans | {row: self._fit(last_resort, row, 0) for row in left.rows.tolist()}

    def _plan(self, asks: Asks, students: Alike) -> PersonalPlan:
        days = float(np.median(self._pacer.active_days(asks, students.rows)))
        sign = self._main_sign(students.rows)
        plan = advice.plan_asking(asks.levels, asks.weeks, days, sign)
        plan = replace(
            plan, weeks=asks.weeks, keep_up=sign != "recency", not_started=students.have_not_started
        )
        if plan.hand_in:
            plan = replace(
                plan,
                hand_in_all=self._work.count_due(asks.weeks) > 1,
                next_work=self._work.next_due(asks.weeks),
            )
        if plan.mark or plan.share_right:
            marks = WeeklyPlan(mark=plan.mark, share_right=plan.share_right, weeks=plan.weeks)
            plan = replace(plan, marks_unmatched=self._share_who_kept(marks, students) == 0)
        return PersonalPlan(plan, self._first_step(plan, students))

    def _out_of_reach(self, students: Alike) -> PersonalPlan:
        plan = replace(
            advice.out_of_reach(self._main_sign(students.rows)),
            refer=True,
            not_started=students.have_not_started,
        )
        return PersonalPlan(plan, self._first_step(plan, students))

    def _first_step(self, plan: WeeklyPlan, students: Alike) -> WeeklyPlan | None:
        """Choose the first of the possible steps that most similar students kept, or else the most kept."""
        steps = self._possible_steps(plan, students.rows)
        shares = [self._share_who_kept(step, students) or 0 for step in steps]
        return steps[int(np.argmax(np.minimum(shares, _MOST)))] if steps else None

    def _possible_steps(self, plan: WeeklyPlan, rows: np.ndarray) -> list[WeeklyPlan]:
        """List the small parts of a plan that students could start with, the likeliest first."""
        steps, weeks = [], min(PLAN_WEEKS, self._pacer.weeks_left)
        if self._pacer.hand_in_ask(plan.weeks or self._pacer.weeks_left):
            until_due = max(weeks, self._work.weeks_until_next())
            steps.append(WeeklyPlan(hand_in=True, weeks=until_due, next_work=self._work.next_due(until_due)))
        if self._main_sign(rows) == "recency":
            come_back = WeeklyPlan(come_back=True, weeks=weeks)
            return [come_back] if plan.not_started else [come_back, *steps]
        paces = self._pacer.lowest_paces(rows)
        # A plan that asks only for right answers starts with answering.
        for kind in plan.minimums or ([ANSWERING] if plan.share_right and ANSWERING in paces else []):
            least = min(paces.get(kind, math.inf), plan.minimums.get(kind, math.inf))
            steps.append(WeeklyPlan(minimums={kind: round(least)}, weeks=weeks))
        if plan.share_right:
            steps.append(WeeklyPlan(share_right=plan.share_right, weeks=weeks))
        return steps

    def _share_who_kept(self, step: WeeklyPlan, students: Alike) -> float | None:
        record = self._precedents.track_record(step, students.kind, self._points[students.rows].mean(axis=0))
        return record.kept if record else None

    def _fit_to_reached(self, shared: PersonalPlan, asks: Asks, rows: np.ndarray) -> dict[int, PersonalPlan]:
        reached = rows[self._pacer.reaches(asks, rows)]
        days = self._pacer.active_days(asks, reached)
        return {row: self._fit(shared, row, own) for row, own in zip(reached.tolist(), days, strict=True)}

    def _fit(self, shared: PersonalPlan, row: int, days: float) -> PersonalPlan:
        """Fit a plan and its first step to a student, whom the plan takes `days` a week."""
        only = np.array([row])
        sign, plan = self._main_sign(only), self._fit_asks(shared.plan, row)
        if plan.within_reach:
            most_actions = max(plan.stated_minimums.values(), default=1)
            plan = replace(
                plan, days=max(1, min(math.ceil(days), most_actions)), go_over_feedback=sign == "marks"
            )
        else:
            plan = replace(plan, remedy=sign)
        step = shared.first_step and self._fit_asks(shared.first_step, row)
        plan = self._with_concepts(replace(plan, concepts=()), only)
        return PersonalPlan(plan, step if step and step.tasks else None)

    def _fit_asks(self, plan: WeeklyPlan, row: int) -> WeeklyPlan:
        """Name the student's own work, and raise each ask to what they already do."""
        paces = {kind: self._pacer.habits[kind].iat[row] for kind in plan.minimums}
        mark, accuracy = self._standing.mark[row], self._standing.accuracy[row]
        missed = self._work.missed(row) if plan.catch_up else []
        plan = replace(
            plan,
            own_counts={kind: math.ceil(own) for kind, own in paces.items() if own > plan.minimums[kind]},
            own_mark=float(mark) if plan.mark and mark > plan.mark else None,
            own_share_right=float(accuracy) if plan.share_right and accuracy > plan.share_right else None,
            catch_up=bool(missed),
            missed_work=tuple(filter(None, missed)) if all(missed) else (),
        )
        if plan.own_mark or plan.own_share_right:  # they score as high already
            plan = replace(plan, marks_unmatched=False)
        if not plan.next_work:
            return plan
        # A student who has handed in the next assessment early is pointed to the one after it.
        next_work = self._work.next_due(self._pacer.weeks_left, row)
        return replace(plan, next_work=next_work, hand_in=bool(next_work or plan.hand_in_all))

    def _with_concepts(self, plan: WeeklyPlan, rows: np.ndarray) -> WeeklyPlan:
        """Add the concepts that low scorers who attend are weak on."""
        low = (self._signs["marks"] | self._signs["accuracy"]) & ~self._signs["recency"]
        return self._weak.add_to(plan, self._ids[rows].tolist()) if low[rows].mean() >= _MOST else plan

    def _main_sign(self, rows: np.ndarray) -> WarningSign | None:
        """Return the gravest warning sign that most of the students show."""
        return next((sign for sign, shown in self._signs.items() if shown[rows].mean() >= _MOST), None)
