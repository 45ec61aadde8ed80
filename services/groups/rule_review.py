"""The weekly review with no risk model: groups share weak concepts, or else a warning sign."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from services.core.runs import Run
from services.core.weekly import Advice, Findings, Group, StudentRisk
from services.groups.advice import BY_SIGN, concept_advice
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
_MAX_CONCEPTS = 3
_MAX_CONCEPT_GROUPS = 6


class RuleReview:
    """A course at the start of `day`. `weak` gives each student's weak concepts, the weakest first."""

    def __init__(
        self, run: Run, day: int, weak: Mapping[int, Sequence[str]], names: Mapping[str, str]
    ) -> None:
        self._standing = standing_on(run, day)
        self._ids = run.students.index[self._standing.students].tolist()
        self._names = names
        self._reasons = rule_reasons(self._standing)
        signs = warning_signs(self._standing)
        self._sign = {
            row: next(sign for sign, shown in signs.items() if shown[row])
            for row, reasons in enumerate(self._reasons)
            if reasons
        }
        # A lesson on a concept does not reach a student who has stopped coming.
        self._weak = {
            row: () if sign == "recency" else weak.get(self._ids[row], ()) for row, sign in self._sign.items()
        }

    def findings(self) -> Findings:
        facts = Facts(self._standing)
        left = set(self._sign)
        groups: list[Group] = []

        def add(name: str, rows: list[int], plan: Advice) -> None:
            members = tuple(self._ids[row] for row in rows)
            groups.append(Group(name, describe(facts, np.array(rows)), members, plan))
            left.difference_update(rows)

        while len(groups) < _MAX_CONCEPT_GROUPS and (shared := self._shared_concepts(left, MIN_GROUP)):
            rows = sorted(row for row in left if shared[0] in self._weak[row])
            others = [c for c in self._shared_concepts(rows, len(rows) // 2 + 1) if c != shared[0]]
            plan = concept_advice([shared[0], *others][:_MAX_CONCEPTS], self._names)
            add(f"Stuck on {self._names.get(shared[0], shared[0])}", rows, plan)
        for sign, name in _NAMES.items():
            rows = sorted(row for row in left if self._sign[row] == sign and not self._weak[row])
            if len(rows) >= MIN_GROUP:
                add(name, rows, BY_SIGN[sign])
        return Findings(
            "rule", tuple(self._risk(row, row in left) for row in range(len(self._ids))), tuple(groups)
        )

    def newcomers(
        self, groups: Sequence[Group], known: Collection[int]
    ) -> list[tuple[StudentRisk, int | None]]:
        """Students at risk who are not among `known`, each with the position of the group that fits best."""
        joining = []
        for row, sign in self._sign.items():
            if self._ids[row] in known:
                continue
            fits = [
                len(set(group.plan.concepts) & set(self._weak[row])) + (group.name == _NAMES[sign]) / 2
                for group in groups
            ]
            place = int(np.argmax(fits)) if any(fits) else None
            joining.append((self._risk(row, place is None), place))
        return joining

    def _shared_concepts(self, rows: Collection[int], least: int) -> list[str]:
        counts = Counter(concept for row in rows for concept in self._weak[row])
        return sorted((c for c, count in counts.items() if count >= least), key=lambda c: (-counts[c], c))

    def _risk(self, row: int, alone: bool) -> StudentRisk:
        plan = None
        if alone:
            weak = self._weak[row][:_MAX_CONCEPTS]
            plan = concept_advice(weak, self._names) if weak else BY_SIGN[self._sign[row]]
        return StudentRisk(self._ids[row], None, row in self._sign, self._reasons[row], plan)
