"""The weekly review with no risk model: groups share weak concepts, or else a warning sign."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from services.core.runs import Run
from services.core.weekly import Findings, Group, StudentRisk, WeeklyPlan
from services.groups.advice import BY_SIGN
from services.groups.concepts import WeakConcepts
from services.groups.profiles import MIN_GROUP, describe
from services.risk.reasons import Facts
from services.risk.rule import rule_reasons, warning_signs
from services.risk.standing import standing_on

_NAMES = {
    "recency": "Stopped logging in",
    "missing": "Missing work",
    "marks": "Failing assessments",
    "accuracy": "Getting most questions wrong",
}
_MAX_CONCEPT_GROUPS = 6


class RuleReview:
    """A course at the start of `day`."""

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
        facts, weak, left = Facts(self._standing), self._weak, dict(self._sign)
        groups: list[Group] = []

        def add(name: str, members: list[int], plan: WeeklyPlan) -> None:
            rows = np.array([self._row[member] for member in members])
            groups.append(Group(name, describe(facts, rows), tuple(members), plan))
            for member in members:
                del left[member]

        while len(groups) < _MAX_CONCEPT_GROUPS and (shared := weak.shared(left, MIN_GROUP)):
            members = [student for student in left if shared[0] in weak.of(student)]
            concepts = dict.fromkeys([shared[0], *weak.shared(members, len(members) // 2 + 1)])
            add(f"Stuck on {weak.name(shared[0])}", members, weak.advice(list(concepts)))
        for sign, name in _NAMES.items():
            members = [student for student, own in left.items() if own == sign and not weak.of(student)]
            if len(members) >= MIN_GROUP:
                add(name, members, BY_SIGN[sign])
        risks = tuple(self._risk(student, alone=student in left) for student in self._row)
        return Findings("rule", risks, tuple(groups))

    def newcomers(
        self, groups: Sequence[Group], known: Collection[int]
    ) -> list[tuple[StudentRisk, int | None]]:
        """Students at risk who are not among `known`, each with the position of the group that fits best."""
        joining = []
        for student, sign in self._sign.items():
            if student in known:
                continue
            fits = [
                len(set(group.plan.concepts) & set(self._weak.of(student))) + (group.name == _NAMES[sign]) / 2
                for group in groups
            ]
            place = int(np.argmax(fits)) if any(fits) else None
            joining.append((self._risk(student, alone=place is None), place))
        return joining

    def _risk(self, student: int, alone: bool) -> StudentRisk:
        plan = None
        if alone:
            concepts = self._weak.of(student)
            plan = self._weak.advice(concepts) if concepts else BY_SIGN[self._sign[student]]
        return StudentRisk(student, None, student in self._sign, self._reasons[student], plan)
