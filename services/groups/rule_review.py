"""The weekly review with no risk model: groups share weak concepts, or else a warning sign."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from services.core.group_kinds import GroupKind
from services.core.reasons import WarningSign
from services.core.runs import Run
from services.core.weekly import Findings, Group, StudentRisk, WeeklyPlan
from services.groups.advice import remedy_for
from services.groups.concepts import WeakConcepts
from services.groups.profiles import MIN_GROUP, typical_member
from services.risk.reasons import ClassMeasures
from services.risk.rule import rule_reasons, warning_signs
from services.risk.standing import standing_on

_KIND_BY_SIGN: dict[WarningSign, GroupKind] = {
    "recency": GroupKind.STOPPED,
    "missing": GroupKind.MISSING_WORK,
    "marks": GroupKind.FAILING_ASSESSMENTS,
    "accuracy": GroupKind.MOSTLY_WRONG,
}
_MAX_CONCEPT_GROUPS = 6


class RuleReview:
    """Reviews a course as it stood at the start of `day`."""

    def __init__(self, run: Run, day: int, weak: WeakConcepts) -> None:
        self._standing = standing_on(run, day)
        students = run.students.index[self._standing.students].tolist()
        self._row = {student: row for row, student in enumerate(students)}
        self._reasons = dict(zip(students, rule_reasons(self._standing), strict=True))
        signs = warning_signs(self._standing)
        self._sign = {
            student: next(sign for sign, shown in signs.items() if shown[row])
            for student, row in self._row.items()
            if self._reasons[student]
        }
        # A lesson on a concept does not reach a student who has stopped coming.
        present = {student: weak.of(student) for student, sign in self._sign.items() if sign != "recency"}
        self._weak = replace(weak, by_student=present)

    def findings(self) -> Findings:
        measures, weak, left = ClassMeasures(self._standing), self._weak, dict(self._sign)
        groups: list[Group] = []

        def add(kind: GroupKind, members: list[int], plan: WeeklyPlan, concept: str | None = None) -> None:
            rows = np.array([self._row[member] for member in members])
            groups.append(Group(kind, typical_member(measures, rows), tuple(members), plan, concept=concept))
            for member in members:
                del left[member]

        while len(groups) < _MAX_CONCEPT_GROUPS and (shared := weak.shared(left, MIN_GROUP)):
            members = [student for student in left if shared[0] in weak.of(student)]
            concepts = dict.fromkeys([shared[0], *weak.shared(members, len(members) // 2 + 1)])
            add(GroupKind.STUCK_ON_CONCEPT, members, weak.plan_for(list(concepts)), shared[0])
        for sign, kind in _KIND_BY_SIGN.items():
            members = [student for student, own in left.items() if own == sign and not weak.of(student)]
            if len(members) >= MIN_GROUP:
                add(kind, members, remedy_for(sign))
        risks = tuple(self._risk(student, alone=student in left) for student in self._row)
        return Findings("rule", risks, tuple(groups))

    def newcomers(
        self, groups: Sequence[Group], known: Collection[int]
    ) -> list[tuple[StudentRisk, int | None]]:
        """List the students at risk who are not among `known`, each with the best group's position."""
        joining = []
        for student in self._sign:
            if student in known:
                continue
            fits = [self._fit(student, group) for group in groups]
            place = int(np.argmax(fits)) if any(fits) else None
            joining.append((self._risk(student, alone=place is None), place))
        return joining

    def _fit(self, student: int, group: Group) -> float:
        """Score a group for a student: 1 for each weak concept in its plan, and half for the same sign."""
        shared_concepts = set(group.plan.concepts) & set(self._weak.of(student))
        same_sign = group.kind is _KIND_BY_SIGN[self._sign[student]]
        return len(shared_concepts) + same_sign / 2

    def _risk(self, student: int, alone: bool) -> StudentRisk:
        plan = None
        if alone:
            concepts = self._weak.of(student)
            plan = self._weak.plan_for(concepts) if concepts else remedy_for(self._sign[student])
        return StudentRisk(student, None, student in self._sign, self._reasons[student], plan)
